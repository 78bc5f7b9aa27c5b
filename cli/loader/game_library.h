#pragma once

#include "cli/options/command.h"
#include "harness/load/load.h"

namespace netplay {

/// Loads a game's shared library, .NET assembly or Node module, which then stays loaded. Safe from several threads.
/// Throws InputError, or OutsideError if its runtime or its code fails.
GameSource load_game_library(const std::string& path);

/// Finds the games that the command line names or allows.
GameFinder game_finder(const Arguments& arguments);
/// False only if that finder can give no library.
bool may_load_library(const Arguments& arguments);
bool may_load_node_module(const Arguments& arguments);

/// Loads a scenario (empty for the defaults) under the command line, and prints its warnings.
Scenario load_with_flags(const std::string& scenario, const Arguments& arguments, const Console& console);

}  // namespace netplay
