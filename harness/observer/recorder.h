#pragma once

#include "harness/observer/journal.h"

namespace netplay {

/// Whether a move is over 1 mm, and so is a correction. The epsilon keeps exactly 1 mm from counting by rounding.
constexpr bool is_correction(double moved_m) { return moved_m > constant("min_correction") + 1e-9; }

/// The state that all parts of the observer share: the measurements, and whether the warm-up is over (`measuring`).
struct Recorder {
  Recorder(const Scenario& played, std::uint64_t run_seed, JournalOptions options = {})
      : scenario(played),
        seed(run_seed),
        measurements(played),
        journal(played, seed, measurements, std::move(options)) {}
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;

  MetricSet& metrics(std::uint32_t player) { return measurements.clients[player].metrics; }
  TimelineStep& timeline(std::uint32_t player) {  ///< The current step of the timeline that this player counts in.
    return (player < kMaxClientTimelines ? measurements.clients[player].timeline
                                         : measurements.timeline)[timeline_step];
  }

  void move_timeline_to(Nanos now_ns) {  ///< Makes the timeline step that contains this time the current one.
    const std::int64_t step = (now_ns - scenario.measured.from_ns) / kSecond / measurements.timeline_step_seconds;
    timeline_step =
        std::min(static_cast<std::size_t>(std::max<std::int64_t>(step, 0)), measurements.timeline.size() - 1);
  }

  /// Counts one tick's one-time effects, such as sounds: those that the client `player` played, against the real ones.
  void add_effects(std::uint32_t player, EffectMask played, EffectMask real) {
    if ((played | real) == 0) return;
    const auto count = [](EffectMask mask) { return static_cast<std::uint64_t>(std::popcount(mask)); };
    measurements.count(Count::kEffectsPlayed) += count(played);
    measurements.count(Count::kEffectsNeverHappened) += count(played & ~real);
    measurements.count(Count::kEffectsMissed) += count(real & ~played);
    metrics(player).ratio("effects_mispredicted").merge({as_number(count(played & ~real)), as_number(count(played))});
    metrics(player).ratio("effects_missed").merge({as_number(count(real & ~played)), as_number(count(real))});
  }

  void add_round_trip(std::uint32_t player, Nanos round_trip_ns) {  ///< Adds an `rtt` sample, except in the warm-up.
    if (!measuring) return;
    metrics(player).histogram("rtt").add(to_millis(round_trip_ns));
    timeline(player).round_trip_ms.merge({to_millis(round_trip_ns), 1});
  }

  const Scenario& scenario;
  std::uint64_t seed;
  Measurements measurements;
  Journal journal;
  bool measuring = false;         ///< True during the measured time, which follows the warm-up.
  std::size_t timeline_step = 0;  ///< The index of the current step in `measurements.timeline`.
};

}  // namespace netplay
