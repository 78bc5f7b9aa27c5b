#include "netem/link/bottleneck_stage.h"

namespace netplay {
namespace {

/// This limit prevents overflow behind a queue that would take years to drain.
constexpr Nanos kLatestExit = kNever / 2;

Nanos time_of_opportunity(const CapacityTrace& trace, std::int64_t opportunity) {
  const auto count = static_cast<std::int64_t>(trace.timestamps_ms.size());
  const std::int64_t stamp_ms = opportunity / count * trace.timestamps_ms.back() +
                                trace.timestamps_ms[static_cast<std::size_t>(opportunity % count)];
  return std::min(stamp_ms, kLatestExit / kMillisecond) * kMillisecond;
}

std::int64_t first_opportunity_from(const CapacityTrace& trace, Nanos now_ns) {
  const std::int64_t now_ms = (now_ns + kMillisecond - 1) / kMillisecond;
  const std::int64_t repeats = std::max<std::int64_t>(now_ms - 1, 0) / trace.timestamps_ms.back();
  const auto found = std::lower_bound(trace.timestamps_ms.begin(), trace.timestamps_ms.end(),
                                      now_ms - repeats * trace.timestamps_ms.back());
  return repeats * static_cast<std::int64_t>(trace.timestamps_ms.size()) + (found - trace.timestamps_ms.begin());
}

double sending_nanos(const LinkSettings& settings, std::int64_t wire_bytes) {
  std::int64_t bytes = std::max<std::int64_t>(0, wire_bytes + settings.packet_overhead_bytes);
  if (settings.cell_bytes > 0) {
    const std::int64_t cells = (bytes + settings.cell_bytes - 1) / settings.cell_bytes;
    bytes = cells * std::max<std::int64_t>(0, settings.cell_bytes + settings.cell_overhead_bytes);
  }
  return std::min(8e9 * static_cast<double>(bytes) / settings.bits_per_second, 1e17);
}

}  // namespace

std::optional<Nanos> BottleneckStage::exit_time(const LinkSettings& settings, std::span<const LinkPhase> later,
                                                Nanos now_ns, std::int64_t wire_bytes) {
  while (!exits_ns_.empty() && exits_ns_.front() <= now_ns) exits_ns_.pop_front();
  if (static_cast<std::int64_t>(exits_ns_.size()) >= settings.queue_packets) return std::nullopt;
  Nanos start_ns = exits_ns_.empty() ? now_ns : exits_ns_.back();
  const LinkSettings* capacity = &settings;
  for (; !later.empty() && later.front().from_ns <= start_ns; later = later.subspan(1))
    capacity = &later.front().settings;
  Nanos exit_ns = exit_under(*capacity, start_ns, wire_bytes, 1);
  // If the capacity changes while the packet is being sent, the rest of it is sent at the new capacity.
  for (double fraction_left = 1; !later.empty() && later.front().from_ns < exit_ns; later = later.subspan(1)) {
    const LinkPhase& next = later.front();
    if (next.settings.bits_per_second == capacity->bits_per_second && next.settings.trace == capacity->trace) continue;
    fraction_left *= static_cast<double>(exit_ns - next.from_ns) / static_cast<double>(exit_ns - start_ns);
    start_ns = next.from_ns;
    capacity = &next.settings;
    exit_ns = exit_under(*capacity, start_ns, wire_bytes, fraction_left);
  }
  exits_ns_.push_back(exit_ns);
  return exit_ns;
}

Nanos BottleneckStage::exit_under(const LinkSettings& settings, Nanos start_ns, std::int64_t wire_bytes,
                                  double fraction_left) {
  Nanos exit_ns = start_ns;
  if (settings.bits_per_second > 0)
    exit_ns = std::min(exit_ns + round_to_whole(fraction_left * sending_nanos(settings, wire_bytes)), kLatestExit);
  if (!settings.trace) return exit_ns;
  const Nanos offset_ns =
      static_cast<Nanos>(trace_start_fraction_ * settings.trace->timestamps_ms.back()) * kMillisecond;
  return std::max(exit_ns, exit_by_trace(*settings.trace, exit_ns + offset_ns, wire_bytes) - offset_ns);
}

Nanos BottleneckStage::exit_by_trace(const CapacityTrace& trace, Nanos now_ns, std::int64_t wire_bytes) {
  if (trace_ != &trace || time_of_opportunity(trace, opportunity_) < now_ns) {
    trace_ = &trace;
    opportunity_ = first_opportunity_from(trace, now_ns);
    opportunity_bytes_left_ = CapacityTrace::kBytesPerOpportunity;
  }
  for (opportunity_bytes_left_ -= wire_bytes; opportunity_bytes_left_ < 0; ++opportunity_)
    opportunity_bytes_left_ += CapacityTrace::kBytesPerOpportunity;
  return time_of_opportunity(trace, opportunity_);
}

}  // namespace netplay
