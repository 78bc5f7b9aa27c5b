#pragma once

#include <iosfwd>

#include "harness/load/load.h"

namespace netplay {

/// What a check of a game found.
struct GameVerdict {
  /// Says where the first fault is, and what it is. Empty if there is none.
  std::string fault{};
  std::int64_t ticks = 0;
  /// Whether it stopped short of the scenario's end, to keep within memory.
  bool shortened = false;
  /// What may be meant, but would change a run's figures.
  std::vector<std::string> warnings{};
};

/// Called at every tick of a check, which it may end by throwing.
using OnCheckTick = std::function<void()>;

/// Looks for the faults that ruin prediction, with the scenario's bots and no network. It calls `srand`, and waits
/// until the wall clock's second changes. Throws OutsideError if the game fails.
GameVerdict check_game(const Scenario& scenario, const OnCheckTick& on_tick = {});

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
