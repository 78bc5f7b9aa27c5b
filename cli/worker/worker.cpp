#include "cli/worker/worker.h"

#include "cli/loader/game_library.h"
#include "cli/runtimes/runtimes.h"
#include "harness/result/result.h"
#include "harness/scenario/settings.h"
#include "netem/os/system.h"

namespace netplay {
namespace {

enum class Tag : char { kRecords = 'L', kResult = 'R', kFailure = 'F' };

/// A sweep over many builds of a game would otherwise keep a process for each.
constexpr std::size_t kMaxIdleWorkers = 256;

struct Job {
  Json scenario;
  bool timing = false;
  bool records = false;
  Detail detail = Detail::kAll;
  /// A native game, or a library that it uses, may keep state that even unloading would not clear.
  bool needs_fresh_process = false;
  std::optional<AutoSeeds> auto_seeds{};

  void serialize(JsonFields& json) {
    json("scenario", scenario)("timing", timing)("records", records)("detail", detail);
    json("needs_fresh_process", needs_fresh_process).if_any("auto_seeds", auto_seeds);
  }
};

/// Removes and returns the first message in `bytes`, or returns nothing if it has not fully arrived.
std::optional<std::pair<Tag, std::string_view>> take_message(std::string_view& bytes) {
  const std::size_t line_end = bytes.find('\n', 1);
  if (line_end == std::string_view::npos) return std::nullopt;
  const std::optional<std::size_t> size = parse_integer(bytes.substr(1, line_end - 1));
  if (!size) return {{Tag::kFailure, "the game wrote to descriptor 3, which is netplay's own"}};
  if (bytes.size() - line_end - 1 < *size) return std::nullopt;
  const std::pair message{static_cast<Tag>(bytes[0]), bytes.substr(line_end + 1, *size)};
  bytes.remove_prefix(line_end + 1 + *size);
  return message;
}

// After a failure it exits with _Exit, because the game's static destructors could crash or hang.
void send_message(Tag tag, std::string_view body) {
  static_cast<void>(std::fflush(nullptr));
  const std::string message = fmt::format("{}{}\n{}", static_cast<char>(tag), body.size(), body);
  if (write_all(ChildProcess::kChannel, message) < 0 || tag == Tag::kFailure) std::_Exit(kExitPassed);
}

RunResult do_job(const Job& job) {
  const Scenario scenario =
      load_scenario({.scenario = "the scenario", .document = job.scenario},
                    [](const std::string& path, const Origin& /*origin*/) { return load_game_library(path); });
  game_status().call_site.start_run(scenario.seed);
  const auto on_progress = [](double fraction) { game_status().progress.store(fraction, std::memory_order_relaxed); };
  const ByteSink send_records = [](std::string_view bytes) { send_message(Tag::kRecords, bytes); };
  return play_and_record(
      scenario, {.on_progress = on_progress, .timing = job.timing, .detail = job.detail, .seeds = {job.auto_seeds}},
      job.records ? send_records : nullptr);
}

}  // namespace

std::unique_ptr<WatchedProcess> Workers::take_or_start_worker(const std::string& library_path) {
  if (const std::scoped_lock lock(mutex_); idle_.contains(library_path))
    return std::move(idle_.extract(library_path).mapped());
  return std::make_unique<WatchedProcess>(std::span<const std::string>(), is_node_module(library_path),
                                          game_timeout_seconds(arguments_));
}

RunResult Workers::play(const Scenario& scenario, const PlayOptions& options, const ByteSink& records) {
  const GameSource& source = scenario.game.source;
  const Job job{with_library_path(scenario), options.timing,         static_cast<bool>(records), options.detail,
                !source.has_runtime,         options.seeds.automatic};
  std::unique_ptr<WatchedProcess> process = take_or_start_worker(source.library_path);
  WatchedProcess& worker = *process;
  worker.child().send(write_json_line(to_json(job)) + "\n");
  const auto failed = [&](std::string_view failure) {
    const std::uint64_t seed = std::max(scenario.seed, worker.status().call_site.seed.load());
    return OutsideError(printable(failure) + how_to_repeat(command_for_one_run(scenario, seed, arguments_)));
  };
  std::string& unread = worker.child().received();
  while (worker.wait()) {
    stop_if_interrupted();
    std::string_view rest = unread;
    while (const auto message = take_message(rest)) {
      const auto [tag, body] = *message;
      if (tag == Tag::kResult) {
        const Json result = parse_json(std::string(body), "the worker's result");
        unread.clear();
        const std::scoped_lock lock(mutex_);
        if ((source.has_runtime || kSystem.can_fork) && idle_.size() < kMaxIdleWorkers)
          idle_.emplace(source.library_path, std::move(process));
        return std::get<RunResult>(result_from_json(result));
      }
      if (tag == Tag::kFailure) throw failed(body);
      if (tag == Tag::kRecords && records) records(body);
    }
    unread.erase(0, unread.size() - rest.size());
    if (options.on_progress) options.on_progress(worker.status().progress);
  }
  stop_if_interrupted();
  throw failed(worker.failure());
}

RunResult play_and_record(const Scenario& scenario, PlayOptions options, const ByteSink& records) {
  // Seeds run one at a time if they would interleave in a log, or share a loaded game's global state.
  if (records || scenario.game.source.is_library()) options.jobs = 1;
  std::optional<RunRecorder> recorder;
  if (records) options.match.world_listener = recorder.emplace(scenario, records).listener();
  RunResult result;
  scenario.game.source.enter([&] { result = play(scenario, options); });
  if (recorder) recorder->flush();
  return result;
}

void run_worker() {
  try {
    // Build the table of settings before forking, so that each fork inherits it.
    scenario_settings();
    for (std::string line = read_line_from_channel(); !line.empty(); line = read_line_from_channel()) {
      const Job job = from_json<Job>(parse_json(line, "the worker's job"));
      const auto answer = [&] {
        const RunResult result = do_job(job);
        game_status().call_site.start_run(0);
        game_status().progress = 0;
        send_message(Tag::kResult, write_json_line(result_json(result)));
      };
      if (job.needs_fresh_process)
        run_in_fork(answer, game_status().finished);
      else
        answer();
    }
    std::_Exit(kExitPassed);
  } catch (const FormattedError& error) {
    send_message(Tag::kFailure, error.what());
  } catch (const std::bad_alloc&) {
    send_message(Tag::kFailure, "out of memory");
  } catch (const std::exception& error) {
    send_message(Tag::kFailure,
                 fmt::format("a fault in netplay itself, or memory that the game damaged: {}", error.what()));
  }
  broken_invariant("a worker ends with its last message");
}

}  // namespace netplay
