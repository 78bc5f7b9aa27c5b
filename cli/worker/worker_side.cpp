#include <fmt/core.h>
#include <uv.h>

#include <csignal>
#include <cstdio>
#include <iostream>
#include <iterator>

#include "cli/loader/game_library.h"
#include "cli/options/command.h"
#include "cli/worker/worker.h"
#include "harness/load/load.h"
#include "netem/text/text.h"

namespace netplay {
namespace {

/// Each message wakes the parent, which would cost a short run a good part of its time.
constexpr std::uint64_t kProgressPeriodNs = 100 * kMillisecond;

[[noreturn]] void leave_worker(int code) {
  // The game's static destructors could still crash or hang, and the result does not need them.
  static_cast<void>(std::fflush(nullptr));
  exit_at_once(code);
}

void send_message(WorkerMessage tag, std::string_view body) {
  // With nobody listening there is no reason to go on.
  if (!write_to_descriptor(kWorkerChannel, fmt::format("{}{}\n{}", static_cast<char>(tag), body.size(), body))) {
    leave_worker(kExitOutsideFailure);
  }
}

[[noreturn]] void fail_job(std::string_view message) {
  static_cast<void>(std::fflush(nullptr));
  write_to_descriptor(kWorkerChannel,
                      fmt::format("{}{}\n", static_cast<char>(WorkerMessage::kFailure), printable(message)));
  leave_worker(kExitOutsideFailure);
}

[[noreturn]] void do_job(const Json& job) {
  const GuardOptions guard{.timeout_seconds = job["timeout_seconds"].number()};
  const CrashGuard guarded(guard, {kWorkerChannel, {static_cast<char>(WorkerMessage::kFailure)}, ""});
  const Scenario scenario =
      load_scenario({.scenario = "the scenario", .document = job["scenario"]},
                    [&](const std::string& path, const std::string& /*named_in*/) -> const netplay_game& {
                      return load_game_library(path, guard);
                    });
  PlayOptions options;
  options.match.audits = job["audits"].flag();
  options.timing = job["timing"].flag();
  options.driver = [](const Scenario& played, std::uint64_t seed, const MatchOptions& match,
                      const OnProgress& on_progress) {
    send_message(WorkerMessage::kSeed, std::to_string(seed));
    return run_in_virtual_time(played, seed, match, on_progress);
  };
  options.on_progress = [sent_ns = uv_hrtime()](double share) mutable {
    if (uv_hrtime() < sent_ns + kProgressPeriodNs) return;
    sent_ns = uv_hrtime();
    send_message(WorkerMessage::kProgress, write_json_line(share));
  };
  ByteSink records;
  if (job["records"].flag()) records = [](std::string_view bytes) { send_message(WorkerMessage::kRecords, bytes); };
  const Json result = play_and_record(scenario, options, records);
  static_cast<void>(std::fflush(nullptr));
  send_message(WorkerMessage::kResult, write_json_line(result));
  leave_worker(kExitPassed);
}

}  // namespace

Json play_and_record(const Scenario& scenario, PlayOptions options, const ByteSink& records) {
  // A log holds one run after another, and a loaded game may keep state that threads would share.
  if (records || is_loaded_game(*scenario.game.table)) options.jobs = 1;
  if (!records) return play(scenario, options);
  RunRecorder recorder(scenario, records);
  options.match.world_listener = recorder.listener();
  Json result = play(scenario, options);
  recorder.flush();
  return result;
}

void run_worker() {
  // A terminal sends Ctrl-C to the worker too, but it is the parent's to act on.
  static_cast<void>(std::signal(SIGINT, SIG_IGN));
  keep_from_children(kWorkerChannel);
  try {
    do_job(parse_json({std::istreambuf_iterator<char>(std::cin), {}}, "the worker's job"));
  } catch (const InputError& error) {
    fail_job(error.what());
  } catch (const OutsideError& error) {
    fail_job(error.what());
  } catch (const std::bad_alloc&) {
    fail_job("out of memory");
  } catch (const std::exception& error) {
    fail_job(fmt::format("a fault in netplay itself, or memory that the game damaged: {}", error.what()));
  }
}

}  // namespace netplay
