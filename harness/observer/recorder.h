#pragma once

#include "harness/observer/measurements.h"

namespace netplay {

/// The hair above 1 mm keeps a move of exactly one step from counting by a rounding error.
constexpr bool is_correction(double moved_m) { return moved_m > 0.001 + 1e-9; }

/// What the parts of the observer share, whether they watch a simulation or read probes: where samples go, and whether
/// they count yet.
struct Recorder {
  Recorder(const Scenario& played, std::uint64_t run_seed) : scenario(played), seed(run_seed), measurements(played) {}

  MetricSet& metrics(std::uint32_t player) { return measurements.clients[player].metrics; }
  TimelineStep& timeline() { return measurements.timeline[timeline_step]; }

  void move_timeline_to(Nanos now_ns) {
    const std::int64_t step = (now_ns - scenario.measured.from_ns) / kSecond / measurements.timeline_step_seconds;
    timeline_step = std::min(static_cast<std::size_t>(step), measurements.timeline.size() - 1);
  }

  void add_prediction_error(std::uint32_t player, const Vec3& predicted, const Vec3& on_host) {
    const double error_m = distance(predicted, on_host);
    metrics(player).spread("prediction_error").add(error_m);
    timeline().worst_prediction_error_m = std::max(timeline().worst_prediction_error_m, error_m);
  }

  void add_reconciliation(std::uint32_t player, double moved_m) {
    ++measurements.clients[player].reconciliations;
    if (!is_correction(moved_m)) return;
    metrics(player).spread("correction_size").add(moved_m);
    timeline().corrections += 1;
    timeline().correction_distance_m += moved_m;
  }

  const Scenario& scenario;
  std::uint64_t seed;
  Measurements measurements;
  bool measuring = false;
  std::size_t timeline_step = 0;
};

}  // namespace netplay
