#pragma once

#include "harness/match/match.h"

namespace netplay {

/// Called at each barrier with the share of the run that is done. It may throw to stop the run.
using OnProgress = std::function<void(double share)>;

/// Plays one run, jumping time from event to event.
Measurements run_in_virtual_time(const Scenario& scenario, std::uint64_t seed, const MatchOptions& options = {},
                                 const OnProgress& on_progress = {});

}  // namespace netplay
