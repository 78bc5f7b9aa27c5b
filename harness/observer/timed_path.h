#pragma once

#include <optional>

#include "netem/base/ring.h"
#include "netem/base/time.h"
#include "netem/base/vector.h"

namespace netplay {

struct TimedPosition {
  Nanos time_ns = 0;
  Vec3 position;
};

/// The recent path of one entity, interpolated linearly between the recorded points.
class TimedPath {
 public:
  struct Point {  ///< The interpolated position at one time, and the velocity in m/s.
    Vec3 position;
    Vec3 velocity;
    bool is_moving() const { return velocity != Vec3{}; }
  };

  /// The recorded points just before and just after a time, and how far that time is from `earlier` to `later`.
  struct Segment {
    const TimedPosition& earlier;
    const TimedPosition& later;
    double fraction;
  };

  explicit TimedPath(Nanos kept_ns) : kept_ns_(kept_ns) {}

  /// Adds a point, and drops those over `kept_ns` older. It ignores a point that is not newer than the last one.
  void record(Nanos time_ns, const Vec3& position) {
    if (!is_future(time_ns - 1)) return;
    while (!points_.empty() && points_.front().time_ns < time_ns - kept_ns_) points_.pop_front();
    points_.push_back({time_ns, position});
  }
  const Ring<TimedPosition>& points() const { return points_; }
  /// Whether the path has no point later than this time, so that it cannot be interpolated there yet.
  bool is_future(Nanos time_ns) const { return points_.empty() || time_ns >= points_.back().time_ns; }

  /// The interpolated position and velocity. Empty for a time before the first point, or at or after the last.
  std::optional<Point> at(Nanos time_ns) const {
    const std::optional<Segment> segment = segment_at(time_ns);
    if (!segment) return std::nullopt;
    const auto& [earlier, later, fraction] = *segment;
    return Point{lerp(earlier.position, later.position, fraction),
                 (later.position - earlier.position) * (1e9 / static_cast<double>(later.time_ns - earlier.time_ns))};
  }
  std::optional<Segment> segment_at(Nanos time_ns) const {  ///< Empty for the same times as `at`.
    if (is_future(time_ns) || time_ns < points_.front().time_ns) return std::nullopt;
    std::size_t low = 0;
    std::size_t high = points_.size() - 1;
    const auto narrow_at = [&](std::size_t place) { (points_[place].time_ns <= time_ns ? low : high) = place; };
    // Points usually come at a steady rate, so an interpolated guess finds the place without a binary search.
    const Nanos first_ns = points_.front().time_ns;
    const auto likely = static_cast<std::size_t>(static_cast<double>(time_ns - first_ns) * static_cast<double>(high) /
                                                 static_cast<double>(points_.back().time_ns - first_ns));
    for (const std::size_t place : {likely, likely + 1, likely - 1, likely + 2})
      if (low < place && place < high) narrow_at(place);
    while (high - low > 1) narrow_at((low + high) / 2);
    const TimedPosition& earlier = points_[low];
    const TimedPosition& later = points_[high];
    const auto interval_ns = static_cast<double>(later.time_ns - earlier.time_ns);
    return Segment{earlier, later, static_cast<double>(time_ns - earlier.time_ns) / interval_ns};
  }

 private:
  Nanos kept_ns_;  ///< How much history to keep, counted back from the newest point.
  Ring<TimedPosition> points_;
};

}  // namespace netplay
