#pragma once

#include "harness/scenario/scenario.h"

namespace netplay {

/// An entity that a client simulates beside its own player.
struct PredictedEntity {
  std::uint32_t slot = 0;
  std::uint8_t life = 0;
  /// As the last new command left it.
  bool exists = true;
  Vec3 position{};
};

/// A client's world, in which its own player runs ahead of the host.
class PredictedWorld {
 public:
  PredictedWorld(const Scenario& scenario, std::uint64_t seed);

  /// Puts this player in this state, in place of any other that it ran before.
  void restore(std::uint32_t player, const std::vector<double>& state);
  /// Afterwards `game()` has the command's shots and effects.
  void step(const double* input, bool replaying);

  const std::vector<double>& state() const { return state_; }
  const Vec3& position() const { return position_; }
  World& game() { return game_; }

  /// The other entities that have been restored into it, in order. They are rounded after each step too.
  std::vector<PredictedEntity> others;

 private:
  const Schema& schema_;
  bool snaps_;
  World game_;
  std::optional<std::uint32_t> player_;
  std::vector<double> state_;
  Vec3 position_;
  std::vector<Word> scratch_words_;
  std::vector<double> scratch_values_;
};

}  // namespace netplay
