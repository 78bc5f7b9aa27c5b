#pragma once

#include <iosfwd>

#include "harness/load/load.h"

namespace netplay {

struct GameVerdict {       ///< The result of `check_game` or `check_replay`.
  std::string fault{};     ///< Describes the first fault for the user. It is empty if the game passed.
  std::int64_t ticks = 0;  ///< How many ticks were checked, summed over all seeds.
  /// Whether the check stopped before the scenario's end, to stay within the memory limit.
  bool shortened = false;
  /// Behavior that may be intended, but that would affect the measurements of a run.
  std::vector<std::string> warnings{};
};

using OnCheckTick = std::function<void()>;  ///< Is called at every tick of a check. It may throw to stop the check.

/// Tests a game for faults that break prediction, with the scenario's bots and seeds, and no network. It calls `srand`,
/// and sleeps for about a second to detect use of the clock. Throws OutsideError if a call into the game fails.
GameVerdict check_game(const Scenario& scenario, const OnCheckTick& on_tick = {});

/// Replays a run log, and compares the game's state with the recorded hash at each tick. `find_game` gets the name of
/// the recorded game, and may return a different build. Throws InputError, naming `source`, if the log is damaged, and
/// OutsideError if the game fails.
GameVerdict check_replay(std::istream& log, const std::string& source, const GameFinder& find_game,
                         const OnCheckTick& on_tick = {});

}  // namespace netplay
