#pragma once

#include "harness/match/drivers.h"
#include "harness/result/run_result.h"

namespace netplay {

/// Runs one seed of a scenario, in virtual or in real time.
using Driver = std::function<Measurements(const Scenario&, std::uint64_t seed, const MatchOptions&, const OnProgress&)>;

struct PlayOptions {                    ///< How `play` runs a scenario's seeds, and how much its result holds.
  Driver driver = run_in_virtual_time;  ///< Runs each seed.
  MatchOptions match{};  ///< Passed to the driver for each seed, with `measures_cpu_time` set from `timing`.
  /// Receives the fraction of the work that is done. Any thread may call it, but only one at a time.
  OnProgress on_progress{};
  unsigned jobs = 1;    ///< How many seeds may be played at once. The result does not depend on it.
  bool timing = false;  ///< Whether to measure CPU time, as --timing does.
  /// If false, the result has no advice, timeline, worst moments or per-client figures. Sweeps use this to save time.
  bool explains = true;
};

/// Plays a scenario once for each of its seeds, and gives the pooled result.
RunResult play(const Scenario& scenario, const PlayOptions& options = {});

}  // namespace netplay
