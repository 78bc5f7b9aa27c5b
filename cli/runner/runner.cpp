#include "cli/runner/runner.h"

#include <uv.h>

#include <numeric>

#include "cli/formats/outputs.h"
#include "cli/options/live_flags.h"
#include "cli/terminal/progress.h"
#include "harness/match/network.h"
#include "harness/probe/probe_writer.h"
#include "harness/trials/trials.h"
#include "netem/base/sorted.h"
#include "netem/os/files.h"
#include "netem/os/thread_pool.h"

namespace netplay {

Flags batch_flags() {
  return {
      {"--jobs", "N", "Cores for runs and large matches; results do not change (default: all; 1 with --clock real)"},
      {"--timing", "", "Also measure the CPU time of a host's tick or of the deepest rollback"}};
}

unsigned jobs_of(const Arguments& arguments) {
  return static_cast<unsigned>(arguments.integer("--jobs", 1, 1024)
                                   .value_or(plays_one_run_at_a_time(arguments) ? 1 : uv_available_parallelism()));
}

Runner::Runner(const Arguments& arguments, const Console& console, bool has_one_scenario)
    : arguments_(arguments), console_(console), has_one_scenario_(has_one_scenario), jobs_(jobs_of(arguments)) {}

void Runner::play_batch(const std::string& label, const std::vector<double>& efforts,
                        const std::function<void(std::size_t, const Play&)>& task, double plays) {
  std::vector<std::size_t> order(efforts.size());
  std::iota(order.begin(), order.end(), 0);
  sort_stably(order, [&](std::size_t a, std::size_t b) { return efforts[a] > efforts[b]; });
  const double all_effort = std::accumulate(efforts.begin(), efforts.end(), 0.0);
  const auto playable =
      static_cast<std::size_t>(std::ranges::count_if(efforts, [](double effort) { return effort > 0; }));
  std::atomic<double> done{0};
  Progress progress(console_, label);
  ThreadPool pool(jobs_);
  pool.run(order.size(), [&](std::size_t turn) {
    stop_if_interrupted();
    const std::size_t index = order[turn];
    std::atomic<double> counted{0};
    std::atomic<double> played{0};
    const auto on_progress = [&](double fraction) {
      pool.stop_if_abandoned(turn);
      fraction = std::min(1.0, (played + fraction) / plays);
      if (double before = counted; fraction - before > 0.002 && counted.compare_exchange_strong(before, fraction))
        done += (fraction - before) * efforts[index];
      progress.update(done.load(std::memory_order_relaxed) / all_effort);
    };
    const auto play_on_cores = [&](const Scenario& scenario, const SeedPlan& seeds, unsigned cores) {
      RunResult result = play(
          scenario, {.on_progress = on_progress, .jobs = cores, .timing = arguments_.has("--timing"), .seeds = seeds});
      played += 1;
      return result;
    };
    // When fewer scenarios remain than cores, each runs its seeds in parallel on the spare cores.
    const std::size_t concurrent =
        std::clamp<std::size_t>(playable - std::min(playable, turn - turn % jobs_), 1, jobs_);
    task(index, {play_on_cores, static_cast<unsigned>((jobs_ + concurrent - 1) / concurrent)});
    done += (1 - counted) * efforts[index];
  });
  // Ctrl-C also ends a game's process. That must be reported as an interrupt, and not as a crash.
  stop_if_interrupted();
}

std::vector<std::string> Runner::files_of_one_run(const Scenario& scenario, std::string_view extension) const {
  std::vector<std::string> paths = out_files(arguments_, extension);
  if (paths.empty() || (has_one_scenario_ && scenario.repeat == 1)) return paths;
  throw InputError("--out: a {} file holds one run; give one scenario, with a repeat of 1", extension);
}

void Runner::record_trace(const Scenario& scenario, JournalOptions& journal) {
  for (const std::string& path : files_of_one_run(scenario, ".trace")) trace_files_.emplace_back(path);
  if (trace_files_.empty()) return;
  trace_writer_.emplace(scenario, [this](std::string_view text) {
    for (AtomicFile& file : trace_files_) file.write(text);
  });
  journal.on_second = [this](const Moment& second) { trace_writer_->write(second); };
}

RunResult Runner::play(const Scenario& scenario, PlayOptions options) {
  options.detail = detail;
  RunResult result = play_and_keep_recordings(scenario, options);
  if (advises) advise(scenario, result, options);
  return result;
}

// Each trial of a user's game gets a process of its own, so that it can use a core, and may crash.
void Runner::advise(const Scenario& scenario, RunResult& result, const PlayOptions& options) {
  game_status().in_single_run = false;
  const bool is_library = scenario.game.source.is_library();
  const PlayTrial play_trial = [&](const Scenario& trial, unsigned jobs) {
    const PlayOptions own{
        .on_progress = [](double /*fraction*/) { stop_if_interrupted(); }, .jobs = jobs, .detail = Detail::kClients};
    return is_library && can_watch(arguments_) ? workers_.play(trial, own, nullptr)
                                               : play_and_record(trial, own, nullptr);
  };
  // A trial could not repeat the figures of a run in real time.
  try_cures(scenario, result, arguments_.has("--realtime") ? nullptr : play_trial,
            is_library && !can_watch(arguments_) ? 1 : options.jobs);
}

RunResult Runner::play_and_keep_recordings(const Scenario& scenario, PlayOptions options) {
  for (const std::string_view extension : kRecordingExtensions)
    if (!scenario.phases.empty() && !out_files(arguments_, extension).empty())
      throw InputError("--out: a {} file records one phase; choose it with --phase NAME", extension);
  record_trace(scenario, options.match.journal);
  if (live_game) return play_live(scenario, *live_game, options, tests_repeat);
  if (const std::vector<std::string> paths = files_of_one_run(scenario, ".pcap"); !paths.empty())
    options.match.tap = capture_tap(scenario, capture_.emplace(paths));
  ProbeWriter probes(scenario, [this](std::string_view line) {
    for (AtomicFile& file : probe_files_) file.write(line);
  });
  for (const std::string& path : files_of_one_run(scenario, ".log")) {
    if (!scenario.has(kHasHost))
      throw InputError("--out: a .log file holds a server's probes, and authority peers has none");
    probe_files_.emplace_back(path);
    options.match.watcher = &probes;
  }
  std::unique_lock one_scenario(replay_mutex_, std::defer_lock);
  ByteSink records;
  if (const std::vector<std::string> paths = out_files(arguments_, ".replay"); !paths.empty()) {
    one_scenario.lock();
    if (!replay_writer_) {
      for (const std::string& path : paths) replay_files_.emplace_back(path);
      replay_writer_.emplace([this](std::string_view bytes) {
        for (AtomicFile& file : replay_files_) file.write(bytes);
      });
    }
    records = [this](std::string_view bytes) { replay_writer_->write(bytes); };
  }

  const bool real_time = arguments_.has("--realtime");
  const bool watched = scenario.game.source.is_library() && can_watch(arguments_);
  const bool single_run = watched && has_one_scenario_ && scenario.repeat == 1;
  if (watched && !single_run && !real_time) return play_in_worker(scenario, options, records);
  game_status().in_single_run = single_run;
  try {
    return real_time ? play_in_real_time(scenario, options, records) : play_and_record(scenario, options, records);
  } catch (const GameError& error) {
    if (!single_run) throw;
    throw OutsideError(error.what() + how_to_repeat(single_run_command(arguments_, scenario.seed)));
  }
}

RunResult Runner::play_in_worker(const Scenario& scenario, const PlayOptions& options, const ByteSink& records) {
  try {
    return workers_.play(scenario, options, records);
  } catch (const OutsideError& error) {
    if (has_one_scenario_) throw;
    // The message is saved in a result, so it must not reveal local folders. If the library is outside the working
    // folder, the shortened repeat command cannot find it, so the full message is also printed.
    const std::string shared = without_library_folders(error.what(), scenario, arguments_);
    if (shared != error.what() && !scenario.game.source.library_path.starts_with(absolute_path("./", "")))
      console_.err(fmt::format("netplay: {}\n", error.what()));
    throw OutsideError(shared);
  }
}

RunResult Runner::play_in_real_time(const Scenario& scenario, PlayOptions options, const ByteSink& records) const {
  RealTimeRecord all;
  std::mutex merging;
  options.driver = [&](const Scenario& played, std::uint64_t seed, const MatchOptions& match,
                       const OnProgress& progress) {
    RealTimeRecord record;
    Measurements measured = run_in_real_time(played, seed, match, progress, record);
    const std::scoped_lock lock(merging);
    all.merge(record);
    return measured;
  };
  RunResult result = play_and_record(scenario, options, records);
  for (RunResult& part : result.parts())
    part.realtime = {Figure::of(all.late_ms, "ms"), all.datagrams_sent, all.datagrams_received};
  const double late_ms = all.late_ms.count() > 0 ? all.late_ms.percentile(0.99) : 0;
  if (late_ms > scenario.rates.tick_ns() / 4e6) {
    console_.warn(
        fmt::format("this machine did not keep up: 1% of events ran over {:.1f} ms late, which affects the metrics; "
                    "without --realtime, results do not depend on the machine",
                    late_ms));
  }
  if (all.datagrams_received < all.datagrams_sent) {
    console_.warn(
        fmt::format("loopback itself lost {} of {} datagrams, but the link's statistics count them as delivered",
                    all.datagrams_sent - all.datagrams_received, all.datagrams_sent));
  }
  return result;
}

std::list<AtomicFile> Runner::take_recordings() {
  if (replay_writer_) replay_writer_->finish();
  std::list<AtomicFile> files = std::move(replay_files_);
  files.splice(files.end(), probe_files_);
  if (trace_writer_) trace_writer_->finish();
  files.splice(files.end(), trace_files_);
  if (capture_) files.splice(files.end(), capture_->take_files());
  return files;
}

}  // namespace netplay
