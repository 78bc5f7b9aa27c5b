#pragma once

#include "cli/loader/game_guard.h"
#include "cli/options/command.h"
#include "netem/os/child_process.h"

namespace netplay {

/// The first argument of a watched child process. The second is the file descriptor of the shared memory page.
constexpr std::string_view kWatchedWord = "--internal-watched";

/// Declares that this executable handles kWatchedWord, so it can start itself as a child. Test programs cannot.
void enable_watching();
/// Whether a loaded game may be run in a watched child process. --in-process turns that off.
bool can_watch(const Arguments& arguments);
/// Whether this command must start again in a child process, to guard a loaded game or to run under Node.
bool needs_watched_process(const Arguments& arguments);
/// The value of --game-timeout, or 10 by default. Throws InputError.
double game_timeout_seconds(const Arguments& arguments);

/// A child netplay process that runs a user's game, so that the parent can report if the game crashes, hangs or exits.
class WatchedProcess {
 public:
  /// Starts netplay with the arguments `words`, or as a worker that waits for jobs if there are none. `under_node` runs
  /// it inside Node, for a JavaScript game. A game that stays in one callback for `timeout_seconds` is killed.
  WatchedProcess(std::span<const std::string> words, bool under_node, double timeout_seconds);

  /// Waits up to 20 ms, and kills the child if its game hangs. Returns false once it has ended and its output is read.
  bool wait();
  /// Why the child ended, such as "the game crashed (SIGSEGV, a bad memory access) in step at tick 30, seed 1".
  std::string failure() const;

  const GameStatus& status() const { return *reinterpret_cast<const GameStatus*>(page_.contents().bytes.data()); }
  ChildProcess& child() { return child_; }

 private:
  SharedPage page_;  ///< The memory, shared with the child, that holds its GameStatus.
  ChildProcess child_;
  double timeout_seconds_;  ///< A game that stays this long in one callback and tick has hung.
  Nanos next_poll_ns_ = 0;  ///< When `wait` next checks for a hang.
  std::tuple<Callback, std::int64_t, std::uint64_t> last_seen_{};  ///< The callback, tick and seed at the last check.
  double stuck_seconds_ = 0;                                       ///< How long the game has stayed at `last_seen_`.
};

/// Runs a whole command in a watched child, and returns its exit code. Throws OutsideError if the game ends the child.
int run_watched(std::span<const std::string> words, const Arguments& arguments);

}  // namespace netplay
