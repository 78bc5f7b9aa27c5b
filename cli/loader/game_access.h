#pragma once

#include <list>

#include "cli/loader/crash_guard.h"
#include "cli/options/command.h"
#include "harness/check/run_log.h"
#include "harness/load/load.h"
#include "harness/play/play.h"
#include "netem/os/files.h"

namespace netplay {

/// Flags about games, beside --game.
Flags game_flags();
GuardOptions guard_options(const Arguments& arguments);
/// Finds the games that the command line names or allows.
GameFinder game_finder(const Arguments& arguments);

/// Plays scenarios on whatever game they name.
class GamePlayer {
 public:
  /// The endings of --out files that it records.
  static std::vector<std::string_view> recording_endings();

  /// `lone_command` is the command line of a lone scenario, and is empty where there are others to protect from a
  /// crash. A lone run is played in this process, which saves starting a worker.
  explicit GamePlayer(const Arguments& arguments, std::string lone_command = "");

  /// Safe from several threads. Throws OutsideError if the game fails.
  Json play(const Scenario& scenario, const PlayOptions& options);
  void commit_recordings();

 private:
  Json play_guarded(const Scenario& scenario, const PlayOptions& options, const ByteSink& records) const;

  Arguments arguments_;
  GuardOptions guard_;
  std::string lone_command_;
  /// Held for a whole scenario, since a log holds one after another.
  std::mutex recording_;
  std::list<AtomicFile> log_files_;
  std::optional<RunLogWriter> log_;
};

}  // namespace netplay
