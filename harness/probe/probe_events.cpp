#include "harness/probe/probe_events.h"

#include <numeric>

#include "harness/scenario/settings.h"
#include "harness/world/host_world.h"

namespace netplay {

ProbeEvents::ProbeEvents(Recorder& recorder, std::deque<ProbeLog>& logs)
    : logs_(logs),
      idle_(logs.size()),
      recorder_(recorder),
      measurements_(recorder.measurements),
      measured_(recorder.scenario.measured),
      is_live_(recorder.scenario.is_live()),
      observer_(recorder),
      evidence_(recorder.scenario),
      views_(recorder, observer_.views(), evidence_),
      clients_(measurements_.clients.size()) {
  std::iota(idle_.begin(), idle_.end(), 0);
  for (std::uint32_t client = 0; client < clients_.size(); ++client)
    if (recorder.scenario.players[client].is_present_at_start) observer_.waits(client).set_first_start(-kNever);
}

std::optional<std::size_t> ProbeEvents::take_ready_probes(const std::function<bool(std::size_t log)>& is_awaited,
                                                          Nanos overdue_before_ns) {
  std::optional<std::size_t> awaited;
  const auto queue_up = [&](std::size_t index) {
    ProbeLog& log = logs_[index];
    if (log.has_probe()) {
      next_probes_.emplace(log.next_probe().time_ns, index);
    } else if (!log.has_ended()) {
      idle_.push_back(index);
      if (!awaited && is_awaited(index)) awaited = index;
    }
  };
  for (const std::size_t index : std::exchange(idle_, {})) queue_up(index);
  while (!next_probes_.empty() && (!awaited || next_probes_.top().first < overdue_before_ns)) {
    const std::size_t index = next_probes_.top().second;
    next_probes_.pop();
    ProbeLog& log = logs_[index];
    try {
      take(log.next_probe(), log);
    } catch (const InputError& error) {
      throw InputError("{}: line {}: {}", log.name(), log.next_probe().line_number, error.what());
    }
    log.pop_probe();
    queue_up(index);
  }
  return awaited;
}

void ProbeEvents::skip(const Probe& probe) {
  if ((probe.type != ProbeType::kApply && probe.type != ProbeType::kTick) || players_.size() >= kMaxPlayers) return;
  std::optional<Nanos>& first_ns = players_[probe.player].first_skipped_ns;
  if (!first_ns) first_ns = probe.time_ns;
}

void ProbeEvents::take(Probe& probe, const ProbeLog& log) {
  using enum ProbeType;
  if (!origin_ns_) {
    // In a log that netplay wrote, t is below zero in the warm-up.
    has_own_warmup_ = probe.time_ns < std::min<Nanos>(0, kSecond - measured_.from_ns);
    origin_ns_ = has_own_warmup_ ? -measured_.from_ns : probe.time_ns;
  }
  probe.time_ns -= *origin_ns_;
  if (probe.shown_ns) *probe.shown_ns -= *origin_ns_;
  move_to(probe.time_ns);
  if (recorder_.measuring) ++measurements_.probes[static_cast<std::size_t>(probe.type)];
  if (probe.type == kMessage || probe.type == kMetric) {
    take_count(probe);
    return;
  }
  if (probe.type == kState || probe.type == kApply) evidence_.on_server_probe(probe.time_ns);
  if (probe.type == kState) views_.take_state(probe);
  const Player* player = probe.type == kState ? nullptr : player_of(probe, log);
  if (player == nullptr || !player->client) return;
  const std::uint32_t client = *player->client;
  if (recorder_.measuring) ++clients_[client].probes[static_cast<std::size_t>(probe.type)];
  if (probe.is_from_client()) {
    clients_[client].log = &log;
    hear_from(client, probe.time_ns);
  } else if (probe.type == kApply) {
    views_.take_apply(client, probe);
    follow_movement(clients_[client], probe);
  }
  if (probe.type == kPredict || probe.type == kApply) {
    take_predict_or_apply(client, probe);
  } else if (probe.type == kLeave) {
    take_leave(client, probe, log);
  } else if (probe.type == kTick) {
    take_tick(client, probe);
  } else if (probe.type == kRollback) {
    ticks_.take_rollback(client, probe);
  } else if (probe.type == kDraw) {
    evidence_.require(Gap::kDraws);
    evidence_.on_stream_event(client, Gap::kDraws, probe.time_ns);
    if (recorder_.measuring) views_.take_draw(client, probe);
  } else {
    const double moved_m = distance(probe.before, probe.position);
    // A game may print only the reconciliations that move the player. Long gaps between those are normal.
    if (!is_correction(moved_m)) evidence_.require(Gap::kReconciliations);
    evidence_.on_stream_event(client, Gap::kReconciliations, probe.time_ns);
    if (is_live_ && recorder_.measuring)
      clients_[client].reconciled_seconds.insert((probe.time_ns - measured_.from_ns) / kSecond);
    observer_.correct(client, moved_m);
    predictions_.take_reconciliation(client, probe.time_ns, probe.position - probe.before);
  }
}

void ProbeEvents::move_to(Nanos time_ns) {
  now_ns_ = std::max(now_ns_, time_ns);
  // A saved log may have probes slightly older than its first one. They count as time 0.
  recorder_.measuring = measured_.contains(is_live_ || has_own_warmup_ ? time_ns : std::max<Nanos>(time_ns, 0));
  if (now_ns_ >= caught_up_ns_ + kSecond / 4) catch_up(now_ns_);
  if (!recorder_.measuring) return;
  const Nanos measured_now_ns = std::min(now_ns_, measured_.until_ns - 1);
  if (!is_live_) measurements_.lengthen_timelines(measured_now_ns - measured_.from_ns);
  recorder_.move_timeline_to(measured_now_ns);
}

void ProbeEvents::catch_up(Nanos time_ns) {
  caught_up_ns_ = time_ns;
  views_.catch_up(time_ns);
  // The commands of the last second may still be on their way when the probes end.
  predictions_.catch_up(time_ns, std::min(now_ns_, measured_.until_ns) - kSecond);
  recorder_.journal.advance_to(time_ns);
  for (std::uint32_t index = 0; index < clients_.size(); ++index) {
    // A command does not count as lost if it could still be in flight when its player left or the run ended.
    const Client& client = clients_[index];
    const Nanos overdue_ns = std::max(recorder_.scenario.overdue_ns(), client.longest_delay_ns);
    observer_.commands(index).close_those_before(time_ns - constant_ns("command_timeout"),
                                                 client.last_predicted.time_ns - overdue_ns);
    if (views_.is_alone(index)) evidence_.on_stream_event(index, Gap::kDraws, std::min(time_ns, now_ns_));
  }
}

// In a live run a player belongs to the client that prints it, whatever its id is.
ProbeEvents::Player* ProbeEvents::player_of(const Probe& probe, const ProbeLog& log) {
  auto known = players_.find(probe.player);
  if (known == players_.end()) {
    if (probe.type == ProbeType::kLeave && log.client())
      known = players_.emplace(probe.player, Player{log.client()}).first;
    else if (probe.type == ProbeType::kLeave || probe.time_ns >= measured_.until_ns)
      return nullptr;
    else
      known = players_.try_emplace(probe.player).first;
    if (players_.size() > kMaxPlayers) throw InputError("over the limit of {} players", kMaxPlayers);
    if (!is_live_) {
      known->second.client = observer_.add_client();
      clients_.emplace_back().player = probe.player;
      recorder_.journal.name_client(*known->second.client, probe.player);
    }
  }
  Player& player = known->second;
  if (probe.type == ProbeType::kApply && recorder_.measuring)
    player.applied = {player.applied.value_or(Window{probe.time_ns}).from_ns, probe.time_ns};
  if (probe.type != ProbeType::kLeave) refuse_player_in_two_logs(player, probe, log);
  if (!probe.is_from_client()) return &player;
  player.has_printed = true;
  if (is_live_) assign_to_program(player, probe, log);
  return &player;
}

void ProbeEvents::assign_to_program(Player& player, const Probe& probe, const ProbeLog& log) {
  if (player.client) {
    const bool is_host = measurements_.clients[*player.client].is_host;
    if (log.client() ? log.client() == player.client : is_host) return;
    if (is_host || !log.client())
      throw InputError(
          "the server and client {} both print client probes of player {}; give the server's own player another id",
          log.client().value_or(*player.client), quote(probe.player));
    throw InputError(
        "client {} is player {} too; pass each client its own {{player}}. An id from your networking library may not "
        "do, since it can be reset or reused after a disconnect",
        *player.client, quote(probe.player));
  }
  if (!log.client()) {
    observer_.add_client();
    measurements_.clients.back().is_host = true;
    clients_.emplace_back();
    evidence_.expect(static_cast<std::uint32_t>(clients_.size() - 1), std::min(probe.time_ns, measured_.from_ns));
  }
  const std::uint32_t client =
      *(player.client = log.client().value_or(static_cast<std::uint32_t>(clients_.size() - 1)));
  if (!clients_[client].player) clients_[client].player = probe.player;
  if (player.first_skipped_ns) {
    const Nanos first_ns = *player.first_skipped_ns - *origin_ns_;
    observer_.waits(client).note_command(first_ns, first_ns);
  }
}

const Window* ProbeEvents::planned_stay(std::uint32_t client, Nanos time_ns) const {
  const Scenario& scenario = recorder_.scenario;
  return is_live_ && client < scenario.player_count() ? window_at(scenario.players[client].stays, time_ns) : nullptr;
}

// A player may move to a new log when its client restarts. If two logs alternate, two programs use the same id.
void ProbeEvents::refuse_player_in_two_logs(Player& player, const Probe& probe, const ProbeLog& log) const {
  RecentLogs& recent_logs = player.recent_logs[static_cast<std::size_t>(probe.type)];
  if (recent_logs.last == &log || is_live_) return;
  if (recent_logs.before == &log) {
    throw InputError(
        "{} has `{}` probes of player {} at the same time; give each client a player id of its own, "
        "and each log only once",
        recent_logs.last->name(), name_of(probe.type), quote(probe.player));
  }
  recent_logs = {&log, recent_logs.last};
}

void ProbeEvents::hear_from(std::uint32_t client, Nanos now_ns) {
  if (!std::exchange(has_clients_, true) && is_live_)
    for (std::uint32_t each = 0; each < recorder_.scenario.player_count(); ++each)
      evidence_.expect(each, std::min(now_ns, measured_.from_ns));
  evidence_.on_client_probe(client, now_ns);
  Client& heard = clients_[client];
  if (!heard.first_probe_ns) heard.first_probe_ns = now_ns;
  if (const Window* stay = planned_stay(client, now_ns); stay != nullptr && std::exchange(heard.stay, stay) != stay) {
    end_presence(client);
    ticks_.restart(client);
  }
  if (!recorder_.measuring) return;
  std::optional<Nanos>& last_ns = heard.last_present_ns;
  if (!last_ns) observer_.join(client, *(last_ns = now_ns));
  // A live run counts this time with the packets.
  if (now_ns > *last_ns && !is_live_) recorder_.timeline(client).client_seconds += to_seconds(now_ns - *last_ns);
  last_ns = std::max(*last_ns, now_ns);
}

void ProbeEvents::take_leave(std::uint32_t client, const Probe& probe, const ProbeLog& log) {
  Client& leaver = clients_[client];
  // The scenario has ended this client, and a new one that it starts is not covered by this probe.
  if (leaver.stay != nullptr && probe.time_ns >= leaver.stay->until_ns) return;
  // A `leave` from the server after a long silence is a timeout, and must not excuse that silence.
  const bool is_from_server = !log.client() && &log != leaver.log;
  const Nanos silence_ns = probe.time_ns - evidence_.last_heard_ns(client).value_or(probe.time_ns);
  if (is_from_server && silence_ns > EvidenceCheck::kMinGapLimit) return;
  if (!leaver.left_ns) leaver.left_ns = probe.time_ns;
  evidence_.leave(client, probe.time_ns);
  end_presence(client);
}

void ProbeEvents::end_presence(std::uint32_t client) {
  if (const std::optional<Nanos> last_ns = std::exchange(clients_[client].last_present_ns, {}))
    observer_.leave(client, *last_ns);
}

void ProbeEvents::take_predict_or_apply(std::uint32_t client, const Probe& probe) {
  const bool is_prediction = probe.type == ProbeType::kPredict;
  if (is_prediction && probe.time_ns >= measured_.until_ns) return;
  Client& maker = clients_[client];
  CommandMatcher& commands = observer_.commands(client);
  const CommandEvent command{probe.number, probe.time_ns, probe.position, 0, predictions_.state_of(probe)};
  const CommandMatcher::Outcome outcome = is_prediction ? commands.predict(command) : commands.apply(command);
  if (!is_prediction) evidence_.expect(client, probe.time_ns);
  if (is_prediction && !outcome.is_repeat) {
    predictions_.take_prediction(client, command);
    evidence_.require(Gap::kPredictions);
    evidence_.on_stream_event(client, Gap::kPredictions, probe.time_ns);
    const TimedPosition before = std::exchange(maker.last_predicted, {probe.time_ns, probe.position});
    if (recorder_.measuring && before.time_ns == probe.time_ns) ++predictions_at_same_time_;
    if (recorder_.measuring) add_speed(player_speeds_, before, maker.last_predicted);
  }
  if (outcome.delay_ns) {
    has_paired_commands_ = true;
    const Nanos applied_ns = probe.time_ns + (is_prediction ? *outcome.delay_ns : 0);
    observer_.waits(client).note_command(applied_ns - *outcome.delay_ns, applied_ns);
    predictions_.take_application(client, applied_ns - *outcome.delay_ns, applied_ns);
    evidence_.on_stream_event(client, Gap::kApplications, probe.time_ns);
    maker.longest_delay_ns = std::max(maker.longest_delay_ns, *outcome.delay_ns);
  }
}

// These show nothing about whether a client plays, since a thread of its own may print them.
void ProbeEvents::take_count(const Probe& probe) {
  constexpr std::size_t kMaxNames = 256;
  if (!is_live_ && !probe.player.empty() && counted_players_.size() < kMaxPlayers)
    counted_players_.insert(probe.player);
  if (probe.type == ProbeType::kMessage) {
    measurements_.probed_messages.slot(probe.name)
        .add(probe.direction, probe.time_ns, probe.amount, recorder_.measuring);
    if (const auto player = players_.find(probe.player); player != players_.end() && player->second.client)
      recorder_.journal.add_message(*player->second.client, probe.direction, probe.time_ns, probe.name);
  } else {
    const bool is_new = measurements_.probed_metrics.find(probe.name) == nullptr;
    ProbedMetric& metric = measurements_.probed_metrics.slot(probe.name);
    if (is_new) metric.unit = probe.unit;
    if (probe.unit != metric.unit)
      throw InputError("the metric {} has the unit {}, and had {} before", quote(probe.name), quote(probe.unit),
                       quote(metric.unit));
    if (recorder_.measuring) metric.samples.add(probe.amount);
  }
  if (std::max(measurements_.probed_messages.size(), measurements_.probed_metrics.size()) > kMaxNames)
    throw InputError("over the limit of {} different names in `{}` probes", kMaxNames, name_of(probe.type));
}

// When the peers are stopped, each sees the others leave at another tick, which may change its checksums.
void ProbeEvents::take_tick(std::uint32_t client, const Probe& probe) {
  if (probe.time_ns >= measured_.until_ns || !ticks_.take_tick(client, probe)) return;
  evidence_.require(Gap::kTicks);
  evidence_.on_stream_event(client, Gap::kTicks, probe.time_ns);
  observer_.waits(client).note_command(probe.time_ns, probe.time_ns);
}

void ProbeEvents::finish_ticks(Nanos end_ns) {
  std::vector<double> played_seconds;
  for (std::uint32_t client = 0; client < clients_.size(); ++client) {
    const Nanos first_ns = is_live_ ? 0 : clients_[client].first_probe_ns.value_or(end_ns);
    played_seconds.push_back(to_seconds(evidence_.present_ns(client, overlap_of(measured_, {first_ns, end_ns}))));
  }
  ticks_.finish(played_seconds, [&](std::uint32_t client) { return name_of_client(client); });
}

void ProbeEvents::waive_what_the_host_lacks() {
  using enum ProbeType;
  for (std::uint32_t client = 0; client < clients_.size(); ++client) {
    if (!measurements_.clients[client].is_host) continue;
    for (const auto& [type, stream] : {std::pair{kPredict, Gap::kPredictions},
                                       {kPredict, Gap::kApplications},
                                       {kApply, Gap::kApplications},
                                       {kCorrect, Gap::kReconciliations},
                                       {kDraw, Gap::kDraws},
                                       {kTick, Gap::kTicks}})
      if (clients_[client].count_of(type) == 0) evidence_.waive(client, stream);
    if (clients_[client].count_of(kApply) == 0) recorder_.metrics(client).ratio("inputs_lost") = {};
  }
}

void ProbeEvents::follow_movement(Client& client, const Probe& applied) {
  if (!recorder_.measuring) return;
  last_applied_ns_ = applied.time_ns;
  if (!client.last_position) client.last_position = applied.position;
  if (distance(*client.last_position, applied.position) < kMinTravelMetres) return;
  client.last_position = applied.position;
  last_moved_ns_ = applied.time_ns;
}

Nanos ProbeEvents::finish() {
  const Nanos end_ns = is_live_ ? measured_.until_ns : std::min(now_ns_, measured_.until_ns);
  catch_up(now_ns_ + constant_ns("command_timeout") + kSecond);
  recorder_.journal.advance_to(kNever);
  const auto is_applied = [](const auto& named) { return named.second.applied.has_value(); };
  if (measurements_.has_probes(ProbeType::kPredict) && std::ranges::any_of(players_, is_applied))
    evidence_.require(Gap::kApplications);
  // If the user gave a duration, the probes must cover all of it, even if the logs end sooner.
  const bool is_length_given = is_live_ || measured_.until_ns - measured_.from_ns != kWholeLogs;
  const Nanos due_until_ns = is_length_given ? measured_.until_ns : end_ns;
  waive_what_the_host_lacks();
  evidence_.close(due_until_ns);
  const auto has_delays = [](const ClientMeasurements& each) {
    return each.metrics.histogram("input_delay").count() > 0;
  };
  const bool has_pairs = std::ranges::any_of(measurements_.clients, has_delays);
  for (std::uint32_t client = 0; client < clients_.size(); ++client) {
    end_presence(client);
    views_.complete_kinds(client);
    // Without the server's log, nothing is known to be lost.
    if (!has_pairs) recorder_.metrics(client).ratio("inputs_lost") = {};
  }
  observer_.finish();

  number_clients();
  finish_ticks(due_until_ns);
  report_missing_clients();
  for (Finding& gap : evidence_.findings(measurements_, [&](std::uint32_t client) { return name_of_client(client); }))
    measurements_.findings.push_back(std::move(gap));
  report_clients_that_left(due_until_ns, is_length_given);
  report_if_no_player_moved(due_until_ns);
  report_mismatches();
  report_clock_faults();
  report_if_not_in_metres();
  std::vector<std::string> damages;
  for (const ProbeLog& log : logs_)
    if (std::string text = log.damage_text(); !text.empty()) damages.push_back(std::move(text));
  if (!damages.empty()) measurements_.report("damaged_probes", "inputs_lost", join(damages, ". "));

  for (WorstMoment& worst : measurements_.worst_moments)
    worst.client = worst.detail->client = measurements_.clients[worst.client].id;
  if (LongestWait& wait = measurements_.longest_wait; wait.length_ns > 0)
    wait.client = measurements_.clients[wait.client].id;
  for (std::size_t client = clients_.size(); !is_live_ && client-- > 0;)
    if (!clients_[client].has_printed())
      measurements_.clients.erase(measurements_.clients.begin() + std::ptrdiff_t(client));
  std::ranges::sort(measurements_.clients, {}, &ClientMeasurements::id);
  // Logs that have only `message` and `metric` probes show nothing else about their players.
  while (!is_live_ && !has_clients_ && measurements_.clients.size() < std::max<std::size_t>(counted_players_.size(), 1))
    measurements_.add_client();
  return end_ns - measured_.from_ns;
}

}  // namespace netplay
