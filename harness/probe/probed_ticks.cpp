#include "harness/probe/probed_ticks.h"

namespace netplay {
namespace {

/// How many ticks a peer may be behind another, and still have its checksums compared.
constexpr std::size_t kMaxOpenTicks = 8192;

/// The peers that printed each checksum. The largest group comes first, and of equal ones that with the first peer.
auto groups_by_checksum(const std::map<std::uint32_t, std::string>& by_peer) {
  Named<std::vector<std::uint32_t>> groups;
  for (const auto& [peer, checksum] : by_peer) groups.slot(checksum).push_back(peer);
  std::ranges::stable_sort(groups, std::greater(), [](const auto& group) { return group.second.size(); });
  return groups;
}

}  // namespace

ProbedTicks::Peer& ProbedTicks::peer_at(std::uint32_t peer) {
  if (peer >= peers_.size()) peers_.resize(peer + 1);
  return peers_[peer];
}

bool ProbedTicks::take_tick(std::uint32_t peer, const Probe& probe) {
  // A longer step back than any rollback is a new match, or a number that has wrapped around.
  constexpr std::uint64_t kMaxRepeatTicks = 100;
  has_ticks_ = true;
  Peer& confirmer = peer_at(peer);
  const std::uint64_t steps_back =
      static_cast<std::uint64_t>(confirmer.newest_tick.value_or(0)) - static_cast<std::uint64_t>(probe.number);
  const bool is_repeat = confirmer.newest_tick && steps_back <= kMaxRepeatTicks;
  if (recorder_.measuring) {
    ++confirmer.measured_probes;
    if (confirmer.newest_tick && steps_back != UINT64_MAX) ++confirmer.miscounted_probes;
  }
  if (is_repeat) return false;
  // Confirmations come in bursts after a lost packet, but no prediction window hides a pause this long.
  constexpr Nanos kMinStall = 250 * kMillisecond;
  const Window pause{confirmer.ticking.until_ns, probe.time_ns};
  if (confirmer.newest_tick && length_of(pause) > kMinStall)
    confirmer.paused_ns += length_of(overlap_of(pause, recorder_.scenario.measured));
  confirmer.ticking = {std::min(confirmer.ticking.from_ns, probe.time_ns), probe.time_ns};
  confirmer.newest_tick = probe.number;
  observer_.tick(peer, false);
  if (!probe.checksum.empty()) take_checksum(peer, probe);
  return true;
}

void ProbedTicks::take_rollback(std::uint32_t peer, const Probe& probe) {
  has_rollbacks_ = true;
  if (probe.number > 0) observer_.rollback(peer, probe.number);
}

void ProbedTicks::take_checksum(std::uint32_t peer, const Probe& probe) {
  Checksums& open = open_ticks_.try_emplace(probe.number, Checksums{probe.number, probe.time_ns}).first->second;
  // The peer has this number from an earlier match, which some other peer left before it got so far.
  if (open.by_peer.contains(peer)) compare(std::exchange(open, Checksums{probe.number, probe.time_ns}));
  open.by_peer.emplace(peer, probe.checksum);
  const std::string previous = std::exchange(peers_[peer].last_checksum, probe.checksum);
  open.is_new |= !previous.empty() && previous != probe.checksum;
  do_checksums_change_ |= open.is_new;
  // The logs that `measure` reads do not say how many peers there are.
  if (recorder_.scenario.is_live() && open.by_peer.size() == recorder_.measurements.clients.size())
    compare(open_ticks_.extract(probe.number).mapped());
  if (open_ticks_.size() > kMaxOpenTicks) compare(open_ticks_.extract(open_ticks_.begin()).mapped());
}

void ProbedTicks::compare(const Checksums& checksums) {
  if (checksums.by_peer.size() < 2) return;
  const auto groups = groups_by_checksum(checksums.by_peer);
  const std::string& usual = groups.front().first;
  for (const auto& [peer, checksum] : checksums.by_peer) {
    if (checksums.is_new) peers_[peer].last_compared_ns = std::max(peers_[peer].last_compared_ns, checksums.first_ns);
    peers_[peer].is_desynced |= checksum != usual;
  }
  if (groups.size() > 1 && (!first_desync_ || checksums.first_ns < first_desync_->first_ns)) first_desync_ = checksums;
}

void ProbedTicks::finish(std::span<const double> played_seconds, const NameOf& name_of_peer) {
  for (const auto& [tick, checksums] : open_ticks_) compare(checksums);
  for (std::uint32_t peer = 0; has_ticks_ && peer < played_seconds.size(); ++peer) {
    MetricSet& metrics = recorder_.metrics(peer);
    const double due_ticks = played_seconds[peer] * recorder_.scenario.rates.tick_hz;
    Ratio& speed = metrics.ratio("game_speed");
    speed.base = due_ticks;
    // A peer that catches up after a pause has its full speed, but has stalled all the same.
    const double paused_ticks = to_seconds(peer_at(peer).paused_ns) * recorder_.scenario.rates.tick_hz;
    metrics.ratio("ticks_stalled") = {std::min(due_ticks, std::max(paused_ticks, due_ticks - speed.amount)), due_ticks};
    // A game that prints no `rollback` may be in lockstep, or may just lack that probe.
    if (has_rollbacks_)
      metrics.ratio("rollback_rate").base = played_seconds[peer];
    else
      metrics.ratio("simulation_load") = {};
    report_if_miscounted(peer, played_seconds[peer], name_of_peer(peer));
  }
  if (first_desync_ || do_checksums_change_) count_desyncs(name_of_peer);
}

bool ProbedTicks::was_checked(std::uint32_t peer) const {
  Nanos others_until_ns = -kNever;
  for (std::uint32_t other = 0; other < peers_.size(); ++other)
    if (other != peer) others_until_ns = std::max(others_until_ns, peers_[other].ticking.until_ns);
  const Window shared = overlap_of(peers_[peer].ticking, {-kNever, others_until_ns});
  return peers_[peer].last_compared_ns >= shared.until_ns - std::clamp(length_of(shared) / 4, kSecond, 10 * kSecond);
}

void ProbedTicks::count_desyncs(const NameOf& name_of_peer) {
  std::vector<std::uint32_t> tickers;
  for (std::uint32_t peer = 0; peer < peers_.size(); ++peer)
    if (length_of(peers_[peer].ticking) > 0 || peers_[peer].is_desynced) tickers.push_back(peer);
  const auto unchecked = std::ranges::find_if(tickers, [&](std::uint32_t peer) { return !was_checked(peer); });
  if (first_desync_) report_desync(name_of_peer);
  if (first_desync_ || (unchecked == tickers.end() && tickers.size() > 1)) {
    for (const std::uint32_t peer : tickers) recorder_.metrics(peer).ratio("desyncs").count(peers_[peer].is_desynced);
  } else if (unchecked != tickers.end()) {
    const FindingKind kind("unchecked_ticks");
    const Nanos since_ns = peers_[*unchecked].last_compared_ns - recorder_.scenario.measured.from_ns;
    recorder_.measurements.report(
        kind, "desyncs",
        fmt::format(
            "No changing checksum of {} could be compared with another peer's{}, so a desync would go unseen. {}",
            name_of_peer(*unchecked), since_ns > 0 ? fmt::format(" after {:.1f} s", to_seconds(since_ns)) : "",
            kind.info().advice),
        *unchecked);
  }
}

void ProbedTicks::report_desync(const NameOf& name_of_peer) {
  const auto groups = groups_by_checksum(first_desync_->by_peer);
  const auto phrase = [&](const auto& group) {
    return fmt::format("{} for {}", quote(group.first), join_first(to_strings(group.second, name_of_peer), 3));
  };
  const Scenario& scenario = recorder_.scenario;
  const Nanos time_ns = first_desync_->first_ns;
  const std::string event = scenario.describe_event(std::nullopt, time_ns, constant_ns("max_probe_gap"));
  recorder_.measurements.report(
      "desync", "desyncs",
      fmt::format("The peers went out of sync at tick {}, {}{}. Its checksum is {}. Compare the state that each peer "
                  "saved for that tick. Print a `tick` probe only once no rollback can change the tick",
                  first_desync_->tick,
                  time_ns < scenario.measured.from_ns
                      ? "in the warm-up"
                      : fmt::format("at {:.1f} s", to_seconds(time_ns - scenario.measured.from_ns)),
                  event.empty() ? "" : ", " + event, join(to_strings(groups, phrase), "; ")),
      groups.back().second.front());
}

void ProbedTicks::report_if_miscounted(std::uint32_t peer, double seconds, const std::string& name) {
  const Peer& counted = peers_[peer];
  const Ratio& speed = recorder_.metrics(peer).ratio("game_speed");
  std::string text;
  if (is_common_mismatch(counted.miscounted_probes, counted.measured_probes)) {
    text = fmt::format(
        "{} of the {} `tick` probes of {} repeat a number or skip some. Print one for every tick, in order, and none "
        "in a rollback",
        counted.miscounted_probes, counted.measured_probes, name);
  } else if (speed.amount > 1.1 * speed.base + 10) {
    text = fmt::format(
        "There are {:.0f} `tick` probes a second from {}, but tick_rate is {}. Set tick_rate to the game's rate",
        speed.amount / seconds, name, recorder_.scenario.rates.tick_hz);
  }
  if (!text.empty()) recorder_.measurements.report("miscounted_ticks", "game_speed", text, peer);
}

}  // namespace netplay
