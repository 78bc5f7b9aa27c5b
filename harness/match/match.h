#pragma once

#include "harness/match/network.h"
#include "harness/netcode/netcode.h"

namespace netplay {

/// Is called often with the fraction of the run that is done, from 0 to 1. It may throw to stop the run.
using OnProgress = std::function<void(double fraction)>;

/// One run of a netcode on a network: first the warm-up, and then the measured time, second by second.
class Match {
 public:
  /// Replaces `Netcode::run_until` when a match runs by another clock. It returns the time that it reached, which may
  /// be later than `until_ns`.
  using RunUntil = std::function<Nanos(Nanos until_ns)>;

  Match(const Scenario& scenario, std::uint64_t seed, NetworkTap tap = {}, JournalOptions journal = {})
      : recorder(scenario, seed, std::move(journal)), network(recorder, std::move(tap)) {}

  /// Runs `netcode` through the warm-up and the measured time, and returns the run's measurements. Call it once.
  Measurements play(Netcode& netcode, const OnProgress& on_progress = {}, const RunUntil& run_until = {});
  Nanos second_end_ns() const { return second_end_ns_; }  ///< When the second that is being played ends.

  Recorder recorder;  ///< Collects the run's measurements.
  Network network;    ///< The simulated links that carry the netcode's packets.

 private:
  Nanos second_end_ns_ = 0;
};

}  // namespace netplay
