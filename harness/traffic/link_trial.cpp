#include "harness/traffic/traffic.h"

#include "netem/link/link_analysis.h"

namespace netplay {
namespace {

ExpectedLinkFigures expected_figures(const LinkSettings& settings, double rate_hz) {
  const ExpectedLoss law = expected_loss_of(settings, rate_hz);
  const auto scaled = [](Number value, double scale) { return value ? if_finite(rounded(scale * *value)) : value; };
  const auto unless_replayed = [&](Nanos ns) { return settings.ping_log ? Number() : rounded(to_millis(ns)); };
  return {unless_replayed(settings.delay_ns),
          unless_replayed(settings.jitter_ns),
          scaled(law.fraction, 100),
          scaled(law.burst_packets, 1),
          scaled(settings.duplicate.probability, 100),
          scaled(settings.reorder.probability, 100),
          scaled(settings.corrupt.probability, 100),
          settings.bits_per_second > 0 ? rounded(settings.bits_per_second / 1000) : Number()};
}

LinkCounts send_one_way(const Scenario& scenario, const PlainTraffic& traffic, Direction direction,
                        const std::function<void(double)>& on_progress) {
  HostLink host_link(scenario.host_link, scenario.seed);
  const bool down = direction == Direction::kDown;
  Link link({.plan = scenario.players[0].link[direction],
             .seed = derive_seed(scenario.seed, "link", 0),
             .direction = direction,
             .max_held_bytes = std::size_t{1} << 30U,
             .shared = host_link[direction],
             .plays_trace_from_start = true});
  const double gap_ns = 1e9 / traffic.rate_hz;
  Nanos now_ns = 0;
  for (std::int64_t sent = 0; sent < traffic.packets; ++sent) {
    now_ns = static_cast<Nanos>(static_cast<double>(sent) * gap_ns);
    while (link.next_arrival_ns() <= now_ns) link.deliver();
    link.send(now_ns, {}, traffic.wire_bytes);
    if (sent % 65536 != 0) continue;
    on_progress((down ? 0 : 0.5) + 0.5 * static_cast<double>(sent) / static_cast<double>(traffic.packets));
  }
  while (link.next_arrival_ns() <= now_ns) link.deliver();
  return link.counts();
}

}  // namespace

LinkResult measure_link(const Scenario& scenario, const PlainTraffic& traffic,
                        const std::function<void(double)>& on_progress) {
  LinkResult result;
  result.scenario = {scenario.shareable};
  result.packets = as_number(traffic.packets);
  result.packets_per_second = traffic.rate_hz;
  result.packet_bytes = as_number(traffic.wire_bytes);
  const auto& plans = scenario.players[0].link;
  for (const Direction direction : kDirections) {
    result.asked[direction] = expected_figures(plans[direction]->phases[0].settings, traffic.rate_hz);
    result.link[direction] = LinkFigures::of(send_one_way(scenario, traffic, direction, on_progress));
  }
  return result;
}

}  // namespace netplay
