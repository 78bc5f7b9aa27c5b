#include "harness/world/predicted_world.h"

namespace netplay {

PredictedWorld::PredictedWorld(const Scenario& scenario, std::uint64_t seed)
    : schema_(scenario.schema),
      snaps_(scenario.prediction.snap_state),
      game_(scenario.world_setup(seed, false)),
      scratch_words_(schema_.most_of(&Layout::word_count)),
      scratch_values_(schema_.most_of(&Layout::value_count)) {}

void PredictedWorld::restore(std::uint32_t player, const std::vector<double>& state) {
  if (player_ != player) {
    if (player_) game_.remove_player(*player_);
    game_.add_player(player_.emplace(player));
  }
  state_ = state;
  position_ = schema_.player().position.of_values(state_.data());
  game_.restore(0, player, state_.data());
}

void PredictedWorld::step(const double* input, bool replaying) {
  game_.apply_input(*player_, input, replaying);
  game_.step();
  game_.save(0, *player_, state_.data());
  if (snaps_) {
    schema_.player().layout.round(state_.data(), state_.data(), scratch_words_.data());
    game_.restore(0, *player_, state_.data());
  }
  for (PredictedEntity& other : others) {
    if (replaying && !snaps_) break;
    const Kind& kind = schema_.kind_at(other.slot);
    double* values = scratch_values_.data();
    other.exists = game_.save(other.slot, values) != 0;
    if (!other.exists) continue;
    if (snaps_) {
      kind.layout.round(values, values, scratch_words_.data());
      game_.restore(other.slot, values);
    }
    other.position = kind.position.of_values(values);
  }
  position_ = schema_.player().position.of_values(state_.data());
}

}  // namespace netplay
