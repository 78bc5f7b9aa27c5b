#include "harness/world/predicted_world.h"

namespace netplay {

PredictedWorld::PredictedWorld(const Scenario& scenario, std::uint64_t seed)
    : schema_(scenario.schema),
      game_(scenario, seed, false),
      scratch_values_(schema_.max_per_entity(&Layout::value_count)) {}

void PredictedWorld::restore(std::uint32_t player, const std::vector<double>& state) {
  if (player_ != player) {
    if (player_) game_.remove_player(*player_);
    game_.add_player(player_.emplace(player));
  }
  state_ = state;
  position_ = schema_.player().position.of_values(state_.data());
  game_.restore(0, player, state_.data());
}

void PredictedWorld::apply_local_input(const double* input, bool replaying) {
  game_.apply_input(*player_, input, replaying);
  effects_ = game_.effects();
  first_shot_ = game_.shots().empty() ? std::nullopt : std::optional(game_.shots()[0]);
}

void PredictedWorld::preview_command(const double* input) {
  apply_local_input(input, true);
  game_.restore(0, *player_, state_.data());
}

void PredictedWorld::step(const double* input, bool replaying) {
  // Commands are applied in player order, as on the host.
  auto next = others.begin();
  const auto apply_others_below = [&](std::uint32_t slot) {
    for (; next != others.end() && next->slot < slot && next->input != nullptr; ++next) {
      game_.apply_input(next->slot, next->input, replaying);
      next->effects = game_.effects();
    }
  };
  apply_others_below(*player_);
  apply_local_input(input, replaying);
  apply_others_below(schema_.player().end_slot());
  game_.step();
  game_.settle(*player_, state_.data());
  for (PredictedEntity& other : others) {
    const Kind& kind = schema_.kind_at(other.slot);
    if (replaying && !game_.snaps_state() && !kind.is_drawn_ahead) break;
    other.exists = game_.settle(other.slot, scratch_values_.data()).identity != 0;
    if (other.exists) other.position = kind.position.of_values(scratch_values_.data());
  }
  position_ = schema_.player().position.of_values(state_.data());
}

}  // namespace netplay
