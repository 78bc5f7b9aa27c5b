#include "harness/snapshot/predictor.h"

namespace netplay {

Predictor::Predictor(const Scenario& scenario, std::uint64_t seed, std::uint32_t player, bool simulates,
                     std::size_t history_limit)
    : schema_(scenario.schema),
      settings_(scenario.prediction),
      player_(player),
      simulates_(simulates),
      copies_others_(std::ranges::any_of(schema_.kinds, &Kind::predicted)),
      always_replays_(!settings_.snap_state || settings_.omitted != 0 || copies_others_ || !settings_.enabled),
      history_limit_(history_limit),
      world_(scenario, seed),
      no_input_(schema_.input.value_count),
      host_state_(schema_.player().layout.value_count),
      scratch_values_(schema_.most_of(&Layout::value_count)) {
  if (settings_.others != Guess::kOff) forwarded_.emplace(scenario);
}

void Predictor::start(const Replica& replica, const Word* host_words) {
  schema_.player().layout.dequantize(host_words, host_state_.data());
  world_.restore(player_, host_state_);
  copy_predicted_kinds(replica);
  history_.recycle_back().state = state();
}

Prediction& Predictor::begin_command() {
  const std::int64_t number = history_.back().number + 1;
  if (history_.size() >= history_limit_) history_.pop_front();
  Prediction& command = history_.recycle_back();
  command.number = number;
  refill(command.input, no_input_.data(), no_input_.size());
  command.packets = 0;
  return command;
}

void Predictor::step(const double* input, bool replaying) {
  std::vector<PredictedEntity>& others = world_.others;
  for (std::size_t nth = 0; forwarded_ && nth < others.size() && others[nth].slot < schema_.player().end_slot(); ++nth)
    others[nth].input = forwarded_->command(nth, steps_since_copy_);
  ++steps_since_copy_;
  world_.step(input, replaying);
}

void Predictor::predict() {
  Prediction& command = history_.back();
  if (simulates_)
    step(command.input.data(), false);
  else
    world_.try_out(command.input.data());
  refill(command.state, state().data(), state().size());
}

ReplayOutcome Predictor::reconcile(const Replica& replica, const Word* host_words, std::int64_t applied) {
  const Layout& layout = schema_.player().layout;
  layout.dequantize(host_words, host_state_.data());
  const std::int64_t place = std::min<std::int64_t>(applied - history_.front().number, std::ssize(history_) - 1);
  // A replay that lacked some of the commands would be a correction that the host never asked for.
  if (place < 0 && simulates_) return {.moved = {}, .skipped = true};
  // From the same state a replay would end where the prediction already is.
  if (!always_replays_ && history_[static_cast<std::size_t>(place)].state == host_state_) return {};

  for (FieldMask omitted = settings_.omitted; omitted != 0;) {
    const Field& field = layout.fields[pop_field(omitted)];
    std::copy_n(&state()[field.first_value], field.value_count, &host_state_[field.first_value]);
  }
  const Vec3 before = position();
  world_.restore(player_, host_state_);
  copy_predicted_kinds(replica);
  ReplayOutcome outcome{.moved = {}, .replayed_from = host_state_.data()};
  for (auto index = static_cast<std::size_t>(place + 1); simulates_ && index < history_.size(); ++index) {
    step(history_[index].input.data(), true);
    history_[index].state = state();
    outcome.effects_muted += static_cast<std::uint64_t>(std::popcount(world().effects()));
  }
  outcome.moved = position() - before;
  if (forwarded_) note_moves_of_others();
  return outcome;
}

void Predictor::note_moves_of_others() {
  for (PredictedEntity& other : world_.others) {
    const auto before = std::ranges::lower_bound(copied_before_, other.slot, {}, &PredictedEntity::slot);
    if (before == copied_before_.end() || before->slot != other.slot || before->life != other.life) continue;
    if (!before->exists || !other.exists) continue;
    other.moved = other.position - before->position;
    other.smoothing_offset = before->smoothing_offset;
  }
}

void Predictor::forget_before(std::int64_t applied, const ReplayOutcome& outcome) {
  while (history_.size() > 1 && history_.front().number < applied) history_.pop_front();
  if (outcome.replayed_from != nullptr) history_.front().state = host_state_;
}

void Predictor::copy_predicted_kinds(const Replica& replica) {
  if (!copies_others_) return;
  std::vector<PredictedEntity>& copied = world_.others;
  copied_before_.swap(copied);
  copied.clear();
  steps_since_copy_ = 0;
  if (forwarded_) forwarded_->clear();
  for (const RemoteEntity& entity : replica.entities()) {
    if (!entity.kind->predicted || !entity.exists() || entity.slot == player_) continue;
    const Layout& layout = entity.kind->layout;
    if (entity.kind_index == 0 && !std::ranges::binary_search(copied_before_, entity.slot, {}, &PredictedEntity::slot))
      world_.game().add_player(entity.slot);
    layout.dequantize(entity.words.data(), scratch_values_.data());
    world_.game().restore(entity.slot, scratch_values_.data());
    copied.push_back({entity.slot, entity.life, true, entity.kind->position.of_values(scratch_values_.data())});
    if (forwarded_ && entity.kind_index == 0) forwarded_->read(entity.words.data());
  }
  for (const PredictedEntity& before : copied_before_) {
    if (std::ranges::binary_search(copied, before.slot, {}, &PredictedEntity::slot)) continue;
    if (schema_.kind_of_slot[before.slot] == 0)
      world_.game().remove_player(before.slot);
    else
      world_.game().restore(before.slot, nullptr);
  }
}

}  // namespace netplay
