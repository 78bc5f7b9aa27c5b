#pragma once

#include <atomic>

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
    double fraction = 0;    ///< How far the moment is from `earlier` to `later`.
    std::int64_t tick = 0;  ///< The tick of `earlier`.
  };

  explicit GroundTruth(const Scenario& scenario);

  void record(std::int64_t tick, const EntityTable& table);  ///< Stores the world after each tick of the host.

  bool is_future(Nanos moment_ns) const {  ///< Whether the moment is at or after the newest recorded tick.
    return static_cast<double>(moment_ns) * ticks_per_nano_ >= static_cast<double>(newest_tick_);
  }
  /// Returns nullopt if the moment is older than the history. It must not be in the future. Asking for an old moment
  /// lengthens the history, so that it still covers a client that falls further behind.
  std::optional<Between> at(Nanos moment_ns);
  Quat rotation(const Between& between, std::uint32_t slot) const {  ///< The true rotation, interpolated.
    return slerp(state_at(between.tick).rotations[slot], state_at(between.tick + 1).rotations[slot], between.fraction);
  }
  /// The entity's true position at the last tick up to `time_ns`, or at the nearest tick that is in the history.
  const Vec3& recent_position(std::uint32_t slot, Nanos time_ns) const {
    const auto tick = static_cast<std::int64_t>(static_cast<double>(time_ns) * ticks_per_nano_);
    return state_at(std::clamp(tick, newest_tick_ + 1 - std::ssize(history_), newest_tick_)).placements[slot].position;
  }

 private:
  struct TickState {                    ///< The true world at one tick.
    std::vector<Placement> placements;  ///< By slot.
    std::vector<Quat> rotations;        ///< The entities' rotations. Empty if no kind has a rotation.
  };

  const TickState& state_at(std::int64_t tick) const {  ///< The tick must still be in the history.
    return history_[history_.size() - 1 - static_cast<std::size_t>(newest_tick_ - tick)];
  }

  const Schema& schema_;
  double ticks_per_nano_;
  std::atomic<std::int64_t> ticks_kept_;  ///< The present length limit of the history. `at` can raise it.
  std::int64_t max_ticks_kept_;           ///< The most that `ticks_kept_` may grow to.
  Ring<TickState> history_;
  std::int64_t newest_tick_ = -1;  ///< The last tick that was recorded, or -1 before the first.
};

}  // namespace netplay
