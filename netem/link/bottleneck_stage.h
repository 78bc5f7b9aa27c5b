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

  static bool applies(const LinkSettings& settings) { return settings.bits_per_second > 0 || settings.trace; }

  /// Queues a packet and returns when its last byte leaves, or nothing if the queue is full. If the packet is still
  /// queued when one of the `later` phases begins, it drains at that phase's capacity.
  std::optional<Nanos> exit_time(const LinkSettings& settings, std::span<const LinkPhase> later, Nanos now_ns,
                                 std::int64_t wire_bytes);

 private:
  Nanos exit_under(const LinkSettings& settings, Nanos start_ns, std::int64_t wire_bytes, double fraction_left);
  Nanos exit_by_trace(const CapacityTrace& trace, Nanos now_ns, std::int64_t wire_bytes);

  double trace_start_fraction_ = 0;
  Ring<Nanos> exits_ns_;
  /// The delivery opportunity that is being filled, numbered across repeats of the trace, and its unused bytes.
  const CapacityTrace* trace_ = nullptr;
  std::int64_t opportunity_ = 0;
  std::int64_t opportunity_bytes_left_ = 0;
};

}  // namespace netplay
