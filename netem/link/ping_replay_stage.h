#pragma once

#include "netem/base/random.h"
#include "netem/link/link_settings.h"

namespace netplay {

/// Replays a ping log in a loop. Both directions of a client start at the same point, and each gets half of the round
/// trip. A log does not show in which direction a ping was lost, so the direction is chosen at random.
class PingReplayStage {
 public:
  PingReplayStage(std::uint64_t client_seed, Direction direction)
      : seed_(derive_seed(client_seed, "ping log")), direction_(direction) {}

  /// The delay of a packet sent now, or nothing if it is lost.
  std::optional<Nanos> delay(const PingLog& log, Nanos now_ns) {
    const std::size_t count = log.round_trips_ns.size();
    const std::uint64_t probe = seed_ % count + static_cast<std::uint64_t>(now_ns / log.interval_ns);
    if (probe != probe_ || log_ != &log) look_up(log, probe);
    return delay_ns_;
  }

 private:
  void look_up(const PingLog& log, std::uint64_t probe) {  ///< Sets `delay_ns_` from ping number `probe`.
    const std::size_t count = log.round_trips_ns.size();
    if (log_ != &log || probe != probe_ + 1 || log.round_trips_ns[probe % count] != PingLog::kLost) {
      answered_ = probe + count;
      while (log.round_trips_ns[answered_ % count] == PingLog::kLost) --answered_;
    }
    log_ = &log;
    probe_ = probe;
    // The direction is chosen once for a whole run of losses, so that an outage keeps its length.
    const bool lost = log.round_trips_ns[probe % count] == PingLog::kLost;
    const Direction lossy_direction = (derive_seed(seed_, answered_) & 1U) == 0 ? Direction::kDown : Direction::kUp;
    delay_ns_ =
        lost && lossy_direction == direction_ ? std::nullopt : std::optional(log.round_trips_ns[answered_ % count] / 2);
  }

  std::uint64_t seed_;  ///< Picks the starting ping, and the direction of each loss. Both directions share it.
  Direction direction_;
  const PingLog* log_ = nullptr;  ///< The log that was looked up last. Null before the first packet.
  std::uint64_t probe_ = 0;     ///< The number of the ping that was looked up last, counted across repeats of the log.
  std::uint64_t answered_ = 0;  ///< The latest ping up to `probe_` that had a reply. Use it modulo the log's length.
  std::optional<Nanos> delay_ns_;  ///< Half the round trip of ping `answered_`. Empty if packets are now lost.
};

}  // namespace netplay
