#pragma once

#include "harness/compare/seed_count.h"
#include "harness/match/drivers.h"
#include "harness/result/run_result.h"

namespace netplay {

/// Runs one seed of a scenario, in virtual or in real time.
using Driver = std::function<Measurements(const Scenario&, std::uint64_t seed, const MatchOptions&, const OnProgress&)>;

struct PlayedSeeds;  ///< What the seeds that a scenario has played so far measured.
std::shared_ptr<PlayedSeeds> keep_seeds();

struct SeedPlan {
  std::optional<AutoSeeds> automatic{};
  /// If set, `play` adds its seeds to these, and skips those that an earlier call with a lower `repeat` has put there.
  std::shared_ptr<PlayedSeeds> kept{};
};

struct PlayOptions {                    ///< How `play` runs a scenario's seeds, and how much its result holds.
  Driver driver = run_in_virtual_time;  ///< Runs each seed.
  MatchOptions match{};  ///< Passed to the driver for each seed, with `measures_cpu_time` set from `timing`.
  /// Receives the fraction of the work that is done. Any thread may call it, but only one at a time.
  OnProgress on_progress{};
  unsigned jobs = 1;    ///< How many threads play seeds, or a large match. The result does not depend on it.
  bool timing = false;  ///< Whether to measure CPU time, as --timing does.
  Detail detail = Detail::kAll;
  SeedPlan seeds{};
};

/// Plays a scenario, or each of its phases, once for each seed, and gives the pooled result. It tries no cures.
RunResult play(const Scenario& scenario, const PlayOptions& options = {});
/// Plays a simulated scenario, and then the trials for its advice, all on the calling thread.
RunResult play_and_advise(const Scenario& scenario);

}  // namespace netplay
