#pragma once

#include "cli/worker/worker.h"
#include "harness/live/live_run.h"
#include "harness/result/trace_file.h"
#include "netem/formats/pcap.h"

namespace netplay {

/// The extensions of --out files that are recorded during a run, and not rendered from its result.
inline constexpr std::array<std::string_view, 4> kRecordingExtensions{".trace", ".replay", ".pcap", ".log"};
inline constexpr std::span<const std::string_view> kLiveRecordingExtensions = std::span(kRecordingExtensions).first(1);

Flags batch_flags();                           ///< --jobs and --timing.
unsigned jobs_of(const Arguments& arguments);  ///< How many runs may be played at once. Throws InputError.

/// Plays scenarios as the flags ask: in virtual or real time, here or in a worker process, and with any recordings.
class Runner {
 public:
  struct Play {  ///< Plays all seeds of one scenario for a task of a batch. It is thread-safe.
    std::function<RunResult(const Scenario&, const SeedPlan&, unsigned cores)> on_cores;
    unsigned cores = 1;  ///< The task's share of --jobs.

    RunResult operator()(const Scenario& scenario, const SeedPlan& seeds) const {
      return on_cores(scenario, seeds, cores);
    }
  };

  /// With `has_one_scenario` and one seed, a loaded game runs without a worker, since a crash can affect no other run.
  /// Throws InputError if --jobs is not valid.
  Runner(const Arguments& arguments, const Console& console, bool has_one_scenario = false);

  /// Calls `task` on --jobs threads for each index of `efforts`, and waits for all. An effort is a task's relative run
  /// time: the longest start first, and it weights the task in the progress line, which is named `label`. `play` plays
  /// all seeds of a scenario, and the progress assumes that each task calls it about `plays` times.
  void play_batch(const std::string& label, const std::vector<double>& efforts,
                  const std::function<void(std::size_t index, const Play& play)>& task, double plays = 1);
  /// Plays all seeds of one scenario. It is thread-safe. Throws OutsideError if the game fails.
  RunResult play(const Scenario& scenario, PlayOptions options);
  /// Finishes the recordings after a successful command, and returns their files for the caller to commit.
  std::list<AtomicFile> take_recordings();

  Detail detail = Detail::kAll;
  bool advises = false;  ///< Whether `play` also tries the cures of a simulated run's findings.
  /// If this is set, every scenario is played by these real programs instead of the simulation.
  std::optional<LiveGame> live_game;
  bool tests_repeat = false;  ///< Passed to `play_live`.

 private:
  RunResult play_and_keep_recordings(const Scenario& scenario, PlayOptions options);
  void advise(const Scenario& scenario, RunResult& result, const PlayOptions& options);
  /// The --out files with this extension. Throws InputError if there are some, and more than one run.
  std::vector<std::string> files_of_one_run(const Scenario& scenario, std::string_view extension) const;
  void record_trace(const Scenario& scenario, JournalOptions& journal);  ///< If --out names a .trace file.
  /// Calls `Workers::play`. If there are several scenarios, it removes local folder names from an error's message.
  RunResult play_in_worker(const Scenario& scenario, const PlayOptions& options, const ByteSink& records);
  /// Plays over loopback sockets, and warns of late events or lost datagrams. `records`, if set, gets the .replay log.
  RunResult play_in_real_time(const Scenario& scenario, PlayOptions options, const ByteSink& records) const;

  const Arguments& arguments_;
  const Console& console_;
  bool has_one_scenario_;              ///< Whether the command plays only one scenario, with any number of seeds.
  unsigned jobs_;                      ///< How many runs may be played at once (--jobs).
  Workers workers_{arguments_};        ///< The child processes that play a user's loaded game.
  std::optional<PcapWriter> capture_;  ///< Writes the .pcap files of --out.
  std::list<AtomicFile> probe_files_;  ///< The .log files of --out, which get the run as a real game's probe lines.
  std::list<AtomicFile> trace_files_;
  std::optional<TraceWriter> trace_writer_;
  /// Locked for a whole scenario while a .replay log is recorded, so that runs do not interleave in the log.
  std::mutex replay_mutex_;
  std::list<AtomicFile> replay_files_;
  std::optional<RunLogWriter> replay_writer_;
};

}  // namespace netplay
