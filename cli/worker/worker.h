#pragma once

// A worker is a watched child process that plays scenarios of a loaded game. It reads each job from a pipe as one line
// of JSON. Each reply on that pipe is a tag letter, the body's length in decimal, a newline, and the body.

#include <map>
#include <mutex>

#include "cli/worker/watched_process.h"
#include "harness/check/run_log.h"
#include "harness/play/play.h"

namespace netplay {

/// The scenario's resolved settings, with the full path of the game's library in `game.name`.
Json with_library_path(const Scenario& scenario);

/// A shell command that plays one seed of this scenario. It adds --set for what the flags lack, as for a sweep's cell.
std::string command_for_one_run(const Scenario& scenario, std::uint64_t seed, const Arguments& arguments);

/// A shell command that repeats a command of one scenario and one seed. It keeps --realtime.
std::string single_run_command(const Arguments& arguments, std::uint64_t seed);

/// Removes local folder names from an error message, so that it can be saved in a result. A library's path becomes
/// relative if it is under the working folder, and else only its file name is kept.
std::string without_library_folders(std::string message, const Scenario& scenario, const Arguments& arguments);

/// The suffix for a game's error message that tells the user how to reproduce the failure.
inline std::string how_to_repeat(const std::string& command) {
  return "; to repeat it (add --in-process under a debugger): " + command;
}

/// A pool of child processes that play a loaded game for one command. A worker whose job succeeds may be reused.
class Workers {
 public:
  explicit Workers(const Arguments& arguments) : arguments_(arguments) {}

  /// Plays a scenario in a worker. `records`, if set, receives the bytes of a .replay log. It is thread-safe. Throws
  /// Interrupted, or OutsideError with a command that reproduces the game's failure.
  RunResult play(const Scenario& scenario, const PlayOptions& options, const ByteSink& records);

 private:
  std::unique_ptr<WatchedProcess> take_or_start_worker(const std::string& library_path);

  const Arguments& arguments_;
  std::mutex mutex_;                                                  ///< Guards `idle_`.
  std::multimap<std::string, std::unique_ptr<WatchedProcess>> idle_;  ///< Waiting workers, by their game's path.
};

/// Plays a scenario in this process. `records`, if set, receives the bytes of a .replay log.
RunResult play_and_record(const Scenario& scenario, PlayOptions options, const ByteSink& records);

/// The main loop of a worker process. It exits when its pipe closes or a job fails.
[[noreturn]] void run_worker();

}  // namespace netplay
