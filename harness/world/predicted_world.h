#pragma once

#include "harness/world/stepper.h"

namespace netplay {

/// An entity that a client simulates beside its own player.
struct PredictedEntity {
  std::uint32_t slot = 0;
  std::uint8_t life = 0;
  /// As the last step left it.
  bool exists = true;
  Vec3 position{};
  /// Of a player whose commands are forwarded: the one for the next step.
  const double* input = nullptr;
  EffectMask effects = 0;  ///< What that command set off.
  Vec3 moved{};            ///< By the last reconciliation.
  Vec3 smoothing_offset{};
};

/// A client's world, in which its own player runs ahead of the host.
class PredictedWorld {
 public:
  PredictedWorld(const Scenario& scenario, std::uint64_t seed);

  /// Puts this player in this state, in place of any other that it ran before.
  void restore(std::uint32_t player, const std::vector<double>& state);
  void step(const double* input, bool replaying);
  /// Runs the command for what it sets off, and leaves the player where it was.
  void try_out(const double* input);

  /// Of the player's last command.
  EffectMask effects() const { return effects_; }
  const std::optional<Shot>& first_shot() const { return first_shot_; }

  const std::vector<double>& state() const { return state_; }
  const Vec3& position() const { return position_; }
  World& game() { return game_; }

  /// The other entities that have been restored into it, in order. They are rounded after each step too.
  std::vector<PredictedEntity> others;

 private:
  void apply_own(const double* input, bool replaying);

  const Schema& schema_;
  Stepper game_;
  std::optional<std::uint32_t> player_;
  std::vector<double> state_;
  Vec3 position_;
  EffectMask effects_ = 0;
  std::optional<Shot> first_shot_;
  std::vector<double> scratch_values_;
};

}  // namespace netplay
