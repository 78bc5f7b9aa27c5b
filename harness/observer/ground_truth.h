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

  static constexpr Nanos kLongerForInputs = kSecond;

  explicit GroundTruth(const Scenario& scenario);

  void record(std::int64_t tick, const EntityTable& table);  ///< Stores the world after each tick of the host.
  /// Sets the age of the command that the host applies for this player, or -1. It then grows with each tick.
  void set_input_delay(std::uint32_t player, Nanos delay_ns) { input_delays_ns_[player] = delay_ns; }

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
    return nearest_in(history_, time_ns).placements[slot].position;
  }
  /// The age of the player's newest applied command at the last tick up to `time_ns`, or -1 before its first command.
  /// This history reaches `kLongerForInputs` further back than that of the positions.
  Nanos input_delay_ns(std::uint32_t player, Nanos time_ns) const {
    return nearest_in(past_delays_ns_, time_ns)[player];
  }

 private:
  struct TickState {                    ///< The true world at one tick.
    std::vector<Placement> placements;  ///< By slot.
    std::vector<Quat> rotations;        ///< The entities' rotations. Empty if no kind has a rotation.
  };

  const TickState& state_at(std::int64_t tick) const {  ///< The tick must still be in the history.
    return history_[history_.size() - 1 - static_cast<std::size_t>(newest_tick_ - tick)];
  }

  /// The item of the last tick up to `time_ns`, or the nearest that `ticks` holds.
  template <typename Item>
  const Item& nearest_in(const Ring<Item>& ticks, Nanos time_ns) const {
    const std::int64_t back = newest_tick_ - static_cast<std::int64_t>(static_cast<double>(time_ns) * ticks_per_nano_);
    return ticks[ticks.size() - 1 - static_cast<std::size_t>(std::clamp<std::int64_t>(back, 0, std::ssize(ticks) - 1))];
  }

  const Schema& schema_;
  Nanos tick_ns_;  ///< The length of one tick.
  double ticks_per_nano_;
  std::atomic<std::int64_t> ticks_kept_;  ///< The present length limit of the history. `at` can raise it.
  std::int64_t max_ticks_kept_;           ///< The most that `ticks_kept_` may grow to.
  std::vector<Nanos> input_delays_ns_;    ///< By player: the age of its newest command at the next tick, or -1.
  Ring<TickState> history_;
  Ring<std::vector<Nanos>> past_delays_ns_;  ///< What `input_delays_ns_` was at each recent tick.
  std::int64_t newest_tick_ = -1;            ///< The last tick that was recorded, or -1 before the first.
};

}  // namespace netplay
