#include "harness/world/predicted_world.h"

namespace netplay {

PredictedWorld::PredictedWorld(const Scenario& scenario, std::uint64_t seed)
    : schema_(scenario.schema), snaps_(scenario.prediction.snap_state), game_(scenario.world_setup(seed, false)) {
  for (const Kind& kind : schema_.kinds) {
    scratch_words_.resize(std::max<std::size_t>(scratch_words_.size(), kind.layout.word_count));
    scratch_values_.resize(std::max<std::size_t>(scratch_values_.size(), kind.layout.value_count));
  }
}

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
    for (const std::uint32_t slot : other_slots) {
      const std::uint32_t kind = schema_.kind_of_slot[slot];
      const std::uint32_t index = slot - schema_.kinds[kind].first_slot;
      if (game_.save(kind, index, scratch_values_.data()) == 0) continue;
      schema_.kinds[kind].layout.round(scratch_values_.data(), scratch_values_.data(), scratch_words_.data());
      game_.restore(kind, index, scratch_values_.data());
    }
  }
  position_ = schema_.player().position.of_values(state_.data());
}

}  // namespace netplay
