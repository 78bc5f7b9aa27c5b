#pragma once

#include "harness/result/traffic_results.h"

namespace netplay {

/// What a series of pings found.
struct PingStatistics {
  explicit PingStatistics(std::span<const Nanos> round_trips_ns);

  /// A sample itself, since a histogram's buckets can be wider than a steady link's whole spread. It needs an answer.
  double round_trip_ms(std::size_t percentile) const;
  PingFigures figures(Nanos interval_ns) const;

  double probes = 0;
  double lost = 0;
  double runs_of_losses = 0;
  double longest_run_of_losses = 0;
  std::vector<double> sorted_round_trips_ms;
};

/// The median, over stretches of so many probes, of the longest run of losses in each. A longer series has longer runs,
/// so only this can be set beside a log's.
double usual_longest_run(std::span<const Nanos> round_trips_ns, std::size_t stretch_probes);

/// Pings across a link, given as a scenario's `link`. Lost probes are PingLog::kLost.
std::vector<Nanos> probe_link(const Json& link_object, Nanos interval_ns, Nanos most_probes);

}  // namespace netplay
