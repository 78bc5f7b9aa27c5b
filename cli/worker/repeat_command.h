#pragma once

#include "cli/options/command.h"
#include "harness/scenario/scenario.h"

namespace netplay {

/// A shell command that plays one seed of this scenario alone. The scenario may be a cell of a sweep, which the
/// arguments do not spell out.
std::string command_for_one_run(const Scenario& scenario, std::uint64_t seed, const Arguments& arguments);

}  // namespace netplay
