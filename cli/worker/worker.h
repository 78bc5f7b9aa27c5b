#pragma once

// A worker is this same program, started to play one scenario of a loaded game. The job goes to its standard input as
// JSON. It answers on descriptor 3, in messages of a tag, the length of the body in decimal, a newline and the body.
// Its last message may instead be a tag and one line, which is all that a signal handler can manage.

#include "cli/loader/crash_guard.h"
#include "harness/check/run_log.h"
#include "harness/play/play.h"

namespace netplay {

/// The one word on a worker's command line.
constexpr std::string_view kWorkerWord = "--internal-game-worker";
constexpr int kWorkerChannel = 3;

enum class WorkerMessage : char { kSeed = 'S', kProgress = 'P', kRecords = 'L', kResult = 'R', kFailure = 'F' };

/// A game's failure, and the seed that was being played.
class GameFailure : public OutsideError {
 public:
  GameFailure(const std::string& message, std::uint64_t failed_seed) : OutsideError(message), seed(failed_seed) {}
  std::uint64_t seed;
};

/// The whole life of a worker.
[[noreturn]] void run_worker();

/// Says that this program calls `run_worker` when it is given kWorkerWord. Until then there are no workers.
void enable_workers();
bool workers_enabled();

/// Plays in a worker. `records` may be empty; otherwise it gets the records of a run log. Safe from several threads.
/// Throws GameFailure, OutsideError or Interrupted.
Json play_in_worker(const Scenario& scenario, const PlayOptions& options, const GuardOptions& guard,
                    const ByteSink& records);

/// Plays in this process, recording likewise.
Json play_and_record(const Scenario& scenario, PlayOptions options, const ByteSink& records);

}  // namespace netplay
