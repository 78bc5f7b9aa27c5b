#include <benchmark/benchmark.h>

#include "harness/snapshot/interpolation_buffer.h"
#include "harness/snapshot/playback_clock.h"

namespace netplay {
namespace {

constexpr Nanos kSendGap = 50 * kMillisecond;

std::optional<Vec3> no_velocity() { return std::nullopt; }

// As in Fika, inserting includes the clock offset and the jitter estimate.
void snapshot_insert(benchmark::State& state) {
  const InterpolationSettings settings{.adaptive = true,
                                       .delay_ns = kSendGap,
                                       .max_delay_ns = 5 * kSendGap,
                                       .clock_gain = 0.1,
                                       .jitter_rise_gain = 0.2,
                                       .jitter_fall_gain = 0.01};
  PlaybackClock clock(settings);
  MemoryPool memory;
  InterpolationBuffer track(memory, 16, 0, false);
  Nanos stamp_ns = 0;
  while (state.KeepRunning()) {
    stamp_ns += kSendGap;
    benchmark::DoNotOptimize(clock.arrive(stamp_ns, stamp_ns + (stamp_ns & 0xfffff)));
    benchmark::DoNotOptimize(track.insert(stamp_ns, {static_cast<double>(stamp_ns), 0, 0}));
  }
}
BENCHMARK(snapshot_insert);

// Three frames to a snapshot. The time includes the inserts that keep it fed.
void snapshot_sample(benchmark::State& state) {
  MemoryPool memory;
  InterpolationBuffer track(memory, 16, 0, false);
  Nanos moment_ns = 0;
  track.insert(0, {});
  while (state.KeepRunning()) {
    moment_ns += kSendGap / 3;
    if (track.newest_ns() < moment_ns + kSendGap)
      track.insert(track.newest_ns() + kSendGap, {static_cast<double>(moment_ns), 0, 0});
    if (!track.is_ready_for(moment_ns)) track.advance_to(moment_ns, no_velocity);
    benchmark::DoNotOptimize(track.position_at(moment_ns));
  }
}
BENCHMARK(snapshot_sample);

}  // namespace
}  // namespace netplay
