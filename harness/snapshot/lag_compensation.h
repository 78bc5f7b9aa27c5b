#pragma once

#include "harness/netcode/records.h"
#include "harness/scenario/scenario.h"

namespace netplay {

/// Keeps the recent positions of the entities that shots can hit, so that the host can rewind to what a shooter saw.
class LagCompensation {
 public:
  /// A view of the entities at one past moment. `capture` must not be called while a Rewind exists.
  class Rewind {
   public:
    Rewind(const Rewind&) = delete;
    Rewind& operator=(const Rewind&) = delete;
    ~Rewind() { --owner_.open_rewinds_; }

    const RewoundBodies& bodies() const { return bodies_; }  ///< Where the hittable entities were.
    double tick() const { return tick_; }      ///< The tick that the world was rewound to. It may have a fraction.
    bool clamped() const { return clamped_; }  ///< Whether the claimed tick was outside the allowed range.

   private:
    friend class LagCompensation;
    Rewind(LagCompensation& owner, double tick, bool clamped);

    LagCompensation& owner_;
    double tick_;
    bool clamped_;
    RewoundBodies bodies_;
  };

  LagCompensation(const LagCompensationSettings& settings, const Rates& rates, const Schema& schema);

  /// Records the positions at a tick. Call it for every tick, from 0. Throws std::logic_error while a Rewind exists.
  void capture(std::int64_t tick, std::span<const Placement> placements);
  /// Rewinds to the tick that a shooter claims to have seen, clamped to a range that grows with its round trip. With no
  /// claim or no compensation, it gives the present.
  Rewind rewind(std::optional<double> claimed_tick, Nanos round_trip_ns);

  RewindCounts& counts() { return counts_; }  ///< Statistics for the report.

 private:
  const Placement* positions_at_tick(std::int64_t tick) const {
    return ring_.data() + static_cast<std::size_t>(tick % rows_) * compensated_slots_.size();
  }

  const LagCompensationSettings& settings_;
  const Schema& schema_;
  double tick_ns_;
  std::int64_t rows_;                             ///< How many ticks `ring_` holds, including the present.
  std::vector<std::uint32_t> compensated_slots_;  ///< The slots of the entities that shots can hit.
  std::vector<std::uint32_t> column_of_slot_;     ///< Each slot's index in `compensated_slots_`, or kNoColumn.
  std::vector<Placement> ring_;    ///< A row for each recent tick, with a column for each compensated slot.
  std::int64_t newest_tick_ = -1;  ///< The last tick that was captured, or -1.
  int open_rewinds_ = 0;           ///< How many Rewind objects exist.
  RewindCounts counts_;
};

}  // namespace netplay
