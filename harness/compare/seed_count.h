#pragma once

#include "harness/metrics/constants.h"
#include "harness/result/run_result.h"

namespace netplay {

constexpr std::uint32_t kMinAutoSeeds = constant_count("min_auto_seeds");

struct AutoSeeds {  ///< How --repeat auto adds seeds to those of the scenario's `repeat`.
  std::uint32_t max_count = 0;
  bool needs_all = false;  ///< Whether a figure that ranks the result, such as a maximum, depends on their number.

  void serialize(auto& json) { json("max_count", max_count)("needs_all", needs_all); }
};

/// Whether one seed of a phase, or of a scenario that has none, plays so much that few seeds can settle a failure.
bool is_large_run(const Scenario& part);

/// Marks the verdicts that more seeds could reverse, and returns how many seeds to play in all. That is the scenario's
/// `repeat` once the verdict is settled. It depends on nothing else, so every shard of a sweep would decide alike.
std::uint32_t seeds_to_settle(RunResult& result, const Scenario& scenario, const AutoSeeds& limits);

}  // namespace netplay
