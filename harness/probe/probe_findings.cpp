// The checks that ProbeEvents makes after the last probe. Each may add a remark, which becomes a finding.

#include <numeric>

#include "harness/probe/probe_events.h"

namespace netplay {

// Clients of saved logs use their player ids if all are 32-bit numbers. Otherwise they are numbered in order of id.
void ProbeEvents::number_clients() {
  std::vector<std::pair<std::size_t, std::string>> names;
  bool are_all_numbers = true;
  for (std::size_t client = 0; !is_live_ && client < clients_.size(); ++client) {
    if (!clients_[client].has_printed()) continue;
    const std::string& name = *clients_[client].player;
    const std::uint32_t id = measurements_.clients[client].id = parse_integer<std::uint32_t>(name).value_or(0);
    are_all_numbers &= std::to_string(id) == name;
    names.emplace_back(name.size(), name);
  }
  std::ranges::sort(names);
  for (std::size_t client = 0; client < clients_.size(); ++client) {
    const std::optional<std::string>& name = clients_[client].player;
    ClientMeasurements& measured = measurements_.clients[client];
    if (!are_all_numbers)
      measured.id =
          static_cast<std::uint32_t>(std::ranges::lower_bound(names, std::pair(name->size(), *name)) - names.begin());
    if (name != std::to_string(measured.id)) measured.player = name;
  }
}

std::string ProbeEvents::name_of_client(std::uint32_t client) const {
  if (!is_live_ && !clients_[client].has_printed()) return "";
  const ClientMeasurements& measured = measurements_.clients[client];
  if (measured.is_host) return fmt::format("the server's own player {}", quote(*clients_[client].player));
  return fmt::format("{} {}{}", recorder_.scenario.has(kPeerToPeer) ? "peer" : "client", measured.id,
                     measured.player ? " (player " + quote(*measured.player) + ")" : "");
}

void ProbeEvents::report_missing_clients() {
  for (const auto& [name, player] : players_) {
    if (!has_clients_ || player.has_printed || !player.applied) continue;
    measurements_.report(
        "missing_client", "prediction_error",
        fmt::format("The server applies commands of player {} from {:.1f} s to {:.1f} s, but no client prints a "
                    "probe of that player. Either a client's log is missing, or the two sides give it different ids",
                    quote(name), to_seconds(player.applied->from_ns - measured_.from_ns),
                    to_seconds(player.applied->until_ns - measured_.from_ns)));
    const std::uint32_t id = parse_integer<std::uint32_t>(name).value_or(0);
    if (!is_live_ && std::to_string(id) == name) measurements_.findings.back().client = id;
    return;
  }
}

void ProbeEvents::report_clients_that_left(Nanos end_ns, bool is_length_given) {
  const Window due{measured_.from_ns, end_ns};
  std::vector<std::uint32_t> leavers;
  bool has_player_in_second_half = false;
  for (std::uint32_t client = 0; client < clients_.size(); ++client) {
    if (name_of_client(client).empty()) continue;
    has_player_in_second_half |= evidence_.present_ns(client, {std::midpoint(due.from_ns, end_ns), end_ns}) > 0;
    // A game may say that everyone leaves as it shuts down.
    if (clients_[client].left_ns.value_or(end_ns) < end_ns - EvidenceCheck::kMaxGapLimit &&
        evidence_.present_ns(client, due) < end_ns - due.from_ns - EvidenceCheck::kMaxGapLimit)
      leavers.push_back(client);
  }
  if (leavers.empty()) return;
  const auto left_ns = [&](std::uint32_t client) { return clients_[client].left_ns.value_or(end_ns) - due.from_ns; };
  const std::uint32_t first = std::ranges::min(leavers, {}, left_ns);
  const std::string who =
      fmt::format("According to a `leave` probe, {} left {}{}", name_of_client(first),
                  left_ns(first) < 0 ? "in the warm-up" : fmt::format("at {:.1f} s", to_seconds(left_ns(first))),
                  leavers.size() > 1 ? fmt::format(", and {} more left later", leavers.size() - 1) : "");
  if (has_player_in_second_half || !is_length_given)
    measurements_.report("client_left", "view_lag",
                         who + ". The figures cover only the time for which each client was present", first);
  else
    measurements_.report(
        "all_clients_left", "view_lag",
        fmt::format("{}. Nobody played in the second half of the {:.1f} s. If the match is meant to end so soon, "
                    "shorten the duration",
                    who, to_seconds(end_ns - due.from_ns)));
}

void ProbeEvents::report_if_no_player_moved(Nanos end_ns) {
  const Scenario& scenario = recorder_.scenario;
  const Nanos from_ns = scenario.movement_due_from_ns(end_ns);
  if (last_moved_ns_ >= from_ns || last_applied_ns_ < from_ns + EvidenceCheck::kMaxGapLimit ||
      !scenario.should_players_move())
    return;
  measurements_.report(
      "no_player_moved", "prediction_error",
      fmt::format("The server's `apply` probes show that no player moved from {:.1f} s to {:.1f} s, so that time did "
                  "not test prediction. Check that the clients send inputs, and that the game has not frozen",
                  to_seconds(std::max(last_moved_ns_, measured_.from_ns) - measured_.from_ns),
                  to_seconds(end_ns - measured_.from_ns)));
}

void ProbeEvents::report_mismatches() {
  for (std::uint32_t client = 0; client < clients_.size(); ++client) {
    const std::string name = name_of_client(client);
    if (name.empty()) continue;
    const CommandMatcher::Mismatches& commands = observer_.commands(client).mismatches();
    // Each command has two probes.
    const std::uint64_t command_count =
        (clients_[client].count_of(ProbeType::kPredict) + clients_[client].count_of(ProbeType::kApply)) / 2;
    if (is_common_mismatch(commands.repeats, command_count)) {
      measurements_.report(
          "repeated_probes", "prediction_error",
          fmt::format("{} `predict` or `apply` probes of {} repeat a command's number within a second, and are left "
                      "out. Print none in a replay, and give each command and each client a number of its own",
                      commands.repeats, name),
          client);
    }
    const bool should_predict = measurements_.clients[client].is_host
                                    ? clients_[client].count_of(ProbeType::kPredict) > 0
                                    : measurements_.has_probes(ProbeType::kPredict);
    if (should_predict && is_common_mismatch(commands.never_predicted, command_count) &&
        !evidence_.has_gap(client, {Gap::kClientProbes, Gap::kPredictions})) {
      measurements_.report(
          "unmatched_probes", "prediction_error",
          fmt::format("{} `apply` probes of {} match no `predict` probe, and are left out. Either its log was cut "
                      "short, or the two sides do not print the same player and command by one clock",
                      commands.never_predicted, name),
          client);
    }
    const ProbedViews::ClientDraws& draws = views_.draws_of(client);
    if (measurements_.has_probes(ProbeType::kState) && is_common_mismatch(draws.without_state, draws.all) &&
        !measurements_.has_finding("silent_server") && !measurements_.has_finding("ghost_entity")) {
      measurements_.report(
          2 * draws.without_state > draws.all ? FindingKind("unmatched_probes") : FindingKind("unmatched_draws"),
          "remote_error",
          fmt::format("{} of the {} `draw` probes of {} match no `state` probe at the time shown, and are left out. "
                      "Either their entities are gone, or the two sides do not print the same entity by one clock",
                      draws.without_state, draws.all, name),
          client);
    }
  }
}

void ProbeEvents::report_clock_faults() {
  constexpr double kMaxLeadMillis = 1000;
  const std::uint64_t predictions = measurements_.probes[static_cast<std::size_t>(ProbeType::kPredict)];
  if (predictions >= 100 && 10 * predictions_at_same_time_ > 9 * predictions) {
    throw InputError(
        "t is too coarse: over 90% of `predict` lines have the time of the one before; print at least 3 decimals, "
        "from a 64-bit number");
  }
  bool do_clocks_differ = false;
  for (std::uint32_t client = 0; client < clients_.size(); ++client) {
    const std::uint64_t early = observer_.commands(client).mismatches().applied_early;
    const Histogram& lag_ms = recorder_.metrics(client).histogram("view_lag");
    if (early > 0 || (lag_ms.count() > 0 && lag_ms.percentile(0.5) < -kMaxLeadMillis)) {
      do_clocks_differ = true;
      measurements_.report(
          "clocks_differ", "input_delay",
          fmt::format("The programs share no clock: {} {}. So input_delay and view_lag are left out. Print Unix "
                      "time as t",
                      name_of_client(client),
                      early > 0 ? fmt::format("had {} commands applied before it predicted them", early)
                                : "draws over a second ahead of the server"),
          client);
    }
    if (const std::optional<Nanos> lag_ns = views_.draws_of(client).unlikely_lag_ns) {
      measurements_.report(
          "shown_on_another_clock", "view_lag",
          fmt::format("In the `draw` probes of {}, `shown` is {:.0f} s {} `t`, so it is on another clock. It is "
                      "ignored, and the lag is found from the path instead. Print the server's `t` as `shown`",
                      name_of_client(client), std::abs(to_seconds(*lag_ns)), *lag_ns > 0 ? "behind" : "ahead of"),
          client);
    }
  }
  for (std::uint32_t client = 0; do_clocks_differ && client < clients_.size(); ++client)
    for (const Metric metric : std::to_array<Metric>({"input_delay", "view_lag"}))
      recorder_.metrics(client).histogram(metric) = {};
}

void ProbeEvents::report_if_not_in_metres() {
  // 100 m/s is 360 km/h. A walking player whose positions are in centimetres moves at about 150.
  constexpr double kFastestLikelySpeed = 100;
  const bool has_players = player_speeds_.count() > 0;
  const Histogram& speeds = has_players ? player_speeds_ : views_.speeds();
  if (speeds.count() == 0 || speeds.percentile(0.5) <= kFastestLikelySpeed) return;
  measurements_.report(
      "positions_not_in_metres", "prediction_error",
      fmt::format("{} move at {:.0f} units a second at the median, so the positions look like centimetres or pixels. "
                  "netplay reads them as metres, which makes every distance too large. Divide centimetres by 100",
                  has_players ? "Players" : "Entities", speeds.percentile(0.5)));
}

}  // namespace netplay
