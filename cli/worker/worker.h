#pragma once

// A worker is a watched process that plays scenarios of a loaded game. Each job goes to its channel as a line of JSON.
// It answers there, in messages of a tag, the length of the body in decimal, a newline and the body.

#include <map>
#include <mutex>

#include "cli/worker/watched_process.h"
#include "harness/check/run_log.h"
#include "harness/play/play.h"

namespace netplay {

/// The resolved scenario, with the whole path of its library.
Json with_library_path(const Scenario& scenario);

/// A shell command that plays one seed of this scenario alone. The scenario may be a cell of a sweep, which the
/// arguments do not spell out.
std::string command_for_one_run(const Scenario& scenario, std::uint64_t seed, const Arguments& arguments);

/// The same for the only run of a command.
std::string lone_run_command(const Arguments& arguments, std::uint64_t seed);

/// A failure's message as a result may hold it: a library is named from the working folder if it is in there, and else
/// by its file alone.
std::string without_library_folders(std::string message, const Scenario& scenario, const Arguments& arguments);

/// The end of a message on a game's failure.
inline std::string how_to_repeat(const std::string& command) {
  return "; to repeat it (add --in-process under a debugger): " + command;
}

/// The workers of one command. Each takes job after job, until one fails.
class Workers {
 public:
  explicit Workers(const Arguments& arguments) : arguments_(arguments) {}

  /// `records` may be empty; otherwise it gets the records of a run log. Safe from several threads. Throws
  /// OutsideError, with the command that repeats the failure, or Interrupted.
  RunResult play(const Scenario& scenario, const PlayOptions& options, const ByteSink& records);

 private:
  std::unique_ptr<WatchedProcess> take(const std::string& library_path);

  const Arguments& arguments_;
  std::mutex mutex_;
  std::multimap<std::string, std::unique_ptr<WatchedProcess>> idle_;  ///< By the path of their game.
};

/// Plays in this process, recording likewise.
RunResult play_and_record(const Scenario& scenario, PlayOptions options, const ByteSink& records);

/// The whole life of a worker.
[[noreturn]] void run_worker();

}  // namespace netplay
