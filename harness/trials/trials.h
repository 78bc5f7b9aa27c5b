#pragma once

#include "harness/result/run_result.h"

namespace netplay {

/// Plays all seeds of a scenario with Detail::kClients, on up to `jobs` threads. It may throw OutsideError or
/// GameError.
using PlayTrial = std::function<RunResult(const Scenario& scenario, unsigned jobs)>;
/// Plays the cures of the most severe findings, and advises the smallest that works. Without `play`, it only names
/// them. The result does not depend on `jobs`.
void try_cures(const Scenario& scenario, RunResult& result, const PlayTrial& play, unsigned jobs);

/// A figure that players feel. Advice must not add more harm than it removes, summed over these.
struct FeltFigure {
  Measure measure;
  double unit_of_harm;  ///< The change that is as bad as seeing the others 50 ms later.
};
std::span<const FeltFigure> felt_figures();

}  // namespace netplay
