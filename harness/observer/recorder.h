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
  std::uint64_t& count(std::uint32_t player, Count which) {
    return measurements.clients[player].counts[static_cast<std::size_t>(which)];
  }
  TimelineStep& timeline(std::uint32_t player) {  ///< The current step of the timeline that this player counts in.
    if (player < kMaxClientTimelines) return measurements.clients[player].timeline[timeline_step];
    return open_steps.empty() ? measurements.timeline[timeline_step] : open_steps[player - kMaxClientTimelines];
  }

  void move_timeline_to(Nanos now_ns) {  ///< Makes the timeline step that contains this time the current one.
    for (TimelineStep& own : open_steps) measurements.timeline[timeline_step].merge(std::exchange(own, {}));
    const std::int64_t step = (now_ns - scenario.measured.from_ns) / kSecond / measurements.timeline_step_seconds;
    timeline_step =
        std::min(static_cast<std::size_t>(std::max<std::int64_t>(step, 0)), measurements.timeline.size() - 1);
  }

  /// Counts one tick's one-time effects, such as sounds: those that the client `player` played, against the real ones.
  void add_effects(std::uint32_t player, EffectMask played, EffectMask real) {
    if ((played | real) == 0) return;
    const auto number_in = [](EffectMask mask) { return static_cast<std::uint64_t>(std::popcount(mask)); };
    count(player, Count::kEffectsPlayed) += number_in(played);
    count(player, Count::kEffectsNeverHappened) += number_in(played & ~real);
    count(player, Count::kEffectsMissed) += number_in(real & ~played);
    metrics(player)
        .ratio("effects_mispredicted")
        .merge({as_number(number_in(played & ~real)), as_number(number_in(played))});
    metrics(player).ratio("effects_missed").merge({as_number(number_in(real & ~played)), as_number(number_in(real))});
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
  /// The current step of each simulated client that has no timeline, since clients on several threads cannot share one.
  std::vector<TimelineStep> open_steps = std::vector<TimelineStep>(
      scenario.has(kSimulated) ? std::max(measurements.clients.size(), kMaxClientTimelines) - kMaxClientTimelines : 0);
};

}  // namespace netplay
