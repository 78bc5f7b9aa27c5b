#pragma once

#include <span>

#include "netem/base/time.h"
#include "netem/base/vector.h"

namespace netplay {

/// A remote entity as a client last drew it.
struct Seen {
  Vec3 position;
  std::uint32_t slot = 0;       ///< The entity's index among the entities of all kinds.
  std::uint8_t generation = 0;  ///< Changes when the slot is reused or its player respawns.
  bool is_player = false;
  bool can_be_hit = false;  ///< Whether shots can hit the entity, because its kind is lag-compensated.
  bool has_moved = false;   ///< Whether an interpolated entity is elsewhere than in the frame before.
};

/// Everything that a bot may use to choose its input.
struct View {
  Nanos now_ns = 0;               ///< The time since the warm-up began.
  Vec3 position;                  ///< The position of the bot's own player.
  std::span<const double> state;  ///< The state values of the bot's own player.
  std::span<const Seen> seen;     ///< The remote entities, sorted by slot.
};

/// Chooses a player's inputs from what its client sees. Bots plan in seconds, so they behave alike at any tick rate.
class Bot {
 public:
  virtual ~Bot() = default;
  /// Fills in `input`, which has one element for each of the game's input values and starts as zeros.
  virtual void think(const View& view, std::span<double> input) = 0;
};

}  // namespace netplay
