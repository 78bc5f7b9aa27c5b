#pragma once

#include <span>

#include "netem/base/time.h"
#include "netem/base/vector.h"

namespace netplay {

/// A remote entity as a client last drew it.
struct Seen {
  Vec3 position;
  std::uint32_t slot = 0;
  std::uint8_t life = 0;
  bool is_player = false;
  bool can_be_hit = false;
};

/// All that a bot may act on.
struct View {
  Nanos now_ns = 0;
  Vec3 position;                  ///< Of its own player.
  std::span<const double> state;  ///< Its own player's values.
  std::span<const Seen> seen;     ///< In order of slot.
};

/// What a client sees goes in, and an input comes out. Plans are laid out in time, so that a bot behaves alike at any
/// tick rate.
class Bot {
 public:
  virtual ~Bot() = default;
  /// `input` holds the game's input values, all zero.
  virtual void think(const View& view, std::span<double> input) = 0;
};

}  // namespace netplay
