#include "harness/probe/probed_predictions.h"

namespace netplay {
namespace {

/// A smaller error in a position may come from the rounding in snapshots.
constexpr double kClearErrorMetres = 0.02;
/// Likewise for another field, as a fraction of the range that its true values have had, or of a tenth of their size.
constexpr double kClearErrorOfRange = 0.02;
constexpr double kLargeErrorMetres = 0.1;  ///< Even coarse rounding gives a smaller error.
constexpr double kMinStepMetres = 0.005;

Vec3 error_of(const Journal::CommandRecord& command) { return *command.predicted_position - *command.true_position; }

}  // namespace

std::span<const double> ProbedPredictions::state_of(const Probe& probe) {
  std::vector<Journal::StateField>& fields = journal_.fields;
  if (fields.empty()) fields.push_back({"position", 0, 3});
  state_ = {probe.position.x, probe.position.y, probe.position.z};
  for (const auto& [name, values] : probe.fields) {
    if (name == "position" || values.empty() || (values.size() == 1 && std::isnan(values[0]))) continue;
    auto field = std::ranges::find(fields, name, &Journal::StateField::name);
    if (field == fields.end() && fields.size() > kMaxProbedFields)
      throw InputError("fields: over the limit of {} fields", kMaxProbedFields);
    if (field == fields.end())
      field = fields.insert(field, {name, fields.back().first + fields.back().count, values.size()});
    if (field->count != values.size())
      throw InputError("fields: {} has {} numbers, and had {} before", quote(name), values.size(), field->count);
    state_.resize(std::max(state_.size(), field->first + field->count), NAN);
    std::ranges::copy(values, &state_[field->first]);
  }
  return state_;
}

ProbedPredictions::Client& ProbedPredictions::client_at(std::uint32_t client) {
  if (client >= clients_.size()) clients_.resize(client + 1);
  return clients_[client];
}

void ProbedPredictions::take_prediction(std::uint32_t client, const CommandEvent& command) {
  Client& maker = client_at(client);
  maker.steps.push_back({command.number, command.time_ns, std::exchange(maker.reconciliations, {})});
}

void ProbedPredictions::take_application(std::uint32_t client, Nanos predicted_ns, Nanos applied_ns) {
  delivery_.take_application(client, predicted_ns, applied_ns);
}

void ProbedPredictions::take_reconciliation(std::uint32_t client, Nanos now_ns, const Vec3& moved) {
  client_at(client).reconciliations.push_back({now_ns, moved});
  delivery_.take_reconciliation(client, now_ns, is_correction(length(moved)));
}

void ProbedPredictions::catch_up(Nanos now_ns, Nanos end_ns) {
  const Nanos due_ns = now_ns - Journal::kMaxProbedLateness;
  for (std::uint32_t index = 0; index < clients_.size(); ++index) {
    Client& client = clients_[index];
    for (; !client.steps.empty() && client.steps.front().predicted_ns < due_ns; client.steps.pop_front()) {
      const Step& step = client.steps.front();
      add_corrections(index, step.reconciliations);
      const std::optional<std::size_t> place = journal_.find_command(index, step.number, step.predicted_ns);
      if (!place) continue;
      const Journal::CommandRecord& command = journal_.commands_of(index)[*place];
      const bool is_applied = command.applied_ns != kNever;
      if (!is_applied && step.predicted_ns > end_ns && !journal_.was_passed_over(index, command)) continue;
      const Nanos next_ns = client.steps.size() > 1 ? client.steps[1].predicted_ns : kNever;
      if (client.last_applied) delivery_.take_outcome(index, {step.predicted_ns, next_ns}, is_applied);
      client.follows_lost |= !is_applied;
      if (is_applied) examine(index, step, command);
      if (worst_moments_.takes_point_at(index, step.predicted_ns)) {
        const Vec3& predicted = *command.predicted_position;
        const Vec3 on_host = client.last_applied ? *client.last_applied->true_position : predicted;
        worst_moments_.add_point(index, {step.predicted_ns, on_host, predicted, predicted});
      }
    }
    if (client.steps.empty() && !client.reconciliations.empty() && client.reconciliations[0].time_ns < due_ns)
      add_corrections(index, std::exchange(client.reconciliations, {}));
  }
}

void ProbedPredictions::examine(std::uint32_t index, const Step& step, const Journal::CommandRecord& command) {
  Client& client = clients_[index];
  client.correction_time_ns = 2 * std::max<Nanos>(command.applied_ns - command.predicted_ns, 0) + kSecond / 5;
  const bool follows_lost = std::exchange(client.follows_lost, false) || !client.last_applied;
  if (follows_lost) client.unsettled_until_ns = command.applied_ns + client.correction_time_ns;
  // A game need not print its reconciliations, so a further 2 s without one settles a loss too.
  const bool is_right =
      std::ranges::none_of(journal_.fields, [&](const auto& field) { return command.differs_in(field); });
  if (!follows_lost &&
      (is_right || std::max(client.last_reconciled_ns, step.predicted_ns - 2 * kSecond) > client.unsettled_until_ns))
    client.unsettled_until_ns.reset();
  const bool is_clean = !client.unsettled_until_ns && delivery_.is_connected(index, step.predicted_ns);
  Vec3 moved;
  for (const Reconciliation& reconciliation : step.reconciliations) moved = moved + reconciliation.moved;
  follow_fields(index, command, is_clean, !step.reconciliations.empty());
  if (!follows_lost) follow_movement(index, command, moved, is_clean);
  client.was_spoiled &= !is_right;
  client.last_applied = command;
}

bool ProbedPredictions::is_near_other_player(std::uint32_t index, const Vec3& position) const {
  // The others' positions are known only to a quarter of a second.
  constexpr double kNearMetres = 3;
  return std::ranges::any_of(clients_, [&](const Client& other) {
    return &other != &clients_[index] && other.last_applied &&
           distance(*other.last_applied->true_position, position) < kNearMetres;
  });
}

double ProbedPredictions::FieldTrack::take_values(const Journal::StateField& field,
                                                  const Journal::CommandRecord& command) {
  double squares = 0;
  for (std::size_t part = field.first; part < field.first + field.count; ++part) {
    const double difference = command.predicted_state[part] - command.true_state[part];
    squares += difference * difference;
    lowest = std::fmin(lowest, command.true_state[part]);
    highest = std::fmax(highest, command.true_state[part]);
  }
  return std::sqrt(squares);
}

void ProbedPredictions::follow_fields(std::uint32_t index, const Journal::CommandRecord& command, bool is_clean,
                                      bool was_reconciled) {
  Client& client = clients_[index];
  PredictionClues& clues = recorder_.measurements.clients[index].prediction_clues;
  client.fields.resize(journal_.fields.size());
  clues.commands += is_clean ? 1 : 0;
  // The field that has differed for longest. A tie goes against the position, since that follows from the others.
  std::tuple<Nanos, bool, double, std::size_t> first_to_differ{kNever, false, 0, 0};
  for (std::size_t number = 0; number < client.fields.size(); ++number) {
    const Journal::StateField& field = journal_.fields[number];
    if (number == clues.fields.size()) clues.fields.add(field.name);
    if (field.first + field.count > std::min(command.predicted_state.size(), command.true_state.size())) continue;
    FieldTrack& track = client.fields[number];
    const double error = track.take_values(field, command);
    if (!std::isfinite(error)) continue;
    PredictionClues::OfField& counts = clues.fields[number].second;
    const bool differs = command.differs_in(field);
    if (recorder_.scenario.measured.contains(command.predicted_ns)) counts.mispredicted.count(differs);
    track.differs_since_ns = differs ? std::min(track.differs_since_ns, command.predicted_ns) : kNever;
    if (differs)
      first_to_differ =
          std::min(first_to_differ, {track.differs_since_ns, number == 0, -counts.mispredicted.amount, number});
    const double before = std::exchange(track.error, error);
    const double range = std::max(track.highest - track.lowest, std::max(track.highest, -track.lowest) / 10);
    const double limit = number == 0 ? kClearErrorMetres : kClearErrorOfRange * range;
    const bool is_wrong = is_clean && differs && track.error > limit;
    track.wrong_since_ns = is_wrong ? std::min(track.wrong_since_ns, command.predicted_ns) : kNever;
    if (!is_wrong) continue;
    counts.wrong += 1;
    // A client that prints its reconciliations must have had one that could correct the error.
    const Nanos chance_ns = client.last_reconciled_ns == -kNever ? command.predicted_ns : client.last_reconciled_ns;
    const bool has_persisted = chance_ns - track.wrong_since_ns > client.correction_time_ns;
    counts.persisted += as_number(has_persisted);
    counts.persisted_alone += as_number(has_persisted && !is_near_other_player(index, *command.true_position));
    // An error may begin with a push from the server, in whichever step.
    if (before > limit)
      (was_reconciled ? counts.growth_in_reconciliations : counts.growth_in_steps)
          .merge({track.error - before, track.error});
  }
  client.first_wrong_field = journal_.fields[std::get<std::size_t>(first_to_differ)].name;
}

void ProbedPredictions::follow_movement(std::uint32_t index, const Journal::CommandRecord& command, const Vec3& moved,
                                        bool is_clean) {
  Client& client = clients_[index];
  PredictionClues& clues = recorder_.measurements.clients[index].prediction_clues;
  const Journal::CommandRecord& previous = *client.last_applied;
  const Vec3 true_step = *command.true_position - *previous.true_position;
  Ring<TimedPosition>& steps = client.true_steps;
  while (!steps.empty() && steps.front().time_ns < command.predicted_ns - client.correction_time_ns) steps.pop_front();
  steps.push_back({command.predicted_ns, true_step});
  if (!is_clean) return;

  const Vec3 error = error_of(command);
  clues.large_errors += length(error) > kLargeErrorMetres ? 1 : 0;
  if (length(moved) > kClearErrorMetres)
    clues.worsening_corrections.count(length(error_of(previous) + moved) >
                                      length(error_of(previous)) + length(moved) / 2);
  if (length(true_step) < kMinStepMetres) return;
  clues.moving_commands += 1;
  const Vec3 predicted_step = *command.predicted_position - *previous.predicted_position - moved;
  if (dot(predicted_step, true_step) > 0.99 * length(predicted_step) * length(true_step))
    clues.step_ratio.add(length(predicted_step) / length(true_step));
  // The command that is replayed twice, or skipped, is one of about a round trip ago.
  for (std::size_t place = 0; place < steps.size(); ++place) {
    const Vec3& step = steps[place].position;
    const bool is_ahead = dot(error, step) > 0;
    if (distance(error, step * (is_ahead ? 1.0 : -1.0)) >= 0.3 * length(step)) continue;
    (is_ahead ? clues.ahead : clues.behind) += 1;
    break;
  }
}

std::optional<Cause> ProbedPredictions::cause_of(std::uint32_t index, const Reconciliation& correction) {
  Client& client = clients_[index];
  if (!client.last_applied) return std::nullopt;
  if (client.follows_lost || client.unsettled_until_ns) return Cause::kInput;
  const PredictionFault fault = recorder_.measurements.clients[index].prediction_clues.fault();
  if (fault != PredictionFault::kNone) return fault == PredictionFault::kDifferingCode ? Cause::kCode : Cause::kState;
  if (is_near_other_player(index, *client.last_applied->true_position) &&
      is_correction(length(error_of(*client.last_applied))))
    return Cause::kWorld;
  client.was_spoiled |= 3 * length(error_of(*client.last_applied)) < length(correction.moved);
  return client.was_spoiled ? Cause::kState : Cause::kWorld;
}

void ProbedPredictions::add_corrections(std::uint32_t index, std::span<const Reconciliation> reconciliations) {
  Client& client = clients_[index];
  for (const Reconciliation& reconciliation : reconciliations) {
    client.last_reconciled_ns = reconciliation.time_ns;
    if (!is_correction(length(reconciliation.moved))) continue;
    const std::optional<Cause> cause = cause_of(index, reconciliation);
    if (recorder_.scenario.measured.contains(reconciliation.time_ns))
      worst_moments_.corrected(index, reconciliation.time_ns, reconciliation.moved, cause, client.first_wrong_field);
  }
}

}  // namespace netplay
