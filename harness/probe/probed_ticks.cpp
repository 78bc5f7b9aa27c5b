#include "harness/probe/probed_ticks.h"

#include "netem/base/sorted.h"

namespace netplay {
namespace {

/// How many ticks a peer may be behind another, and still have its checksums compared.
constexpr std::size_t kMaxOpenTicks = 8192;

/// The peers that printed each checksum. The largest group comes first, and of equal ones that with the first peer.
auto groups_by_checksum(const std::map<std::uint32_t, std::string>& by_peer) {
  Named<std::vector<std::uint32_t>> groups;
  for (const auto& [peer, checksum] : by_peer) groups.slot(checksum).push_back(peer);
  sort_stably(groups, std::greater(), [](const auto& group) { return group.second.size(); });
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
  const Window pause{std::exchange(confirmer.last_tick_ns, probe.time_ns), probe.time_ns};
  if (confirmer.newest_tick && length_of(pause) > kMinStall)
    confirmer.paused_ns += length_of(overlap_of(pause, recorder_.scenario.measured));
  if (newest_tickers_[0] != peer) newest_tickers_ = {peer, newest_tickers_[0]};
  if (newest_tickers_[1] != peer && peers_[newest_tickers_[1]].last_tick_ns > probe.time_ns - kSecond)
    ++confirmer.shared_ticks;
  confirmer.newest_tick = probe.number;
  observer_.tick(peer, false);
  if (!probe.checksum.empty()) take_checksum(peer, probe);
  return true;
}

void ProbedTicks::take_rollback(std::uint32_t peer, const Probe& probe) {
  has_rollbacks_ = true;
  if (probe.number > 0) observer_.rollback(peer, probe.time_ns, probe.number);
}

void ProbedTicks::take_checksum(std::uint32_t peer, const Probe& probe) {
  Checksums& open = open_ticks_.try_emplace(probe.number, Checksums{probe.number, probe.time_ns}).first->second;
  // The peer has this number from an earlier match, which some other peer left before it got so far.
  if (open.by_peer.contains(peer)) compare(std::exchange(open, Checksums{probe.number, probe.time_ns}));
  open.by_peer.emplace(peer, probe.checksum);
  open.shared_ticks.emplace(peer, peers_[peer].shared_ticks);
  peers_[peer].last_checksum_ns = probe.time_ns;
  const std::string previous = std::exchange(peers_[peer].last_checksum, probe.checksum);
  open.is_new |= previous != probe.checksum;
  do_checksums_change_ |= !previous.empty() && previous != probe.checksum;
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
    for (const auto& [other, unused] : checksums.by_peer) {
      if (other == peer || !checksums.is_new) continue;
      std::int64_t& compared_at = peers_[peer].compared_at[other];
      compared_at = std::max(compared_at, checksums.shared_ticks.at(peer));
    }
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

bool ProbedTicks::was_checked(std::uint32_t peer, std::uint32_t against) const {
  const Peer& checked = peers_[peer];
  const double tick_hz = recorder_.scenario.rates.tick_hz;
  const auto found = checked.compared_at.find(against);
  const double unchecked_ticks =
      as_number(checked.shared_ticks - (found != checked.compared_at.end() ? found->second : 0));
  return unchecked_ticks <= std::clamp(as_number(checked.shared_ticks) / 4, 3 * tick_hz, 10 * tick_hz);
}

std::optional<std::uint32_t> ProbedTicks::unchecked_peer(std::vector<std::uint32_t> tickers) const {
  sort_stably(tickers, std::greater(), [&](std::uint32_t peer) { return peers_[peer].last_checksum_ns; });
  // The peers before `tied_end` are tied to the one that printed the last checksum.
  auto tied_end = tickers.begin() + 1;
  for (auto tied = tickers.begin(); tied != tied_end; ++tied) {
    const auto is_tied = [&](std::uint32_t peer) { return was_checked(peer, *tied); };
    tied_end = std::stable_partition(tied_end, tickers.end(), is_tied);
  }
  return tied_end == tickers.end() ? std::nullopt : std::optional(tickers.back());
}

void ProbedTicks::count_desyncs(const NameOf& name_of_peer) {
  std::vector<std::uint32_t> tickers;
  for (std::uint32_t peer = 0; peer < peers_.size(); ++peer)
    if (peers_[peer].last_tick_ns != -kNever) tickers.push_back(peer);
  const std::optional<std::uint32_t> unchecked = first_desync_ ? std::nullopt : unchecked_peer(tickers);
  if (first_desync_) report_desync(name_of_peer);
  if (unchecked) {
    const FindingKind kind("unchecked_ticks");
    recorder_.measurements.report(
        kind, "desyncs",
        fmt::format("The last checksums of {} could not be compared with those of every other peer, so a desync would "
                    "go unseen. {}",
                    name_of_peer(*unchecked), kind.info().advice),
        unchecked);
  } else if (first_desync_ || std::ranges::any_of(peers_, [](const Peer& peer) { return !peer.compared_at.empty(); })) {
    for (const std::uint32_t peer : tickers) recorder_.metrics(peer).ratio("desyncs").count(peers_[peer].is_desynced);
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
