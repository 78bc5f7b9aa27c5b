#pragma once

// The two ways to play netplay's own netcode: in virtual time, and by the wall clock.

#include "harness/match/simulated_netcode.h"

namespace netplay {

/// Plays one run, jumping time from event to event.
Measurements run_in_virtual_time(const Scenario& scenario, std::uint64_t seed, const MatchOptions& options = {},
                                 const OnProgress& on_progress = {});

/// How well the machine kept up with a run in real time.
struct RealTimeRecord {
  /// For each tick, frame, send and arrival: from when it was due to when it ran.
  Histogram late_ms;
  std::uint64_t datagrams_sent = 0;
  std::uint64_t datagrams_received = 0;

  void merge(const RealTimeRecord& other);
};

/// Plays one run by the wall clock. Each connection has a UDP socket on loopback, and all share one at the other end.
/// Every packet crosses them as it leaves its link. Throws OutsideError if a socket fails.
Measurements run_in_real_time(const Scenario& scenario, std::uint64_t seed, const MatchOptions& options,
                              const OnProgress& on_progress, RealTimeRecord& record);

}  // namespace netplay
