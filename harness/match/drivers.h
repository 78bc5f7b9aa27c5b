#pragma once

// The two ways to play netplay's own netcode: in virtual time, and by the wall clock.

#include "harness/match/simulated_netcode.h"

namespace netplay {

/// Plays one run as fast as possible, by advancing a simulated clock from event to event.
Measurements run_in_virtual_time(const Scenario& scenario, std::uint64_t seed, const MatchOptions& options = {},
                                 const OnProgress& on_progress = {});

struct RealTimeRecord {                  ///< How well the machine kept up with a run in real time.
  Histogram late_ms;                     ///< How long after its due time each tick, frame, send and arrival ran.
  std::uint64_t datagrams_sent = 0;      ///< How many datagrams were sent to the real loopback sockets.
  std::uint64_t datagrams_received = 0;  ///< How many datagrams were read from the real loopback sockets.

  void merge(const RealTimeRecord& other);  ///< Adds another run's samples and counts to this record.
};

/// Plays one run by the wall clock. Each packet that leaves a simulated link also crosses real UDP sockets on loopback:
/// one for each connection, and one that they share at the other end. Throws OutsideError if a socket fails.
Measurements run_in_real_time(const Scenario& scenario, std::uint64_t seed, const MatchOptions& options,
                              const OnProgress& on_progress, RealTimeRecord& record);

}  // namespace netplay
