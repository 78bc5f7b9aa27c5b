#pragma once

#include "harness/result/run_result.h"

namespace netplay {

/// The values beyond which a metric is bad for any game. If higher is better, they apply to 100 minus the metric.
struct SanityLimit {
  Measure measure;               ///< The metric and its statistic, such as view_lag.p50.
  Thresholds thresholds;         ///< The limits over all clients and for one client, in the metric's unit.
  Direction direction;           ///< The direction of the packets that the metric depends on most.
  std::string related_metric{};  ///< If a finding already covers this other metric, this limit is not reported.
};
std::vector<SanityLimit> sanity_limits(const Scenario& scenario);  ///< Limits for the run, entity kinds and messages.

/// Builds a run's result: its figures, findings and verdict. From Detail::kClients on, the findings of a simulated run
/// include those with a `treatment`, which `try_cures` turns into advice.
RunResult judged_result(const Scenario& scenario, const Measurements& measurements, Detail detail);

/// The settings that give this longer interpolation.delay, with the limits that it would otherwise exceed.
Json longer_delay(const Scenario& scenario, double delay_ms);

}  // namespace netplay
