#include "harness/observer/cause_finder.h"

namespace netplay {
namespace {

/// Limits memory while a client receives no snapshots.
constexpr std::size_t kMaxRemembered = 4096;
/// A trial replays once, and a client replays many times. So a trial shows only a small part of the error that comes
/// from state that is not rewound.
constexpr double kMinFractionFromOneReplay = 0.02;

}  // namespace

void CauseFinder::command_applied(const AppliedCommand& command) {
  if (command.number < 0 || command.number != last_number_ + 1) ++irregular_steps_;
  last_number_ = std::max(last_number_, command.number);
  if (steps_.size() == kMaxRemembered) {
    steps_.pop_front();
    ++first_step_;
  }
  AppliedStep& step = steps_.recycle_back();
  step.number = command.number;
  refill(step.input, command.input, values_per_input_);
  refill(step.state, command.state, layout_.value_count);
}

void CauseFinder::snapshot_published(std::int64_t number, const double* state) {
  if (published_.size() == kMaxRemembered) published_.pop_front();
  SnapshotState& published = published_.recycle_back();
  published.snapshot = number;
  published.steps = first_step_ + std::ssize(steps_);
  published.irregular_steps = irregular_steps_;
  refill(published.state, state, layout_.value_count);
}

std::optional<Explanation> CauseFinder::reconciled(Nanos now_ns, const Reconciliation& reconciliation, bool explain) {
  while (published_.size() > 1 && published_.front().snapshot < reconciliation.snapshot) published_.pop_front();
  const SnapshotState& published = published_.front();
  const double* replayed_from = reconciliation.outcome.replayed_from;
  const Field* inexact = replays_exactly_ || replayed_from == nullptr
                             ? nullptr
                             : layout_.first_difference(replayed_from, published.state.data());
  moves_in_a_row_ = reconciliation.outcome.moved == Vec3{} ? 0 : moves_in_a_row_ + 1;
  // One correct prediction in 8 is enough to learn which changes the host and the client agree on.
  const bool is_worth_checking =
      reconciliation.outcome.mispredicted != 0 || context_.faults.has_suspects() || ++right_predictions_ % 8 == 0;
  if (is_worth_checking && context_.faults.is_active() && has_history_for(reconciliation, published))
    look_for_faults(now_ns, reconciliation, published);
  std::optional<Explanation> explanation;
  if (const FieldMask unrepeatable = reconciliation.outcome.unrepeatable; unrepeatable != 0) {
    const Field& field = layout_.first_of(unrepeatable);
    context_.faults.record(&Faults::unrepeatable_field, player_, field);
    context_.found_unrewound_state = true;
    if (explain) explanation = blame(Cause::kState, &field, true);
  } else if (explain) {
    const Cause cause = largest_cause(reconciliation, published);
    const Field* field = inexact != nullptr ? inexact : last_inexact_field_;
    if (cause != Cause::kState || field == nullptr) field = first_wrong_field(reconciliation, published);
    if (cause == Cause::kWorld) explanation = blame_game_bug(now_ns, reconciliation, published);
    if (!explanation) explanation = blame(cause, field);
  }
  last_inexact_field_ = inexact;
  reconciled_ = published;
  reconciled_command_ = reconciliation.applied;
  for (; first_step_ < published.steps; ++first_step_) steps_.pop_front();
  return explanation;
}

bool CauseFinder::has_history_for(const Reconciliation& reconciliation, const SnapshotState& published) const {
  return reconciled_.snapshot >= 0 && reconciled_.steps >= first_step_ && published.snapshot == reconciliation.snapshot;
}

PredictedWorld& CauseFinder::world_from(const std::vector<double>& state) {
  std::unique_ptr<PredictedWorld>& world = context_.worlds.of(player_);
  if (!world) world = std::make_unique<PredictedWorld>(recorder_.scenario, recorder_.seed);
  world->restore(player_, state);
  return *world;
}

Vec3 CauseFinder::replay_after(PredictedWorld& world, const Reconciliation& reconciliation, std::int64_t command) {
  const Ring<Prediction>& history = reconciliation.history;
  for (auto index = static_cast<std::size_t>(command - history.front().number) + 1; index < history.size(); ++index)
    world.step(history[index].input.data(), true);
  return world.position();
}

Cause CauseFinder::largest_cause(const Reconciliation& reconciliation, const SnapshotState& published) {
  const bool same_commands = published.irregular_steps == reconciled_.irregular_steps;
  if (same_commands && replays_exactly_) return Cause::kWorld;
  if (!has_history_for(reconciliation, published)) return same_commands ? Cause::kWorld : Cause::kInput;

  PredictedWorld& world = world_from(reconciled_.state);
  for (std::int64_t step = reconciled_.steps; step < published.steps; ++step)
    world.step(steps_[static_cast<std::size_t>(step - first_step_)].input.data(), true);
  const Vec3 by_hosts_commands = replay_after(world, reconciliation, reconciliation.applied);
  const Vec3 by_host = replay_after(world_from(published.state), reconciliation, reconciliation.applied);
  // After a long outage the client no longer has its early commands, so use the position that they led to.
  Vec3 by_clients_commands = reconciliation.position - reconciliation.outcome.moved;
  if (same_commands)
    by_clients_commands = by_hosts_commands;
  else if (reconciliation.history.front().number == reconciled_command_)
    by_clients_commands = replay_after(world_from(reconciled_.state), reconciliation, reconciled_command_);

  const double input_m = distance(by_hosts_commands, by_clients_commands);
  const double world_m = distance(by_host, by_hosts_commands);
  const double state_m = replays_exactly_ ? 0 : distance(reconciliation.outcome.moved, by_host - by_clients_commands);
  if (state_m > input_m && state_m > world_m) return Cause::kState;
  return input_m > world_m ? Cause::kInput : Cause::kWorld;
}

InputSequence CauseFinder::inputs_to_present(const Reconciliation& reconciliation, const SnapshotState& published) {
  const Ring<Prediction>& history = reconciliation.history;
  std::vector<const double*>& commands = context_.commands;
  commands.clear();
  for (std::int64_t step = reconciled_.steps; step < published.steps; ++step)
    commands.push_back(steps_[static_cast<std::size_t>(step - first_step_)].input.data());
  for (std::size_t index = 0; index < history.size(); ++index)
    if (history[index].number > reconciliation.applied) commands.push_back(history[index].input.data());
  return {player_, reconciled_.state.data(), commands};
}

void CauseFinder::look_for_faults(Nanos now_ns, const Reconciliation& reconciliation, const SnapshotState& published) {
  const FieldMask mispredicted = reconciliation.outcome.mispredicted;
  if (mispredicted != 0)
    context_.faults.try_mispredicted(now_ns, inputs_to_present(reconciliation, published), mispredicted);
  const Ring<Prediction>& history = reconciliation.history;
  const double tolerance_steps = recorder_.scenario.prediction.tolerance_steps();
  const double* host_before = reconciled_.state.data();
  for (std::int64_t step = reconciled_.steps; step < published.steps; ++step) {
    const AppliedStep& on_host = steps_[static_cast<std::size_t>(step - first_step_)];
    const std::int64_t place = on_host.number - history.front().number;
    if (on_host.number >= 0 && place > 0 && place < std::ssize(history)) {
      const double* before = history[static_cast<std::size_t>(place - 1)].state.data();
      const double* after = history[static_cast<std::size_t>(place)].state.data();
      // The fields that were right before this command, that the client changed in it, and that are wrong after it.
      const FieldMask changed = ~layout_.differing_fields(before, host_before, tolerance_steps) &
                                layout_.differing_fields(before, after, kShadowToleranceSteps) & ~position_fields_;
      const FieldMask suspects = changed & layout_.differing_fields(after, on_host.state.data(), tolerance_steps);
      context_.faults.agreed_changes().note(before, after, changed & ~suspects);
      const double* input = on_host.input.data();
      if (mispredicted != 0)
        context_.faults.try_command(now_ns, {player_, host_before, {&input, 1}}, on_host.state.data(), suspects);
    }
    host_before = on_host.state.data();
  }
}

std::optional<Explanation> CauseFinder::blame_game_bug(Nanos now_ns, const Reconciliation& reconciliation,
                                                       const SnapshotState& published) {
  if (!context_.faults.is_active() || context_.is_broken || !has_history_for(reconciliation, published))
    return std::nullopt;
  const bool has_shown_fault = context_.found_unrewound_state || context_.differing_code_field != nullptr;
  if (!has_shown_fault && !context_.sampler.should_run(now_ns)) return std::nullopt;
  try {
    if (!context_.shadows) context_.shadows.emplace(recorder_.scenario, recorder_.seed);
    const std::optional<Explanation> fault = find_bug_by_trial(*context_.shadows, reconciliation, published);
    if (!fault) return fault;
    const bool is_state = fault->cause == Cause::kState;
    context_.found_unrewound_state |= is_state;
    context_.faults.record(is_state ? &Faults::unrepeatable_field : &Faults::differing_field, player_,
                           layout_.fields[fault->field]);
    return fault;
  } catch (const GameError&) {
    // A trial makes calls that a normal run does not, so an error here must not fail the run.
    context_.is_broken = true;
    return std::nullopt;
  }
}

std::optional<Explanation> CauseFinder::find_bug_by_trial(ShadowWorlds& shadows, const Reconciliation& reconciliation,
                                                          const SnapshotState& published) {
  const InputSequence to_present = inputs_to_present(reconciliation, published);
  const auto applied_count = static_cast<std::size_t>(published.steps - reconciled_.steps);

  // A field that `restore` omits may be harmless. If it is a constant that moves the player, every snapshot corrects.
  const Field* left_out = shadows.unrestored_field(to_present);
  if (shadows.replay_gap_m(to_present) > kMinFractionFromOneReplay * length(reconciliation.outcome.moved))
    return blame(Cause::kState, left_out != nullptr ? left_out : first_wrong_field(reconciliation, published), true);
  if (left_out != nullptr && moves_in_a_row_ >= 3) return blame(Cause::kState, left_out, true);

  shadows.play({player_, reconciled_.state.data(), to_present.commands.first(applied_count)});
  if (shadows.on_host() == shadows.on_client()) return std::nullopt;
  const auto present_from = [&](const std::vector<double>& state) {
    return replay_after(world_from(state), reconciliation, reconciliation.applied);
  };
  const Vec3 by_shadow_host = present_from(shadows.on_host());
  if (distance(by_shadow_host, present_from(shadows.on_client())) <=
      distance(by_shadow_host, present_from(published.state)))
    return std::nullopt;
  if (context_.differing_code_field == nullptr) {
    // Undeclared state would also make the worlds diverge. So use new worlds, and first compare two clients.
    ShadowWorlds clients(recorder_.scenario, recorder_.seed, false);
    clients.play(to_present);
    if (clients.on_host() != clients.on_client())
      return blame(Cause::kState, first_wrong_field(reconciliation, published), true);
    if (!context_.found_unrewound_state) {
      const std::optional<Divergence> divergence =
          ShadowWorlds(recorder_.scenario, recorder_.seed).persistent_divergence(to_present);
      context_.differing_code_field = divergence.value_or(Divergence{}).field;
    }
  }
  if (context_.differing_code_field == nullptr) return std::nullopt;
  return blame(Cause::kCode, context_.differing_code_field, true);
}

const Field* CauseFinder::first_wrong_field(const Reconciliation& reconciliation,
                                            const SnapshotState& published) const {
  const Ring<Prediction>& history = reconciliation.history;
  const auto difference = [&](std::int64_t number, const std::vector<double>& on_host) -> const Field* {
    const std::int64_t place = number - history.front().number;
    if (place < 0 || place >= std::ssize(history)) return nullptr;
    return layout_.first_difference(history[static_cast<std::size_t>(place)].state.data(), on_host.data());
  };
  for (std::int64_t step = first_step_; step < published.steps; ++step) {
    const AppliedStep& on_host = steps_[static_cast<std::size_t>(step - first_step_)];
    if (const Field* field = on_host.number < 0 ? nullptr : difference(on_host.number, on_host.state)) return field;
  }
  const Field* field = difference(reconciliation.applied, published.state);
  return field != nullptr ? field : &layout_.first_of(position_fields_);
}

}  // namespace netplay
