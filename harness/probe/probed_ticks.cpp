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
    peers_[peer].was_compared = true;
    peers_[peer].is_desynced |= checksum != usual;
  }
  if (first_checksum_.empty()) first_checksum_ = usual;
  do_checksums_change_ |= usual != first_checksum_ || groups.size() > 1;
  if (groups.size() > 1 && (!first_desync_ || checksums.first_ns < first_desync_->first_ns)) first_desync_ = checksums;
}

void ProbedTicks::finish(std::span<const double> played_seconds, const NameOf& name_of_peer) {
  for (const auto& [tick, checksums] : open_ticks_) compare(checksums);
  for (std::uint32_t peer = 0; has_ticks_ && peer < played_seconds.size(); ++peer) {
    MetricSet& metrics = recorder_.metrics(peer);
    const double due_ticks = played_seconds[peer] * recorder_.scenario.rates.tick_hz;
    Ratio& speed = metrics.ratio("game_speed");
    speed.base = due_ticks;
    metrics.ratio("ticks_stalled") = {std::max(0.0, due_ticks - speed.amount), due_ticks};
    // A game that prints no `rollback` may be in lockstep, or may just lack that probe.
    if (has_rollbacks_)
      metrics.ratio("rollback_rate").base = played_seconds[peer];
    else
      metrics.ratio("simulation_load") = {};
    if (peer_at(peer).was_compared && do_checksums_change_) metrics.ratio("desyncs").count(peers_[peer].is_desynced);
    report_if_miscounted(peer, played_seconds[peer], name_of_peer(peer));
  }
  if (first_desync_) report_desync(name_of_peer);
}

void ProbedTicks::report_desync(const NameOf& name_of_peer) {
  const auto groups = groups_by_checksum(first_desync_->by_peer);
  const auto phrase = [&](const auto& group) {
    return fmt::format("{} for {}", quote(group.first), join(to_strings(group.second, name_of_peer), " and "));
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
                  event.empty() ? "" : ", " + event, join(to_strings(groups, phrase), ", but ")),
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
