#pragma once

#include "cli/options/command.h"
#include "harness/scenario/scenario.h"

namespace netplay {

/// A shell command that plays one seed of this scenario alone. The scenario may be a cell of a sweep, which the
/// arguments do not spell out.
std::string command_for_one_run(const Scenario& scenario, std::uint64_t seed, const Arguments& arguments);

/// The same for the only run of a command.
std::string lone_run_command(const Arguments& arguments, std::uint64_t seed);

/// The end of a message on a game's failure.
inline std::string how_to_repeat(const std::string& command) {
  return "; to repeat it (add --in-process under a debugger): " + command;
}

}  // namespace netplay
