#pragma once

#include "harness/result/run_result.h"

namespace netplay {

/// How many trials a run can afford. It follows from the run's counts and from no clock, so that every machine gives
/// the same advice. A small run and its trials take under a second on two cores. A large run gets only one trial.
struct TrialBudget {
  std::size_t trials = 0;
  /// For a long run, the settings of a short sample of it. Trials of that choose the few that are played in full.
  Json sample{};
};
TrialBudget trial_budget(const Scenario& scenario, const RunResult& result);

}  // namespace netplay
