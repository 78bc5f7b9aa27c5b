#pragma once

#include <netplay/game.h>

#include "cli/loader/crash_guard.h"

namespace netplay {

/// Loads a game's shared library, which then stays loaded. Its `describe` guards itself; all else must be called
/// under a CrashGuard. Safe from several threads. Throws InputError.
const netplay_game& load_game_library(const std::string& path, const GuardOptions& guard);

bool is_loaded_game(const netplay_game& table);

}  // namespace netplay
