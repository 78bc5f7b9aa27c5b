#include "harness/observer/hosted_events.h"

namespace netplay {

HostedEvents::HostedEvents(Recorder& recorder, const Protocol& protocol, const ThreadTeam& team, bool finds_causes,
                           Watcher* extra_watcher)
    : recorder_(recorder),
      scenario_(protocol.scenario),
      finds_causes_(finds_causes && scenario_.prediction.enabled),
      extra_watcher_(extra_watcher),
      cause_context_(recorder, team),
      frames_(recorder_, observer_.views(), protocol),
      presence_(recorder, team),
      unranked_(team),
      sessions_(scenario_.player_count()),
      effects_in_tick_(scenario_.player_count()) {
  for (ClientMeasurements& client : recorder.measurements.clients) client.were_causes_sought = finds_causes;
}

void HostedEvents::player_joined(std::uint32_t player, Nanos now_ns) {
  const Nanos from_ns = std::max(now_ns, scenario_.measured.from_ns);
  const SilenceMeter silence(from_ns);
  sessions_[player] = std::make_unique<Session>(Session{from_ns,
                                                        {silence, silence},
                                                        {recorder_, player},
                                                        {recorder_, player, from_ns},
                                                        {recorder_, player, cause_context_},
                                                        {recorder_, player}});
  observer_.join(player, now_ns);
  observer_.commands(player) = {recorder_, player};
  frames_.inputs().joined(player, now_ns);
  presence_.joined(player);
  messages_.joined(player);
}

void HostedEvents::player_left(std::uint32_t player, Nanos now_ns) {
  if (extra_watcher_ != nullptr) extra_watcher_->player_left(player, now_ns);
  Session& session = *sessions_[player];
  // A shot that is still in flight, and not overdue, is left out of the metrics.
  CommandMatcher& commands = observer_.commands(player);
  const Nanos overdue_before_ns = now_ns - scenario_.overdue_ns();
  commands.close_those_before(overdue_before_ns, overdue_before_ns);
  session.shots.close_those_before(commands.first_open_number());
  commands.close_those_before(kNever, overdue_before_ns);
  session.snapshots.finish(now_ns);
  place_points(player, kNever);
  if (now_ns > session.measured_from_ns)
    for (const Direction direction : kDirections) end_silence(player, direction, now_ns);
  recorder_.measurements.entities_in_view.merge(session.entities_in_view);
  observer_.leave(player, now_ns);
  sessions_[player].reset();
  presence_.left(player);
  messages_.left(player, now_ns);
}

void HostedEvents::queue_sampled(std::uint32_t player, std::size_t depth) {
  if (!recorder_.measuring) return;
  recorder_.metrics(player).histogram("queue_depth").add(static_cast<double>(depth));
  recorder_.metrics(player).ratio("ticks_starved").count(depth == 0);
  recorder_.timeline(player).queue_depth.merge({static_cast<double>(depth), 1});
}

[[gnu::flatten]] void HostedEvents::command_applied(Nanos now_ns, const AppliedCommand& command) {
  Session& session = *sessions_[command.player];
  if (finds_causes_) session.causes.command_applied(command);
  if (has_predicted_kinds_) {
    session.others.applied(command);
    effects_in_tick_[command.player] |= command.effects;
  }
  // The client cannot have predicted the effects of a command that the host substituted.
  if (command.number < 0 && recorder_.measuring && scenario_.prediction.enabled)
    recorder_.add_effects(command.player, 0, command.effects);
  if (extra_watcher_ != nullptr) extra_watcher_->command_applied(now_ns, command);
  if (command.number < 0) {
    recorder_.journal.add_incident(command.player, now_ns, IncidentType::kMadeUpCommand);
    return;
  }
  CommandMatcher& commands = observer_.commands(command.player);
  const std::optional<Nanos> sampled_ns = commands.predicted_at_ns(command.number);
  if (!sampled_ns) {
    ++recorder_.count(command.player, Count::kUnmeasured);
    return;
  }
  frames_.inputs().applied(command.player, *sampled_ns);
  observer_.waits(command.player).note_command(*sampled_ns, now_ns);
  const Kind& player = scenario_.schema.player();
  commands.apply({command.number, now_ns, player.position.of_values(command.state), command.effects,
                  std::span(command.state, player.layout.value_count)});
  commands.close_through(command.number);
}

[[gnu::flatten]] void HostedEvents::tick_finished(std::int64_t tick, const EntityTable& table) {
  if (extra_watcher_ != nullptr) extra_watcher_->tick_finished(tick, table);
  if (recorder_.journal.cuts_moments()) {
    const Nanos now_ns = first_time_outside(scenario_.host_hitches, scenario_.rates.time_of_tick(tick));
    for (std::uint32_t player = 0; player < sessions_.size(); ++player)
      if (sessions_[player]) place_points(player, now_ns);
  }
  frames_.tick_finished(tick, table);
  presence_.tick_finished(tick, table);
  for (std::uint32_t player = 0; player < sessions_.size(); ++player)
    if (sessions_[player]) sessions_[player]->shots.close_those_before(observer_.commands(player).first_open_number());
  if (!has_predicted_kinds_) return;
  for (const std::unique_ptr<Session>& session : sessions_)
    if (session)
      session->others.tick_finished(scenario_.rates.time_of_tick(tick), table, effects_in_tick_, cause_context_.faults);
  std::ranges::fill(effects_in_tick_, 0);
}

void HostedEvents::view_chosen(std::uint32_t player, const ViewUpdate& view, const EntityTable& table) {
  Session& session = *sessions_[player];
  if (finds_causes_) session.causes.snapshot_published(snapshot_number_, table.values(player));
  presence_.view_changed(player, view.changes);
  if (recorder_.measuring) session.entities_in_view.merge({as_number(view.entity_count), 1});
}

[[gnu::flatten]] void HostedEvents::command_predicted(std::uint32_t player, Nanos now_ns,
                                                      const PredictedCommand& command) {
  constexpr std::size_t kMaxUnshownCommands = std::size_t{1} << 16U;
  if (extra_watcher_ != nullptr) extra_watcher_->command_predicted(player, now_ns, command);
  Session& session = *sessions_[player];
  if (session.unshown_ns.size() == kMaxUnshownCommands) {
    session.unshown_ns.pop_front();
    ++session.first_unshown;
  }
  session.unshown_ns.push_back(now_ns);
  session.others.predicted(command);
  if (command.is_final) {
    frames_.record_owner_position(player, command.due_ns, command.predicted);
    return;
  }
  const std::optional<Vec3> predicted = scenario_.prediction.enabled ? std::optional(command.predicted) : std::nullopt;
  observer_.commands(player).predict(
      {command.number, now_ns, predicted, command.effects, predicted ? command.state : std::span<const double>()});
  if (command.target != nullptr) session.shots.hit_on_screen(command.number, *command.target);
}

void HostedEvents::snapshot_refused(std::uint32_t player, DecodeResult reason) {
  if (!recorder_.measuring) return;
  const Count error = reason == DecodeResult::kMissingBaseline ? Count::kMissingBaselines : Count::kMalformedSnapshots;
  ++recorder_.count(player, reason == DecodeResult::kLate ? Count::kSnapshotsLate : error);
}

void HostedEvents::reconciled(std::uint32_t player, Nanos now_ns, const Reconciliation& reconciliation) {
  if (extra_watcher_ != nullptr) extra_watcher_->reconciled(player, now_ns, reconciliation);
  const double size_m = length(reconciliation.outcome.moved);
  std::optional<Explanation> why;
  if (finds_causes_)
    why = sessions_[player]->causes.reconciled(now_ns, reconciliation, recorder_.measuring && is_correction(size_m));
  if (!recorder_.measuring) return;
  observer_.correct(player, size_m, reconciliation.outcome.mispredicted);
  recorder_.count(player, Count::kEffectsMuted) += reconciliation.outcome.effects_muted;
  for (const PredictedEntity& other : reconciliation.others)
    observer_.correct_other(player, scenario_.schema.kind_of_slot[other.slot], length(other.moved));
  if (!why) return;
  if (why->is_games_fault && why->cause == Cause::kState) ++recorder_.count(player, Count::kUnrewoundCorrections);
  unranked_.of(player).push_back({player, now_ns, reconciliation.outcome.moved, *why});
}

void HostedEvents::rank_corrections() {
  unranked_.for_each([&](std::vector<Correction>& corrections) {
    for (const Correction& each : corrections)
      worst_moments_.corrected(each.player, each.time_ns, each.moved, each.why.cause,
                               scenario_.schema.player().layout.fields[each.why.field].spec.name);
    corrections.clear();
  });
}

[[gnu::flatten]] void HostedEvents::frame_drawn(std::uint32_t player, Nanos now_ns, const Frame& frame) {
  if (extra_watcher_ != nullptr) extra_watcher_->frame_drawn(player, now_ns, frame);
  Session& session = *sessions_[player];
  for (; session.first_unshown <= frame.shown_command; ++session.first_unshown) {
    if (recorder_.measuring)
      recorder_.metrics(player).histogram("input_response").add(to_millis(now_ns - session.unshown_ns.front()));
    session.unshown_ns.pop_front();
  }
  presence_.frame_drawn(player, now_ns, frame);
  if (!recorder_.measuring) return;
  frames_.frame_drawn(player, now_ns, frame);
  if (!frame.has_own_player || !scenario_.prediction.enabled) return;
  recorder_.metrics(player).histogram("smoothing_offset").add(length(frame.smoothing_offset));
  if (!recorder_.journal.cuts_moments() || !worst_moments_.takes_point_at(player, now_ns)) return;
  session.unplaced_points.push_back({now_ns, {}, frame.predicted, frame.predicted + frame.smoothing_offset});
}

// A client may run ahead of the host, so a point waits here until its true position is known.
void HostedEvents::place_points(std::uint32_t player, Nanos before_ns) {
  for (Ring<PathPoint>& points = sessions_[player]->unplaced_points;
       !points.empty() && points.front().time_ns < before_ns; points.pop_front()) {
    points.front().on_host = frames_.truth().recent_position(player, points.front().time_ns);
    worst_moments_.add_point(player, points.front());
  }
}

}  // namespace netplay
