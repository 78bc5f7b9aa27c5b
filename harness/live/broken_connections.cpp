// LiveTraffic's checks for a connection that is broken although some packets still cross it, or although its client
// has printed a `leave` probe.

#include "harness/live/live_traffic.h"

namespace netplay {

void LiveTraffic::Dialogue::add(Direction direction, Nanos now_ns) {
  Window& run = unanswered.back();
  if (direction == Direction::kUp) {
    run = {std::min(run.from_ns, now_ns), now_ns};
    return;
  }
  has_replies = true;
  last_reply_ns = now_ns;
  answers += run.from_ns != kNever ? 1 : 0;
  if (length_of(run) > EvidenceCheck::kMinGapLimit)
    unanswered.push_back({kNever, kNever});
  else
    run = {kNever, kNever};
}

void LiveTraffic::report_dead_protocols(ProbeEvents& probes) const {
  // A login takes fewer questions and answers than this.
  constexpr std::uint64_t kMinTcpAnswers = 20;
  const Scenario& scenario = recorder_.scenario;
  if (!scenario.has(kHasConnections) || scenario.transport.kind->is_tcp()) return;
  const bool is_state_sent_by_tcp = probes.shows_states_arriving() &&
                                    std::ranges::none_of(exchanges_, [](auto& each) { return each.udp.has_replies; });
  for (std::uint32_t client = 0; client < exchanges_.size(); ++client) {
    const auto& [is_used, udp, tcp] = exchanges_[client];
    const MetricSet& metrics = recorder_.metrics(client);
    for (const Window& run : is_state_sent_by_tcp ? Windows() : udp.unanswered)
      probes.evidence().add_gap(client, Gap::kPacketsDown, run, "the server's UDP port");
    Windows tcp_gaps = tcp.answers >= kMinTcpAnswers ? tcp.unanswered : Windows();
    if (!tcp.has_replies && metrics.ratio("connections_opened").amount > 0) tcp_gaps.push_back(scenario.measured);
    if (tcp.answers >= kMinTcpAnswers &&
        metrics.ratio("connections_reset").amount == metrics.ratio("connections_opened").amount)
      tcp_gaps.push_back({tcp.last_reply_ns, kNever});
    for (const Window& gap : tcp_gaps)
      probes.evidence().add_gap(client, Gap::kPacketsDown, gap, "the server's TCP port");
  }
}

// A server may answer each packet where it came from, and still send its snapshots to the old address, or send none.
void LiveTraffic::report_data_missing_after_rebinds(std::uint32_t client, EvidenceCheck& evidence) {
  constexpr std::size_t kSecondsBefore = 5;
  constexpr double kServedFraction = 0.6;
  const Scenario& scenario = recorder_.scenario;
  if (!scenario.has(kHasHost)) return;
  const auto bytes_in = [&](std::size_t second) {
    const std::uint64_t before = second == 0 ? 0 : seconds_[second - 1].old_address_bytes[client];
    return seconds_[second].players[client].down.payload_bytes -
           as_number(seconds_[second].old_address_bytes[client] - before);
  };
  for (const Nanos rebind_ns : scenario.players[client].link.down->rebinds_ns) {
    if (!scenario.measured.contains(rebind_ns - kSecond)) continue;
    const auto of_rebind = static_cast<std::size_t>((rebind_ns - scenario.measured.from_ns) / kSecond);
    if (of_rebind >= seconds_.size()) continue;
    double fewest_bytes = HUGE_VAL;
    for (std::size_t second = of_rebind - std::min(of_rebind, kSecondsBefore); second < of_rebind; ++second)
      fewest_bytes = std::min(fewest_bytes, bytes_in(second));
    std::optional<Window> last_starved;
    for (std::size_t second = of_rebind; second < seconds_.size(); ++second) {
      const Window window = seconds_[second].window;
      if (window.from_ns < rebind_ns) continue;
      if (bytes_in(second) >= kServedFraction * fewest_bytes * to_seconds(length_of(window)) ||
          evidence.present_ns(client, window) < length_of(window))
        break;
      last_starved = window;
    }
    if (!last_starved) continue;
    evidence.add_gap(client, Gap::kDataToNewAddress, {rebind_ns, last_starved->until_ns});
    players_[client].waits.lengthen_recovery(rebind_ns, *last_starved, last_starved == seconds_.back().window);
  }
}

bool LiveTraffic::has_given_up(std::uint32_t player, Nanos left_ns, const ProbeEvents& probes) const {
  const Scenario& scenario = recorder_.scenario;
  // A game may print `leave` when netplay ends it.
  if (left_ns >= scenario.measured.until_ns - kSecond / 10 ||
      window_at(scenario.players[player].stays, left_ns + kSecond / 10) == nullptr)
    return false;
  const auto is_interrupted = [&](Nanos time_ns) {
    return players_[player].waits.is_interrupted(time_ns, probes.has_commands()) ||
           window_at(scenario.host_hitches, time_ns) != nullptr;
  };
  const auto leads_to_leave = [&](const Silence& silence) {
    const Connection& ends = network_.connections()[silence.connection];
    return !ends.peer && ends.receiver(silence.direction) == player && has_server_sent_ &&
           silence.window.contains(left_ns - kSecond) && silence.window.until_ns >= left_ns - kSecond / 10;
  };
  const Nanos rebound_ns = players_[player].last_misdirected_ns - EvidenceCheck::kMinPause;
  const LinkPlan& down = *scenario.players[player].link.down;
  const bool is_still_misdirected = players_[player].last_misdirected_ns >= left_ns - EvidenceCheck::kMinPause &&
                                    down.rebinds_until(rebound_ns) == down.rebinds_until(left_ns);
  return (is_interrupted(left_ns) && is_interrupted(left_ns - EvidenceCheck::kMinPause)) ||
         std::ranges::any_of(long_silences_, leads_to_leave) || is_still_misdirected;
}

void LiveTraffic::finish_waits(std::uint32_t player, ProbeEvents& probes) {
  const Scenario& scenario = recorder_.scenario;
  const EvidenceCheck& evidence = probes.evidence();
  WaitTimer& waits = players_[player].waits;
  waits.take_commands_of(probes.waits_of(player));
  const Nanos left_ns = evidence.left_for_good_ns(player);
  const bool gave_up = has_given_up(player, left_ns, probes);
  if (!gave_up) waits.leave_at(left_ns);
  recorder_.metrics(player).set_waits(
      waits.times(scenario.measured.until_ns, probes.has_commands(),
                  [&](Nanos time_ns) { return gave_up || !evidence.has_left_by_probe(player, time_ns); }));
  if (!gave_up) return;
  const FindingKind kind("client_gave_up");
  const std::string event = scenario.describe_event(player, left_ns, 10 * kSecond);
  recorder_.measurements.report(
      kind, "recovery_time.max",
      fmt::format("A `leave` probe says that {} left at {:.1f} s, {}. It was not being served, so it probably timed "
                  "out, and it never returned. {}",
                  probes.name_of_client(player), to_seconds(left_ns - scenario.measured.from_ns),
                  event.empty() ? "after a silence from the server" : event, kind.info().advice),
      player);
}

}  // namespace netplay
