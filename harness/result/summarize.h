#pragma once

#include "harness/result/run_result.h"

namespace netplay {

/// With the scenario's rules judged, and no findings yet.
RunResult summarize(const Scenario& scenario, const Measurements& measurements);

}  // namespace netplay
