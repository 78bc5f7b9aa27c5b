#pragma once

#include "harness/observer/measurements.h"

namespace netplay {

/// What the parts of the observer share: where samples go, and whether they count yet.
struct Recorder {
  Recorder(const Scenario& played, std::uint64_t run_seed) : scenario(played), seed(run_seed), measurements(played) {}

  MetricSet& metrics(std::uint32_t player) { return measurements.clients[player].metrics; }
  TimelineStep& timeline() { return measurements.timeline[timeline_step]; }

  void move_timeline_to(Nanos now_ns) {
    const std::int64_t step = (now_ns - scenario.measured.from_ns) / kSecond / measurements.timeline_step_seconds;
    timeline_step = std::min(static_cast<std::size_t>(step), measurements.timeline.size() - 1);
  }

  const Scenario& scenario;
  std::uint64_t seed;
  Measurements measurements;
  bool measuring = false;
  std::size_t timeline_step = 0;
};

}  // namespace netplay
