#pragma once

#include "harness/observer/journal.h"
#include "harness/result/run_result.h"

namespace netplay {

/// Measures saved probe logs, for `netplay measure`. The scenario's source must be kHasProbes, and the path "-" means
/// standard input. `on_progress` receives the bytes read so far, and may throw to stop. Throws InputError.
RunResult measure_logs(Scenario scenario, std::span<const std::string> paths,
                       const std::function<void(double bytes)>& on_progress, JournalOptions journal = {});

}  // namespace netplay
