#pragma once

#include "cli/options/command.h"
#include "harness/load/load.h"

namespace netplay {

/// The flags that set a link.
Flags link_flags();
/// Every named flag that sets something in a scenario, and --set.
Flags scenario_flags();
/// Some of those, by name.
Flags scenario_flags(std::initializer_list<std::string_view> names);

/// The named flags, then each --set.
std::vector<Override> overrides_of(const Arguments& arguments);
/// Splits PATH=VALUE, as `flag` was given it.
Override parse_assignment(const std::string& assignment, const std::string& flag);

/// Loads a scenario (empty for the defaults) under the command line, and prints its warnings.
Scenario load_with_flags(const std::string& scenario, const Arguments& arguments, const Console& console);
/// The shell command that plays the same run again.
std::string repeating_command(const std::string& scenario, const Arguments& arguments, const Json& resolved);

}  // namespace netplay
