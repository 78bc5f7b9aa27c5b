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
  Detail detail = Detail::kAll;
};

/// Plays a scenario, or each of its phases, once for each seed, and gives the pooled result. It tries no cures.
RunResult play(const Scenario& scenario, const PlayOptions& options = {});
/// Plays a simulated scenario, and then the trials for its advice, all on the calling thread.
RunResult play_and_advise(const Scenario& scenario);

}  // namespace netplay
