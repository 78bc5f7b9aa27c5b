// The parts of a run's result that say when things happened: its timelines and its worst moments.

#include "harness/result/run_result.h"

namespace netplay {
namespace {

Timeline timeline_of(const Scenario& scenario, const Measurements& measurements, const std::vector<TimelineStep>& steps,
                     const ClientMeasurements& all) {
  Timeline timeline{as_number(measurements.timeline_step_seconds), {}};
  const auto add = [&](std::string_view name, std::string_view unit, Number value, bool is_measured = true) {
    Timeline::Series& series = timeline.series.slot(name);
    series.unit = unit;
    series.values.push_back(value && is_measured ? if_finite(significant(*value, 4)) : std::nullopt);
  };
  const bool has_links = scenario.has(kHasPackets);
  const bool has_errors =
      scenario.has(kSimulated) ? scenario.prediction.enabled : all.metrics.histogram("prediction_error").count() > 0;
  const bool has_corrections = scenario.has(kSimulated) ? scenario.prediction.enabled : all.reconciliations > 0;
  for (const TimelineStep& step : steps) {
    add("down_dropped", "packets", step.dropped.down, has_links);
    add("up_dropped", "packets", step.dropped.up, has_links);
    add("rtt", "ms", step.round_trip_ms.value());
    add("queue_depth", "commands", step.queue_depth.value());
    add("frames_unbuffered", "%", step.unbuffered.value(100), scenario.has(kInterpolates));
    add("prediction_error_max", "m", step.worst_prediction_error_m, has_errors);
    add("corrections", "corrections", step.corrections, has_corrections);
    add("correction_distance", "m/min", Ratio{step.correction_distance_m, step.client_seconds}.value(60),
        has_corrections);
    add("down_bandwidth", "kbit/s", Ratio{step.wire_bytes.down, step.client_seconds}.value(0.008), has_links);
    add("up_bandwidth", "kbit/s", Ratio{step.wire_bytes.up, step.client_seconds}.value(0.008), has_links);
    if (!scenario.has(kPeerToPeer) && !measurements.has_probes(ProbeType::kTick)) continue;
    add("rollback_depth_max", "ticks", step.deepest_rollback_ticks,
        scenario.has(kSimulated) || all.metrics.ratio("rollback_rate").base > 0);
    // A real game shows only the ticks that it confirms.
    const double due_ticks = step.client_seconds * scenario.rates.tick_hz;
    const Ratio stalled =
        scenario.has(kSimulated) ? step.stalled : Ratio{std::max(0.0, due_ticks - step.stalled.base), due_ticks};
    add("ticks_stalled", "%", stalled.value(100), all.metrics.ratio("game_speed").base > 0);
  }
  for (const TimelineStep& step : steps) {
    add("input_delay", "ms", step.input_delay_ms.value(),
        scenario.has(kHasHost) && all.metrics.histogram("input_delay").count() > 0);
    add("view_lag", "ms", step.view_lag_ms.value(), all.metrics.histogram("view_lag").count() > 0);
    add("remote_error", "m", step.remote_error_m.value());
  }
  return timeline;
}

/// The events of one client, or of all if `client` is empty.
std::vector<Moment::PlannedEvent> events_of(const Scenario& scenario, std::optional<std::uint32_t> client) {
  constexpr std::size_t kMaxMarkedEvents = 100;
  std::vector<Moment::PlannedEvent> events;
  for (const Event& event : scenario.events) {
    if (!scenario.plays(event) || events.size() == kMaxMarkedEvents ||
        (client && !event.is_for(*client) && !event.is_for_host))
      continue;
    std::string& subject = events.emplace_back(planned_event(event, scenario.measured.from_ns)).subject;
    if (client || event.is_for_host) continue;
    const auto name = [&](std::uint32_t player) {
      return fmt::format("{} {}", scenario.has(kHasHost) ? "client" : "peer", player);
    };
    subject = event.players.size() == scenario.player_count() ? "every player"
                                                              : join_first(to_strings(event.players, name), 3);
  }
  return events;
}

CorrectionMoment moment_of(const Scenario& scenario, const WorstMoment& worst) {
  // Adding zero turns a negative zero into a plain one.
  const auto to_thousandth = [](double value) { return std::round(value * 1000) / 1000 + 0.0; };
  const auto seconds_of = [&](Nanos time_ns) { return to_thousandth(to_seconds(time_ns - scenario.measured.from_ns)); };
  CorrectionMoment moment{worst.client, worst.seed, seconds_of(worst.time_ns), if_finite(rounded(worst.size_m)),
                          worst.cause,  worst.field};
  moment.detail = worst.detail;
  CorrectionMoment::Path& path = moment.path;
  path.has_points = !worst.path.empty();
  for (const PathPoint& point : worst.path) {
    path.seconds.push_back(seconds_of(point.time_ns));
    for (const auto& [track, at] :
         {std::pair{&path.host, point.on_host}, {&path.predicted, point.predicted}, {&path.drawn, point.drawn}}) {
      track->x.push_back(if_finite(to_thousandth(at.x)));
      track->y.push_back(if_finite(to_thousandth(at.y)));
      track->z.push_back(if_finite(to_thousandth(at.z)));
    }
  }
  return moment;
}

}  // namespace

void add_worst_moments(RunResult& result, const Scenario& scenario, const Measurements& measurements) {
  for (const WorstMoment& worst : measurements.worst_moments)
    result.worst_moments.push_back(moment_of(scenario, worst));
  if (const LongestWait& wait = measurements.longest_wait; wait.length_ns > 0)
    result.longest_wait = {wait.client, wait.seed,
                           std::round(to_millis(wait.shown_ns - scenario.measured.from_ns)) / 1000};
}

void add_timelines(RunResult& result, const Scenario& scenario, const Measurements& measurements,
                   const ClientMeasurements& all) {
  constexpr std::size_t kMaxClientsWithTimelines = 8;
  result.timeline = timeline_of(scenario, measurements, measurements.timeline_of_all(), all);
  result.timeline.events = events_of(scenario, std::nullopt);
  for (std::size_t index = 0; result.clients.size() > 1 && index < result.clients.size(); ++index) {
    const ClientMeasurements& client = measurements.clients[index];
    const bool is_wanted = result.clients.size() <= kMaxClientsWithTimelines ||
                           std::ranges::count(result.worst_moments, client.id, &CorrectionMoment::client) > 0;
    if (!is_wanted || client.timeline.empty()) continue;
    result.clients[index].timeline.emplace(timeline_of(scenario, measurements, client.timeline, client)).events =
        events_of(scenario, client.id);
  }
}

}  // namespace netplay
