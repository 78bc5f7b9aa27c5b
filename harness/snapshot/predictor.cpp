#include "harness/snapshot/predictor.h"

namespace netplay {

Predictor::Predictor(const Scenario& scenario, std::uint64_t seed, std::uint32_t player, bool simulates,
                     std::size_t history_limit)
    : schema_(scenario.schema),
      settings_(scenario.prediction),
      rates_(scenario.rates),
      player_(player),
      simulates_(simulates),
      is_built_in_(scenario.game.source.is_built_in),
      history_limit_(history_limit),
      world_(scenario, seed),
      zero_input_(schema_.input.value_count),
      host_state_(schema_.player().layout.value_count),
      scratch_values_(schema_.max_per_entity(&Layout::value_count)) {
  if (settings_.others != CommandGuess::kOff) forwarded_.emplace(scenario);
}

void Predictor::start(const Replica& replica) {
  HostState host;
  host.copy_from(replica, player_, predicts_others_);
  schema_.player().layout.dequantize(host.words.data(), host_state_.data());
  world_.restore(player_, host_state_);
  restore_predicted_entities(host);
  history_.recycle_back().state = state();
}

Prediction& Predictor::begin_command() {
  const std::int64_t number = history_.back().number + 1;
  if (history_.size() >= history_limit_) history_.pop_front();
  Prediction& command = history_.recycle_back();
  command.number = number;
  refill(command.input, zero_input_.data(), zero_input_.size());
  command.packets = 0;
  return command;
}

void Predictor::step(const double* input, bool replaying) {
  std::vector<PredictedEntity>& others = world_.others;
  for (std::size_t nth = 0; forwarded_ && nth < others.size() && others[nth].slot < schema_.player().end_slot(); ++nth)
    others[nth].input = forwarded_->command(nth, steps_since_snapshot_);
  ++steps_since_snapshot_;
  world_.step(input, replaying);
}

void Predictor::predict() {
  Prediction& command = history_.back();
  if (simulates_)
    step(command.input.data(), false);
  else
    world_.preview_command(command.input.data());
  refill(command.state, state().data(), state().size());
  command.effects = world_.effects();
}

const HostState* Predictor::queue_snapshot(const Replica& replica, std::int64_t snapshot, std::int64_t applied) {
  HostState& newest = waiting_.recycle_back();
  newest.snapshot = snapshot;
  newest.applied = applied;
  newest.copy_from(replica, player_, predicts_others_);
  if (settings_.reconcile_delay_ns == 0) return &newest;
  // The times of ticks are rounded to nanoseconds, so a delay of a whole number of ticks needs 2 ns of slack.
  const Nanos due_ns = rates_.time_of_snapshot(snapshot) - settings_.reconcile_delay_ns + 2;
  const auto is_due = [&](const HostState& host) { return rates_.time_of_snapshot(host.snapshot) <= due_ns; };
  while (waiting_.size() > 1 && is_due(waiting_[1])) waiting_.pop_front();
  return is_due(waiting_.front()) ? &waiting_.front() : nullptr;
}

ReplayOutcome Predictor::reconcile() {
  const HostState& host = waiting_.front();
  const Layout& layout = schema_.player().layout;
  layout.dequantize(host.words.data(), host_state_.data());
  const std::int64_t commands_behind = host.applied - history_.front().number;
  // The history no longer has all the commands. Replaying only some of them would cause a false correction.
  if (commands_behind < 0 && simulates_) return {.moved = {}, .skipped = true};
  const auto place = static_cast<std::size_t>(std::clamp<std::int64_t>(commands_behind, 0, std::ssize(history_) - 1));
  const std::vector<double>& predicted = history_[place].state;
  const bool agrees = predicted == host_state_;
  ReplayOutcome outcome;
  if (!agrees)
    outcome.mispredicted = layout.differing_fields(predicted.data(), host_state_.data(), settings_.tolerance_steps());
  const bool must_end_as_before = agrees && is_self_contained_;
  if (!must_end_as_before || !is_built_in_) {
    for (FieldMask omitted = settings_.omitted; omitted != 0;) {
      const Field& field = layout.fields[pop_field(omitted)];
      std::copy_n(&state()[field.first_value], field.value_count, &host_state_[field.first_value]);
    }
    refill(state_before_, state().data(), state().size());
    world_.restore(player_, host_state_);
    restore_predicted_entities(host);
    if (simulates_) replay_commands_after(place);
    outcome.replayed_from = host_state_.data();
    outcome.moved = position() - schema_.player().position.of_values(state_before_.data());
    if (must_end_as_before && state() != state_before_)
      outcome.unrepeatable = layout.differing_fields(state_before_.data(), state().data(), settings_.tolerance_steps());
    if (forwarded_) measure_corrections_of_others();
  }
  for (std::size_t index = place + 1; simulates_ && index < history_.size(); ++index)
    if (const EffectMask effects = history_[index].effects; effects != 0)
      outcome.effects_muted += static_cast<std::uint64_t>(std::popcount(effects));
  return outcome;
}

void Predictor::replay_commands_after(std::size_t place) {
  std::int64_t tick = rates_.tick_of_snapshot(waiting_.front().snapshot);
  std::size_t newer = 1;
  for (std::size_t index = place + 1; index < history_.size(); ++index, ++tick) {
    // A newer snapshot that is still waiting has the other players' real commands, so those need not be predicted.
    if (forwarded_ && newer < waiting_.size() && rates_.tick_of_snapshot(waiting_[newer].snapshot) <= tick)
      read_forwarded_commands(waiting_[newer++]);
    Prediction& command = history_[index];
    step(command.input.data(), true);
    refill(command.state, state().data(), state().size());
    command.effects = world_.effects();
  }
}

void Predictor::measure_corrections_of_others() {
  for (PredictedEntity& other : world_.others) {
    const auto before = std::ranges::lower_bound(previous_others_, other.slot, {}, &PredictedEntity::slot);
    if (before == previous_others_.end() || before->slot != other.slot || before->generation != other.generation)
      continue;
    if (!before->exists || !other.exists) continue;
    other.moved = other.position - before->position;
    other.smoothing_offset = before->smoothing_offset;
  }
}

void Predictor::finish_reconciliation(const ReplayOutcome& outcome) {
  while (history_.size() > 1 && history_.front().number < waiting_.front().applied) history_.pop_front();
  if (outcome.replayed_from != nullptr) history_.front().state = host_state_;
  waiting_.pop_front();
}

void Predictor::read_forwarded_commands(const HostState& host) {
  steps_since_snapshot_ = 0;
  const std::vector<PredictedEntity>& others = world_.others;
  for (std::size_t nth = 0; forwarded_ && nth < others.size() && others[nth].slot < schema_.player().end_slot();
       ++nth) {
    const auto found = std::ranges::lower_bound(host.others, others[nth].slot, {}, &HostState::OtherEntity::slot);
    if (found != host.others.end() && found->slot == others[nth].slot)
      forwarded_->read(nth, &host.words[found->first_word]);
  }
}

void Predictor::restore_predicted_entities(const HostState& host) {
  if (!predicts_others_) return;
  std::vector<PredictedEntity>& copied = world_.others;
  previous_others_.swap(copied);
  copied.clear();
  for (const HostState::OtherEntity& other : host.others) {
    const Kind& kind = schema_.kind_at(other.slot);
    if (&kind == &schema_.player() &&
        !std::ranges::binary_search(previous_others_, other.slot, {}, &PredictedEntity::slot))
      world_.game().add_player(other.slot);
    kind.layout.dequantize(&host.words[other.first_word], scratch_values_.data());
    world_.game().restore(other.slot, scratch_values_.data());
    copied.push_back({other.slot, other.generation, true, kind.position.of_values(scratch_values_.data())});
  }
  read_forwarded_commands(host);
  for (const PredictedEntity& before : previous_others_) {
    if (std::ranges::binary_search(copied, before.slot, {}, &PredictedEntity::slot)) continue;
    if (schema_.kind_of_slot[before.slot] == 0)
      world_.game().remove_player(before.slot);
    else
      world_.game().restore(before.slot, nullptr);
  }
}

}  // namespace netplay
