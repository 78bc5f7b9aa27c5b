#pragma once

#include <mutex>

#include "cli/worker/worker.h"
#include "harness/live/live_run.h"
#include "netem/formats/pcap.h"

namespace netplay {

/// The endings of --out files that are recorded during a run, and not rendered from its result.
inline constexpr std::array<std::string_view, 3> kRecordingEndings{".replay", ".pcap", ".log"};

/// Plays scenarios in the way that the command line asks.
class Runner {
 public:
  /// `is_lone` says that there is one scenario. Its only run needs no worker, since a crash can spoil no other.
  Runner(const Arguments& arguments, const Console& console, bool is_lone = false);

  /// Safe from several threads. Throws OutsideError if the game fails.
  RunResult play(const Scenario& scenario, PlayOptions options);
  /// Ends the recordings, once all has gone well, and gives their files to be committed.
  std::list<AtomicFile> take_recordings();

  /// Of simulated runs, as in PlayOptions.
  bool explains = true;
  /// If there is one, it plays every scenario.
  std::optional<LiveGame> live_game;

 private:
  RunResult play_apart(const Scenario& scenario, const PlayOptions& options, const ByteSink& records);
  RunResult play_in_real_time(const Scenario& scenario, PlayOptions options, const ByteSink& records) const;

  const Arguments& arguments_;
  const Console& console_;
  bool is_lone_;
  Workers workers_{arguments_};
  std::optional<PcapWriter> capture_;
  std::list<AtomicFile> probe_files_;
  /// Held for a whole scenario, since a log holds one after another.
  std::mutex logging_;
  std::list<AtomicFile> log_files_;
  std::optional<RunLogWriter> log_;
};

}  // namespace netplay
