#pragma once

#include "harness/result/run_result.h"

namespace netplay {

/// At most three things that are wrong with a run, worst first, each drawn from its own counts. A healthy run has none.
std::vector<Finding> findings_of(const Scenario& scenario, const Measurements& measurements, const RunResult& result);

}  // namespace netplay
