// LiveTraffic's checks for a connection that is broken although some packets still cross it, or although its client
// has printed a `leave` probe.

#include "harness/live/live_traffic.h"

namespace netplay {
namespace {

using Supply = TrafficMeter::Second;

/// Compares with the quietest of the `usual` seconds. Snapshots may shrink a lot, but they then keep their rate.
bool is_starved(const Supply& supply, double seconds, const std::deque<Supply>& usual) {
  const auto is_under = [&](double fraction, double Supply::* amount) {
    return std::ranges::all_of(usual,
                               [&](const Supply& each) { return supply.*amount < fraction * seconds * each.*amount; });
  };
  return !usual.empty() && (is_under(0.1, &Supply::payload_bytes) ||
                            (is_under(0.6, &Supply::payload_bytes) && is_under(0.9, &Supply::packets)));
}

}  // namespace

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

// A server may acknowledge each packet, and still send its snapshots to an old address, or send none.
void LiveTraffic::report_data_missing_after_events(std::uint32_t client, ProbeEvents& probes) {
  constexpr std::size_t kUsualSeconds = 5;
  const Scenario& scenario = recorder_.scenario;
  if (!scenario.has(kHasHost) || scenario.accepts("unserved_client")) return;
  EvidenceCheck& evidence = probes.evidence();
  Player& player = players_[client];
  const bool plays_by_udp = exchanges_[client].udp.has_replies;
  const Windows& events = player.waits.pauses();
  auto next_event = events.begin();
  Window watched{-kNever, -kNever};  // The time after the last event in which the data may stop.
  Nanos unserved_from_ns = kNever;
  std::deque<Supply> usual;
  for (const Second& second : seconds_) {
    const Window& window = second.window;
    for (; next_event != events.end() && next_event->from_ns < window.until_ns; ++next_event) {
      // What was held up in the event arrives first. TCP may wait as long as the event lasted before it resends that.
      const Nanos backoff_ns = plays_by_udp ? 0 : length_of(*next_event);
      watched = {next_event->until_ns, std::min(kNever, next_event->until_ns + backoff_ns + kSecond)};
    }
    if (watched.from_ns > window.from_ns) continue;
    const Supply& supply = plays_by_udp ? second.datagrams[client] : second.players[client].down;
    const bool is_present = evidence.present_ns(client, window) == length_of(window);
    const bool is_watched = unserved_from_ns != kNever || window.from_ns <= watched.until_ns;
    if (!is_present || !is_watched || probes.has_reconciled_in(client, window) ||
        !is_starved(supply, to_seconds(length_of(window)), usual)) {
      unserved_from_ns = kNever;
      if (is_present && !is_watched) usual.push_back(supply);
      if (usual.size() > kUsualSeconds) usual.pop_front();
      continue;
    }
    unserved_from_ns = std::min(unserved_from_ns, watched.from_ns);
    player.starved_until_ns = window.until_ns;
    evidence.add_gap(client, Gap::kUsualData, {unserved_from_ns, window.until_ns});
    const Window next{window.until_ns, window.until_ns + kSecond};
    const bool is_endless = &second == &seconds_.back() || evidence.present_ns(client, next) < kSecond;
    player.waits.lengthen_recoveries(unserved_from_ns, window, is_endless);
  }
}

bool LiveTraffic::has_given_up(std::uint32_t player, Nanos left_ns, ProbeEvents& probes) const {
  const Scenario& scenario = recorder_.scenario;
  // A game may print `leave` when netplay ends it.
  if (left_ns >= scenario.measured.until_ns - kSecond / 10 ||
      window_at(scenario.players[player].stays, left_ns + kSecond / 10) == nullptr)
    return false;
  const auto is_interrupted = [&](Nanos time_ns) {
    return players_[player].waits.is_interrupted(time_ns, probes.has_commands()) ||
           probes.evidence().is_cut_off(player, time_ns);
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
         std::ranges::any_of(long_silences_, leads_to_leave) || is_still_misdirected ||
         players_[player].starved_until_ns > left_ns - kSecond;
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
