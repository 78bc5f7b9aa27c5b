#pragma once

#include "harness/scenario/scenario.h"

namespace netplay {

/// Whether a stream that is thinned to this fraction of its updates includes the update with this number.
inline bool is_kept(std::int64_t number, double fraction) {
  const auto kept_by = [&](std::int64_t last) { return std::floor(static_cast<double>(last) * fraction + 1e-6); };
  return kept_by(number) > kept_by(number - 1);
}

/// Applies snapshots.distance_rates to a stream of updates. The caller adds an entity's slot to an update's number to
/// get its `turn`, so that far entities take turns, and the packets stay even in size.
class DistanceSchedule {
 public:
  DistanceSchedule(std::span<const DistanceRate> rates, double stream_hz) {
    for (const DistanceRate& rate : rates)
      if (rate.send_hz < stream_hz) bands_.push_back({rate.beyond_m * rate.beyond_m, rate.send_hz / stream_hz});
  }

  bool is_on() const { return !bands_.empty(); }
  /// The fraction of the updates that a viewer gets of an entity. It is 1 for a near one, or one with no position.
  double fraction_for(const Vec3& viewer, const Vec3& entity) const {
    const double squared_m2 = distance_squared(viewer, entity);
    double fraction = 1;
    for (const Band& band : bands_)
      if (squared_m2 > band.beyond_squared_m2) fraction = band.fraction;
    return fraction;
  }
  /// A client knows only old positions, so it allows for the true distance to be a quarter longer.
  bool may_be_far(const Vec3& viewer, const Vec3& entity) const {
    return is_on() && kMarginSquared * distance_squared(viewer, entity) > bands_[0].beyond_squared_m2;
  }
  /// Whether this turn is kept in every band that the entity may be in.
  bool is_surely_due(const Vec3& viewer, const Vec3& entity, std::int64_t turn) const {
    const double squared_m2 = kMarginSquared * distance_squared(viewer, entity);
    return std::ranges::all_of(
        bands_, [&](const Band& band) { return squared_m2 <= band.beyond_squared_m2 || is_kept(turn, band.fraction); });
  }

 private:
  static constexpr double kMarginSquared = 1.25 * 1.25;
  struct Band {
    double beyond_squared_m2 = 0;
    double fraction = 1;
  };

  std::vector<Band> bands_;  ///< The nearest first.
};

}  // namespace netplay
