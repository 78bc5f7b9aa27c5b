#pragma once

#include "harness/scenario/scenario.h"
#include "harness/world/entity_table.h"
#include "netem/base/ring.h"

namespace netplay {

/// A history of the true position of every entity at the host's recent ticks, for comparison with what clients draw.
class GroundTruth {
 public:
  /// The ticks just before and just after a moment. The two arrays are indexed by slot.
  struct Between {
    const Placement* earlier = nullptr;
    const Placement* later = nullptr;
    double fraction = 0;  ///< How far the moment is from `earlier` to `later`.
    std::int64_t tick = 0;
  };

  explicit GroundTruth(const Scenario& scenario);

  void record(std::int64_t tick, const EntityTable& table);
  /// Sets the age of the command that the host applies for this player, or -1. It then grows with each tick.
  void set_input_delay(std::uint32_t player, Nanos delay_ns) { input_delays_ns_[player] = delay_ns; }

  bool is_future(Nanos moment_ns) const {
    return static_cast<double>(moment_ns) * ticks_per_nano_ >= static_cast<double>(newest_tick_);
  }
  /// Returns nullopt if the moment is older than the history. It must not be in the future. Asking for an old moment
  /// lengthens the history, so that it still covers a client that falls further behind.
  std::optional<Between> at(Nanos moment_ns);
  /// The age of the player's command at the earlier tick, or -1 before its first command.
  Nanos input_delay_ns(const Between& between, std::uint32_t player) const {
    return row(between.tick).input_delays_ns[player];
  }
  Quat rotation(const Between& between, std::uint32_t slot) const {
    return slerp(row(between.tick).rotations[slot], row(between.tick + 1).rotations[slot], between.fraction);
  }
  /// These two return the value at the last tick before `time_ns`, or at the nearest tick that is in the history.
  const Vec3& recent_position(std::uint32_t slot, Nanos time_ns) const {
    return recent_row(time_ns).placements[slot].position;
  }
  Nanos recent_input_delay_ns(std::uint32_t player, Nanos time_ns) const {
    return recent_row(time_ns).input_delays_ns[player];
  }

 private:
  struct Row {
    std::vector<Placement> placements;
    std::vector<Nanos> input_delays_ns;
    std::vector<Quat> rotations;  ///< Empty if no kind has one.
  };

  const Row& row(std::int64_t tick) const {
    return rows_[rows_.size() - 1 - static_cast<std::size_t>(newest_tick_ - tick)];
  }

  const Row& recent_row(Nanos time_ns) const {
    const auto tick = static_cast<std::int64_t>(static_cast<double>(time_ns) * ticks_per_nano_);
    return row(std::clamp(tick, newest_tick_ + 1 - std::ssize(rows_), newest_tick_));
  }

  const Schema& schema_;
  Nanos tick_ns_;
  double ticks_per_nano_;
  std::int64_t ticks_kept_;
  std::int64_t max_ticks_kept_;
  std::vector<Nanos> input_delays_ns_;  ///< By player, for the next tick that is recorded.
  Ring<Row> rows_;
  std::int64_t newest_tick_ = -1;
};

}  // namespace netplay
