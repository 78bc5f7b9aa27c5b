#pragma once

#include "harness/live/live_game.h"
#include "harness/live/run_trace.h"
#include "harness/match/match.h"
#include "netem/os/resources.h"

namespace netplay {

/// What the clock observed: how well the machine kept up with the real one, or what may escape the virtual one.
struct LiveRecord {
  Histogram late_ms;                     ///< How long after its due time each packet was forwarded.
  std::uint64_t lost_outside_links = 0;  ///< Datagrams and connections that overflowed, were refused, or were not sent.
  MachineTimes machine;
  std::string cycle_counter_reader;  ///< The name of a program that reads the cycle counter. Empty if none does.
};

/// Starts the game's programs, plays one seed of a live scenario with them, and stops them. `trace` may be null.
/// Throws OutsideError if the server dies or a client never connects, ClockEscape, and InputError for a bad probe.
Measurements run_real_programs(const Scenario& scenario, std::uint64_t seed, const LiveGame& game,
                               const OnProgress& on_progress, LiveRecord& record, RunTrace* trace = nullptr,
                               const JournalOptions& journal = {});

}  // namespace netplay
