#pragma once

#include <span>

#include "netem/base/ring.h"
#include "netem/link/link_settings.h"

namespace netplay {

/// A finite queue in front of a fixed bandwidth or a recorded capacity.
class BottleneckStage {
 public:
  BottleneckStage() = default;
  /// At time 0 a trace is this share of the way through.
  explicit BottleneckStage(double trace_start_share) : trace_start_share_(trace_start_share) {}

  static bool applies(const LinkSettings& settings) { return settings.bits_per_second > 0 || settings.trace; }

  /// When the packet's last byte has left, or nothing if the queue is full. A backlog drains at the capacity of
  /// each `later` phase that it lasts into.
  std::optional<Nanos> exit_time(const LinkSettings& settings, std::span<const LinkPhase> later, Nanos now_ns,
                                 std::int64_t wire_bytes);

 private:
  Nanos exit_under(const LinkSettings& settings, Nanos start_ns, std::int64_t wire_bytes, double share_left);
  Nanos exit_by_trace(const CapacityTrace& trace, Nanos now_ns, std::int64_t wire_bytes);

  double trace_start_share_ = 0;
  Ring<Nanos> exits_ns_;
  /// The trace's chance that is being filled, counted across its repeats, and what is left of it.
  const CapacityTrace* trace_ = nullptr;
  std::int64_t chance_ = 0;
  std::int64_t chance_bytes_left_ = 0;
};

}  // namespace netplay
