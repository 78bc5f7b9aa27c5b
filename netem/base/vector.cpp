#include "netem/base/vector.h"

#include <algorithm>

#include "netem/base/math.h"

namespace netplay {
namespace {

double quat_dot(const Quat& a, const Quat& b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }

double arc_cosine(double cosine) { return arc_tangent(std::sqrt(std::max(0.0, 1 - cosine * cosine)), cosine); }

}  // namespace

Quat slerp(const Quat& from, const Quat& to, double fraction) {
  const double cosine = quat_dot(from, to);
  const double angle = arc_cosine(std::abs(cosine));
  double from_weight = 1 - fraction;
  double to_weight = fraction;
  if (angle > 1e-6) {
    const double sine = sine_cosine(angle).sine;
    from_weight = sine_cosine(from_weight * angle).sine / sine;
    to_weight = sine_cosine(to_weight * angle).sine / sine;
  }
  if (cosine < 0) to_weight = -to_weight;
  return {from.x * from_weight + to.x * to_weight, from.y * from_weight + to.y * to_weight,
          from.z * from_weight + to.z * to_weight, from.w * from_weight + to.w * to_weight};
}

double radians_between(const Quat& a, const Quat& b) { return 2 * arc_cosine(std::abs(quat_dot(a, b))); }

}  // namespace netplay
