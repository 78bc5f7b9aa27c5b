#pragma once

// libm's sin, log and similar functions differ between builds in their last bits. These replacements use only
// operations that IEEE 754 rounds exactly, so results are identical everywhere. Each is accurate to about 1e-12.

#include <numbers>

namespace netplay {

constexpr double kPi = std::numbers::pi;
constexpr double kRadiansPerDegree = kPi / 180;

struct SineCosine {  ///< The sine and the cosine of one angle.
  double sine;
  double cosine;
};

SineCosine sine_cosine(double radians);
double arc_tangent(double y, double x);  ///< Like std::atan2: the angle of (x, y) in radians, from -pi to pi.
double natural_log(double value);        ///< Like std::log. `value` must be above 0.
double exponential(double power);        ///< Like std::exp: e raised to `power`.
/// The inverse CDF of the standard normal distribution, accurate to 5e-4. For example, 0.975 gives 1.96.
double normal_quantile(double probability);

}  // namespace netplay
