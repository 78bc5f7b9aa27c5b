#include "harness/advice/link_quality.h"

namespace netplay {
namespace {

LinkQuality quality_in(const LinkCounts& counts) {
  if (counts.sent == 0) return {};
  const auto dropped = [&](DropCause cause) { return counts.dropped[static_cast<std::size_t>(cause)]; };
  const double loss =
      static_cast<double>(dropped(DropCause::kLoss) + dropped(DropCause::kCorrupt)) / static_cast<double>(counts.sent);
  const double burst_continues =
      counts.lost == 0 ? 0 : 1 - static_cast<double>(counts.bursts) / static_cast<double>(counts.lost);
  const Histogram& delay_ms = counts.delay_ms;
  if (delay_ms.count() == 0) return {loss, std::max(loss, burst_continues)};
  const double slow_ms = delay_ms.percentile(0.99);
  return {loss, std::max(loss, burst_continues), slow_ms - delay_ms.percentile(0.5),
          counts.reordered == 0 ? 0 : slow_ms - delay_ms.min()};
}

}  // namespace

double LinkQuality::chance_all_lost(int tries) const {
  double chance = loss;
  for (int left = tries - 1; left > 0; --left) chance *= loss_after_loss;
  return chance;
}

int LinkQuality::tries_needed(double goal) const {
  int tries = 1;
  while (tries < 64 && chance_all_lost(tries) > goal) ++tries;
  return tries;
}

LinkQuality LinkQuality::followed_by(const LinkQuality& next) const {
  const double either = 1 - (1 - loss) * (1 - next.loss);
  return {either, std::max({either, loss_after_loss, next.loss_after_loss}), delay_tail_ms + next.delay_tail_ms};
}

const LinkQuality& LinkQualities::of(std::uint32_t player, Direction direction) {
  const LinkPlan& plan = *scenario_.players[player].link[direction];
  const auto [entry, is_new] = cache_.try_emplace(&plan);
  if (is_new)
    entry->second = quality_in(can_use_run_counts(plan, direction) ? measurements_.links[direction]
                                                                   : simulate_sample(player, direction));
  return entry->second;
}

LinkQuality LinkQualities::worst_other_uplink(std::uint32_t player) {
  LinkQuality worst;
  for (const Connectivity::SimilarPlayers& others : connectivity_.others_than(player)) {
    if (connectivity_.seconds_present(others.first) == 0) continue;
    const LinkQuality& link = of(others.first, Direction::kUp);
    worst = {std::max(worst.loss, link.loss), std::max(worst.loss_after_loss, link.loss_after_loss),
             std::max(worst.delay_tail_ms, link.delay_tail_ms)};
  }
  return worst;
}

bool LinkQualities::can_use_run_counts(const LinkPlan& plan, Direction direction) const {
  return plan.stalls.empty() && std::ranges::none_of(plan.phases, is_cut) &&
         std::ranges::all_of(scenario_.players,
                             [&](const PlayerPlan& player) { return player.link[direction].get() == &plan; });
}

LinkCounts LinkQualities::simulate_sample(std::uint32_t player, Direction direction) const {
  constexpr double kSamplePackets = 10'000;
  const bool down = direction == Direction::kDown;
  const LinkPlan& plan = *scenario_.players[player].link[direction];
  const double gap_ns = 1e9 / (down ? scenario_.rates.send_hz : scenario_.rates.input_hz);
  const Histogram& sizes =
      measurements_.clients[player].metrics.histogram(down ? Metric("down_packet_size") : Metric("up_packet_size"));
  const auto wire_bytes = static_cast<std::uint32_t>(sizes.count() == 0 ? 100 : sizes.mean());
  const double measured_seconds = to_seconds(scenario_.measured.until_ns - scenario_.measured.from_ns);
  LinkCounts counts;
  for (std::size_t phase = 0; phase < plan.phases.size(); ++phase) {
    const Window window = window_of(plan, phase);
    const double seconds = to_seconds(std::min(window.until_ns, scenario_.measured.until_ns) -
                                      std::max(window.from_ns, scenario_.measured.from_ns));
    if (is_cut(plan.phases[phase]) || seconds <= 0) continue;
    const auto steady = std::make_shared<LinkPlan>();
    steady->phases[0].settings = plan.phases[phase].settings;
    Link link({.plan = steady, .seed = derive_seed(scenario_.seed, "probe", phase), .direction = direction});
    link.start_measuring();
    const auto packets = static_cast<int>(std::ceil(kSamplePackets * seconds / measured_seconds));
    for (int packet = 0; packet < packets; ++packet) {
      const Nanos now_ns = round_to_whole(packet * gap_ns);
      while (link.next_arrival_ns() <= now_ns) link.deliver();
      link.send(now_ns, {}, wire_bytes);
    }
    counts.merge(link.counts());
  }
  return counts;
}

double capacity_kbit_per_s(const LinkSettings& link, const Scenario& scenario) {
  // A peer's connections share its bandwidth, but each has the whole trace and the transport's whole limit.
  const double connections = scenario.has(kHasHost) ? 1 : scenario.player_count() - 1;
  const auto lesser = [](double a, double b) { return a > 0 && b > 0 ? std::min(a, b) : a + b; };
  const double set =
      lesser(link.bits_per_second, connections * 8 * scenario.transport.kind->max_bytes_per_second) / 1000;
  if (!link.trace) return set;
  const std::vector<std::uint32_t>& stamps_ms = link.trace->timestamps_ms;
  return lesser(set, connections * 8 * CapacityTrace::kBytesPerOpportunity * static_cast<double>(stamps_ms.size()) /
                         stamps_ms.back());
}

}  // namespace netplay
