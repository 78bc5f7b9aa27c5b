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

/// A figure that players feel. Advice must not add more harm than it removes, summed over these.
struct FeltFigure {
  Measure measure;
  double unit_of_harm;  ///< The change that is as bad as seeing the others 50 ms later.
};
std::span<const FeltFigure> felt_figures();

/// Builds a run's result: its figures, findings and verdict. From Detail::kClients on, the findings of a simulated run
/// include those with a `treatment`, which `try_cures` turns into advice.
RunResult judged_result(const Scenario& scenario, const Measurements& measurements, Detail detail);

/// Plays all seeds of a scenario with Detail::kClients, on up to `jobs` threads. It may throw OutsideError or
/// GameError.
using PlayTrial = std::function<RunResult(const Scenario& scenario, unsigned jobs)>;
/// Plays the cures of the most severe findings, and advises the smallest that works. Without `play`, it only names
/// them. The result does not depend on `jobs`.
void try_cures(const Scenario& scenario, RunResult& result, const PlayTrial& play, unsigned jobs);

/// The settings that give this longer interpolation.delay, with the limits that it would otherwise exceed.
Json longer_delay(const Scenario& scenario, double delay_ms);

}  // namespace netplay
