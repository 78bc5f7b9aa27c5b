#pragma once

#include <span>

#include "netem/base/ring.h"
#include "netem/link/link_settings.h"

namespace netplay {

/// A finite queue in front of a fixed bandwidth or a recorded capacity.
class BottleneckStage {
 public:
  BottleneckStage() = default;
  /// At time 0, a capacity trace is this fraction of the way through its length.
  explicit BottleneckStage(double trace_start_fraction) : trace_start_fraction_(trace_start_fraction) {}

  /// Whether the settings limit the bandwidth, by a fixed rate or by a trace.
  static bool applies(const LinkSettings& settings) { return settings.bits_per_second > 0 || settings.trace; }

  /// Queues a packet and returns when its last byte leaves, or nothing if the queue is full. If the packet is still
  /// queued when one of the `later` phases begins, it drains at that phase's capacity.
  std::optional<Nanos> exit_time(const LinkSettings& settings, std::span<const LinkPhase> later, Nanos now_ns,
                                 std::int64_t wire_bytes);

 private:
  /// When a packet whose sending starts at `start_ns` has fully left, at the capacity in `settings`. A fixed rate only
  /// has to send `fraction_left` of it, from 0 to 1. A trace is charged for the whole packet.
  Nanos exit_under(const LinkSettings& settings, Nanos start_ns, std::int64_t wire_bytes, double fraction_left);
  /// Spends the trace's delivery opportunities from `now_ns` on a packet, and returns the time of the last one used.
  Nanos exit_by_trace(const CapacityTrace& trace, Nanos now_ns, std::int64_t wire_bytes);

  double trace_start_fraction_ = 0;       ///< How far through its length a capacity trace is at time 0, from 0 to 1.
  Ring<Nanos> exits_ns_;                  ///< When each queued packet leaves, oldest first.
  const CapacityTrace* trace_ = nullptr;  ///< The trace that `opportunity_` refers to. Null before any is used.
  std::int64_t opportunity_ = 0;  ///< The delivery opportunity being filled, counted across repeats of the trace.
  std::int64_t opportunity_bytes_left_ = 0;  ///< The bytes that this opportunity can still deliver.
};

}  // namespace netplay
