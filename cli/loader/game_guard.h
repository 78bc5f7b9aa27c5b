#pragma once

#include <functional>

#include "harness/game/call_site.h"

namespace netplay {

/// The state of a child process that runs a user's game. It lives in shared memory, where the parent can read it after
/// a crash or during a hang. Its initial state must be all zero bytes.
struct GameStatus {
  /// How the process exited. `_exit` runs no handler that could record it, so kImmediateExit is the default.
  enum class ExitCall : std::uint8_t { kImmediateExit, kExit, kQuickExit };

  CallSite call_site;  ///< The game callback that is running, with its tick and seed.
  std::atomic<ExitCall> exit_call{};
  std::atomic<bool> in_game{};        ///< True inside `guard_loaded_game`.
  std::atomic<bool> in_single_run{};  ///< The command has one scenario and one seed, played without a worker.
  std::atomic<bool> finished{};       ///< The work is done, so the exit code is netplay's and not the game's.
  std::atomic<double> progress{};     ///< The fraction of a worker's current job that is done, from 0 to 1.
};

/// The status of this process. No other process sees it until `share_game_status` is called.
GameStatus& game_status();
/// Moves this process's status into the shared memory page that its parent passed as a file descriptor.
void share_game_status(int page_descriptor);
/// Whether a parent process is watching this one for crashes and hangs.
bool is_watched();

/// Runs `work`, which uses a loaded game, on one thread at a time. It reports each callback to the parent process, and
/// sends the game's prints and exception stacks to standard error, so that they cannot mix with results.
void guard_loaded_game(const std::function<void()>& work);
/// Like `guard_loaded_game`, but under Node it runs `work` on the JavaScript thread. Calls may be nested.
void enter_loaded_game(const std::function<void()>& work);

}  // namespace netplay
