#include "harness/traffic/ping_statistics.h"

#include "harness/load/link_keys.h"

namespace netplay {
namespace {

double longest_run_in(std::span<const Nanos> round_trips_ns) {
  double longest = 0;
  double run = 0;
  for (const Nanos round_trip_ns : round_trips_ns) {
    run = round_trip_ns == PingLog::kLost ? run + 1 : 0;
    longest = std::max(longest, run);
  }
  return longest;
}

}  // namespace

PingStatistics::PingStatistics(std::span<const Nanos> round_trips_ns)
    : longest_run_of_losses(longest_run_in(round_trips_ns)) {
  bool last_was_lost = false;
  for (const Nanos round_trip_ns : round_trips_ns) {
    const bool is_lost = round_trip_ns == PingLog::kLost;
    ++probes;
    if (is_lost) ++lost;
    if (is_lost && !last_was_lost) ++runs_of_losses;
    if (!is_lost) sorted_round_trips_ms.push_back(to_millis(round_trip_ns));
    last_was_lost = is_lost;
  }
  std::ranges::sort(sorted_round_trips_ms);
}

double PingStatistics::round_trip_ms(std::size_t percentile) const {
  return sorted_round_trips_ms[(percentile * sorted_round_trips_ms.size() + 99) / 100 - 1];
}

PingFigures PingStatistics::figures(Nanos interval_ns) const {
  Histogram all;
  all.add_all(sorted_round_trips_ms);
  Figure rtt = Figure::of(all, "ms");
  for (const auto& [exact, percentile] : {std::pair{&rtt.p50, 50U}, {&rtt.p95, 95U}, {&rtt.p99, 99U}})
    if (all.count() > 0) *exact = rounded(round_trip_ms(percentile));
  return {probes,
          lost,
          rounded(100 * lost / probes),
          rounded(lost > 0 ? lost / runs_of_losses : 0),
          rounded(longest_run_of_losses * to_millis(interval_ns)),
          rtt};
}

double usual_longest_run(std::span<const Nanos> round_trips_ns, std::size_t stretch_probes) {
  stretch_probes = std::min(stretch_probes, round_trips_ns.size());
  std::vector<double> longest;
  for (std::size_t first = 0; first + stretch_probes <= round_trips_ns.size(); first += stretch_probes)
    longest.push_back(longest_run_in(round_trips_ns.subspan(first, stretch_probes)));
  std::ranges::sort(longest);
  return longest[longest.size() / 2];
}

// Each direction is probed at the same moments, which independent directions allow.
std::vector<Nanos> probe_link(const Json& link_object, Nanos interval_ns, Nanos most_probes) {
  const auto probes = static_cast<std::size_t>(std::min(most_probes, kNever / 4 / interval_ns));
  std::vector<std::string> unused;
  LinkKeys keys = LinkKeys::perfect();
  keys.apply(link_object, unused);
  BothWays<std::vector<Nanos>> delays_ns;
  for (const Direction direction : kDirections) {
    delays_ns[direction].assign(probes, PingLog::kLost);
    const auto plan = std::make_shared<LinkPlan>();
    plan->phases[0].settings = LinkBuilder(unused, unused).build(keys.keys(direction));
    Link link({.plan = plan, .seed = 1, .direction = direction});
    for (std::size_t probe = 0; probe <= probes; ++probe) {
      const Nanos now_ns = probe < probes ? static_cast<Nanos>(probe) * interval_ns : kNever;
      while (link.next_arrival_ns() < now_ns) {
        const Packet& packet = link.deliver();
        delays_ns[direction][packet.number - 1] = packet.arrives_ns - packet.sent_ns;
      }
      if (probe < probes) link.send(now_ns, {}, 84);
    }
  }
  for (std::size_t probe = 0; probe < probes; ++probe) {
    const bool lost = delays_ns.up[probe] == PingLog::kLost || delays_ns.down[probe] == PingLog::kLost;
    delays_ns.up[probe] = lost ? PingLog::kLost : delays_ns.up[probe] + delays_ns.down[probe];
  }
  return delays_ns.up;
}

}  // namespace netplay
