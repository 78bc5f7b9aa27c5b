#pragma once

#include <iosfwd>

#include "harness/check/verdict.h"
#include "harness/load/load.h"

namespace netplay {

struct ReplayOptions {
  /// Names the log in messages.
  std::string source = "the run log";
  /// Is given the name of the game that was recorded, and may give another build of it.
  GameFinder find_game = find_builtin_game;
  OnCheckTick on_tick{};
};

/// Steps a game through a run log, and compares the state of each tick. Throws InputError if the log is damaged, and
/// OutsideError if the game fails.
GameVerdict check_replay(std::istream& log, const ReplayOptions& options = {});
GameVerdict check_replay(std::string_view bytes, const ReplayOptions& options = {});

}  // namespace netplay
