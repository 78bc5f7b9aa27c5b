#pragma once

#include "cli/options/command.h"
#include "harness/load/load.h"

namespace netplay {

/// Loads a game's shared library, .NET assembly or Node module, which then stays loaded. Safe from several threads.
/// Throws InputError, or OutsideError if its runtime or its code fails.
GameSource load_game_library(const std::string& path);

/// Returns a function that finds a game by name. It loads a library only if the command line names or allows it.
GameFinder game_finder(const Arguments& arguments);
/// Whether these flags could load a user's game. It may be true when none is loaded, but is never wrongly false.
bool may_load_library(const Arguments& arguments);
bool may_load_node_module(const Arguments& arguments);  ///< Whether these flags could load a JavaScript game.

/// Loads a scenario ("" for the defaults), applies the command line's settings over it, and prints its warnings.
Scenario load_with_flags(const std::string& scenario, const Arguments& arguments, const Console& console);

}  // namespace netplay
