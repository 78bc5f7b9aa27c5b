#pragma once

#include "harness/result/sweep_result.h"

namespace netplay {

/// From a grid's definition and all its cells. It reads nothing else, so cells that come from shards give the same
/// bytes.
SweepResult judge_sweep(const SweepDefinition& definition, std::vector<SweepCell> cells);

}  // namespace netplay
