#pragma once

#include <functional>

#include "harness/game/call_site.h"

namespace netplay {

/// What a process that runs a loaded game shows the parent that watches it. All zeros is its first state.
struct GameStatus {
  /// `_exit` runs no handler, so it is what is left when the others have not been seen.
  enum class ExitCall : std::uint8_t { kImmediateExit, kExit, kQuickExit };

  CallSite call_site;
  std::atomic<ExitCall> exit_call{};
  std::atomic<bool> in_game{};
  std::atomic<bool> in_lone_run{};
  std::atomic<bool> finished{};  ///< It has done its work, so its exit code is its own.
  std::atomic<double> progress{};
};

/// This process's. Nobody reads it until `show_game_status` has moved it to the parent's page.
GameStatus& game_status();
void show_game_status(int page_descriptor);
bool is_watched();

/// Is put around all use of a loaded game. It shows the parent where the game is, keeps other threads out of it, and
/// sends what it prints to standard error, away from results. The stack of an exception goes there too.
void guard_loaded_game(const std::function<void()>& work);
/// The same, on the thread that may call the game. One inside another adds nothing.
void enter_loaded_game(const std::function<void()>& work);

}  // namespace netplay
