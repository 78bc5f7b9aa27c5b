#pragma once

#include "harness/world/stepper.h"

namespace netplay {

/// An entity that a client predicts in addition to its own player.
struct PredictedEntity {
  std::uint32_t slot = 0;       ///< The entity's index among the entities of all kinds.
  std::uint8_t generation = 0;  ///< Tells apart the entities that use this slot in turn.
  bool exists = true;           ///< Whether the entity existed when it was last read from the game.
  Vec3 position{};              ///< Where the entity was when it was last read from the game.
  /// For another player whose commands the host forwards: the command for the next step. Otherwise it is null.
  const double* input = nullptr;
  EffectMask effects = 0;   ///< The one-time effects, such as a sound, that `input` triggered.
  Vec3 moved{};             ///< How far the last reconciliation moved it.
  Vec3 smoothing_offset{};  ///< Added to `position` when the entity is drawn, to hide recent corrections.
};

/// A client's world, in which its own player runs ahead of the host.
class PredictedWorld {
 public:
  PredictedWorld(const Scenario& scenario, std::uint64_t seed);

  /// Makes `player` the local player, replacing any earlier one, and sets its state.
  void restore(std::uint32_t player, const std::vector<double>& state);
  void step(const double* input, bool replaying);  ///< Simulates one tick. `replaying` mutes its effects.
  /// Applies a command only to learn its effects and its shot, and then restores the player's state.
  void preview_command(const double* input);

  EffectMask effects() const { return effects_; }  ///< The one-time effects of the local player's last command.
  const std::optional<Shot>& first_shot() const { return first_shot_; }  ///< Of the local player's last command.

  const std::vector<double>& state() const { return state_; }  ///< The local player's field values.
  const Vec3& position() const { return position_; }           ///< The local player's predicted position.
  World& game() { return game_; }                              ///< The game's own world, which this class wraps.

  /// The other predicted entities, sorted by slot. The caller restores them. `step` rounds them as it does the player.
  std::vector<PredictedEntity> others;

 private:
  void apply_local_input(const double* input, bool replaying);  ///< Keeps effects and the first shot. It does not step.

  const Schema& schema_;
  Stepper game_;                         ///< The client's copy of the game's world.
  std::optional<std::uint32_t> player_;  ///< The local player. Empty before the first `restore`.
  std::vector<double> state_;
  Vec3 position_;           ///< The local player's predicted position.
  EffectMask effects_ = 0;  ///< The one-time effects, such as a sound, of the local player's last command.
  std::optional<Shot> first_shot_;
  std::vector<double> scratch_values_;
};

}  // namespace netplay
