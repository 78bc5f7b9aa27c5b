#pragma once

#include "cli/loader/game_guard.h"
#include "cli/options/command.h"
#include "netem/os/child_process.h"

namespace netplay {

/// The first word on the command line of a watched process. The descriptor of its page follows.
constexpr std::string_view kWatchedWord = "--internal-watched";

/// Says that this program knows kWatchedWord. Until then no process is watched.
void enable_watching();
/// Whether this command may start a watched process.
bool can_watch(const Arguments& arguments);
/// Whether the whole of it must be run in one.
bool needs_watched_process(const Arguments& arguments);
/// From --game-timeout. Throws InputError.
double game_timeout_seconds(const Arguments& arguments);

/// This program, started again to run a loaded game, which may then crash, hang or exit as it likes.
class WatchedProcess {
 public:
  /// With no words it is a worker.
  WatchedProcess(std::span<const std::string> words, bool under_node, double timeout_seconds);

  /// Waits a little, and ends the process if its game hangs. Returns false once there is no more to hear.
  bool wait();
  /// Such as "the game crashed (SIGSEGV, a bad memory access) in step at tick 30, seed 1".
  std::string failure() const;

  const GameStatus& status() const { return *reinterpret_cast<const GameStatus*>(page_.contents().bytes.data()); }
  ChildProcess& child() { return child_; }

 private:
  SharedPage page_;
  ChildProcess child_;
  double timeout_seconds_;
  Nanos next_look_ns_ = 0;
  std::tuple<Callback, std::int64_t, std::uint64_t> last_seen_{};
  double stuck_seconds_ = 0;
};

/// Runs a whole command in a watched process, and gives its exit code. Throws OutsideError if the game ends it.
int run_watched(std::span<const std::string> words, const Arguments& arguments);

}  // namespace netplay
