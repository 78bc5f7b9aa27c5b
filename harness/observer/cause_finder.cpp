#include "harness/observer/cause_finder.h"

namespace netplay {
namespace {

/// Bounds the record while a client hears nothing.
constexpr std::size_t kMostRemembered = 4096;

}  // namespace

CauseFinder::CauseFinder(const Recorder& recorder, std::uint32_t player, std::optional<PredictedWorld>& world)
    : recorder_(recorder),
      layout_(recorder.scenario.schema.player().layout),
      position_fields_(recorder.scenario.schema.player().position.fields()),
      input_values_(recorder.scenario.schema.input.value_count),
      replays_exactly_(recorder.scenario.prediction.snap_state && recorder.scenario.prediction.omitted == 0),
      player_(player),
      world_(world) {}

void CauseFinder::command_applied(const AppliedCommand& command) {
  if (command.number < 0 || command.number != last_number_ + 1) ++irregular_steps_;
  last_number_ = std::max(last_number_, command.number);
  if (steps_.size() == kMostRemembered) {
    steps_.pop_front();
    ++first_step_;
  }
  Step& step = steps_.recycle_back();
  step.number = command.number;
  refill(step.input, command.input, input_values_);
  refill(step.state, command.state, layout_.value_count);
}

void CauseFinder::snapshot_published(std::int64_t number, const double* state) {
  if (marks_.size() == kMostRemembered) marks_.pop_front();
  Mark& mark = marks_.recycle_back();
  mark.snapshot = number;
  mark.steps = first_step_ + std::ssize(steps_);
  mark.irregular_steps = irregular_steps_;
  refill(mark.state, state, layout_.value_count);
}

std::optional<Explanation> CauseFinder::reconciled(const Reconciliation& reconciliation, bool explain) {
  while (marks_.size() > 1 && marks_.front().snapshot < reconciliation.snapshot) marks_.pop_front();
  const Mark& mark = marks_.front();
  const double* replayed_from = reconciliation.outcome.replayed_from;
  const Field* inexact = replays_exactly_ || replayed_from == nullptr
                             ? nullptr
                             : layout_.first_difference(replayed_from, mark.state.data());
  std::optional<Explanation> explanation;
  if (explain) {
    const Cause cause = largest_cause(reconciliation, mark);
    const Field* field = inexact != nullptr ? inexact : last_inexact_field_;
    if (cause != Cause::kState || field == nullptr) field = first_differing_field(reconciliation, mark);
    explanation = {cause, static_cast<std::size_t>(field - layout_.fields.data())};
  }
  last_inexact_field_ = inexact;
  reconciled_ = mark;
  reconciled_command_ = reconciliation.applied;
  for (; first_step_ < mark.steps; ++first_step_) steps_.pop_front();
  return explanation;
}

Cause CauseFinder::largest_cause(const Reconciliation& reconciliation, const Mark& mark) {
  const bool same_commands = mark.irregular_steps == reconciled_.irregular_steps;
  if (same_commands && replays_exactly_) return Cause::kWorld;
  const Ring<Prediction>& history = reconciliation.history;
  const bool on_record =
      reconciled_.snapshot >= 0 && reconciled_.steps >= first_step_ && mark.snapshot == reconciliation.snapshot;
  // Only an outage outlasts the record.
  if (!on_record) return same_commands ? Cause::kWorld : Cause::kInput;

  if (!world_) world_.emplace(recorder_.scenario, recorder_.seed);
  const auto present_after = [&](std::int64_t command) {
    for (auto index = static_cast<std::size_t>(command - history.front().number) + 1; index < history.size(); ++index)
      world_->step(history[index].input.data(), true);
    return world_->position();
  };
  world_->restore(player_, reconciled_.state);
  for (std::int64_t step = reconciled_.steps; step < mark.steps; ++step)
    world_->step(steps_[static_cast<std::size_t>(step - first_step_)].input.data(), true);
  const Vec3 by_hosts_commands = present_after(reconciliation.applied);
  world_->restore(player_, mark.state);
  const Vec3 by_host = present_after(reconciliation.applied);
  world_->restore(player_, reconciled_.state);
  // After a long outage the client has forgotten its early commands, but not where they took it.
  Vec3 by_clients_commands = reconciliation.position - reconciliation.outcome.moved;
  if (same_commands)
    by_clients_commands = by_hosts_commands;
  else if (history.front().number == reconciled_command_)
    by_clients_commands = present_after(reconciled_command_);

  const double input_m = distance(by_hosts_commands, by_clients_commands);
  const double world_m = distance(by_host, by_hosts_commands);
  const double state_m = replays_exactly_ ? 0 : distance(reconciliation.outcome.moved, by_host - by_clients_commands);
  if (state_m > input_m && state_m > world_m) return Cause::kState;
  return input_m > world_m ? Cause::kInput : Cause::kWorld;
}

const Field* CauseFinder::first_differing_field(const Reconciliation& reconciliation, const Mark& mark) const {
  const Ring<Prediction>& history = reconciliation.history;
  const auto difference = [&](std::int64_t number, const std::vector<double>& on_host) -> const Field* {
    const std::int64_t place = number - history.front().number;
    if (place < 0 || place >= std::ssize(history)) return nullptr;
    return layout_.first_difference(history[static_cast<std::size_t>(place)].state.data(), on_host.data());
  };
  for (std::int64_t step = first_step_; step < mark.steps; ++step) {
    const Step& on_host = steps_[static_cast<std::size_t>(step - first_step_)];
    if (const Field* field = on_host.number < 0 ? nullptr : difference(on_host.number, on_host.state)) return field;
  }
  const Field* field = difference(reconciliation.applied, mark.state);
  FieldMask position = position_fields_;
  return field != nullptr ? field : &layout_.fields[pop_field(position)];
}

}  // namespace netplay
