#pragma once

#include "harness/live/live_command.h"
#include "harness/live/log_folder.h"
#include "harness/live/run_trace.h"
#include "harness/match/match.h"
#include "harness/result/parts.h"
#include "netem/os/resources.h"

namespace netplay {

struct LiveGame {  ///< The commands and options with which netplay starts a real game.
  LiveCommand server;
  LiveCommand client;  ///< The command that is started once for each player.
  Clock clock = Clock::kReal;
  /// How long to wait for the server to listen, and then again for all clients to send their first packet. On the
  /// virtual clock, it is also how long a program may work without waiting.
  Nanos start_timeout_ns = 30 * kSecond;
  /// Creates the folder that saves the programs' output for one run. If this is empty, no output is saved.
  std::function<std::unique_ptr<LogFolder>(const Scenario&, std::uint64_t seed)> folder_for_logs{};
  std::function<void(const std::string&)> warn{};  ///< Shows a warning to the user.
};

/// What the clock observed: how well the machine kept up with the real one, or what may escape the virtual one.
struct LiveRecord {
  Histogram late_ms;                     ///< How long after its due time each packet was forwarded.
  std::uint64_t lost_outside_links = 0;  ///< Datagrams and connections that overflowed, were refused, or were not sent.
  MachineTimes machine;
  std::string cycle_counter_reader;  ///< The name of a program that reads the cycle counter. Empty if none does.
};

/// Starts the game's programs, plays one seed of a live scenario with them, and stops them. `trace` may be null.
/// Throws OutsideError if a program dies or never connects, ClockEscape, and InputError for a bad probe.
Measurements run_real_programs(const Scenario& scenario, std::uint64_t seed, const LiveGame& game,
                               const OnProgress& on_progress, LiveRecord& record, RunTrace* trace = nullptr);

}  // namespace netplay
