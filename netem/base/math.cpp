#include "netem/base/math.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>

#include "netem/base/time.h"

namespace netplay {
namespace {

/// Taylor coefficients sign^k / (first + step * k)!, or without the factorial.
template <std::size_t Terms>
constexpr std::array<double, Terms> series(int first, int step, double sign, bool factorial) {
  std::array<double, Terms> coefficients{};
  double signed_one = 1;
  for (std::size_t term = 0; term < Terms; ++term) {
    const int order = first + step * static_cast<int>(term);
    double divisor = factorial ? 1 : order;
    for (int factor = 2; factorial && factor <= order; ++factor) divisor *= factor;
    coefficients[term] = signed_one / divisor;
    signed_one *= sign;
  }
  return coefficients;
}

template <std::size_t Terms>
double polynomial(const std::array<double, Terms>& coefficients, double x) {
  double sum = coefficients[Terms - 1];
  for (std::size_t term = Terms - 1; term-- > 0;) sum = sum * x + coefficients[term];
  return sum;
}

constexpr auto kSineSeries = series<7>(1, 2, -1, true);
constexpr auto kCosineSeries = series<8>(0, 2, -1, true);
constexpr auto kArcTangentSeries = series<9>(1, 2, -1, false);
constexpr auto kLogSeries = series<9>(1, 2, 1, false);
constexpr auto kExponentialSeries = series<13>(0, 1, 1, true);

double arc_tangent_up_to_one(double ratio) {
  constexpr double kTangentOf15Degrees = 2 - std::numbers::sqrt3;
  if (ratio <= kTangentOf15Degrees) return ratio * polynomial(kArcTangentSeries, ratio * ratio);
  const double rest = (ratio * std::numbers::sqrt3 - 1) / (ratio + std::numbers::sqrt3);
  return kPi / 6 + rest * polynomial(kArcTangentSeries, rest * rest);
}

}  // namespace

SineCosine sine_cosine(double radians) {
  const std::int64_t quarters = round_to_whole(radians * (2 / kPi));
  const double rest = radians - static_cast<double>(quarters) * (kPi / 2);
  const double sine = rest * polynomial(kSineSeries, rest * rest);
  const double cosine = polynomial(kCosineSeries, rest * rest);
  switch (quarters & 3) {
    case 0:
      return {sine, cosine};
    case 1:
      return {cosine, -sine};
    case 2:
      return {-sine, -cosine};
    default:
      return {-cosine, sine};
  }
}

double arc_tangent(double y, double x) {
  const double rise = std::abs(y);
  const double run = std::abs(x);
  if (rise == 0 && run == 0) return 0;
  double angle = rise <= run ? arc_tangent_up_to_one(rise / run) : kPi / 2 - arc_tangent_up_to_one(run / rise);
  if (x < 0) angle = kPi - angle;
  return y < 0 ? -angle : angle;
}

double natural_log(double value) {
  int exponent = 0;
  double mantissa = std::frexp(value, &exponent);
  if (mantissa < std::numbers::sqrt2 / 2) {
    mantissa *= 2;
    --exponent;
  }
  const double ratio = (mantissa - 1) / (mantissa + 1);
  return 2 * ratio * polynomial(kLogSeries, ratio * ratio) + exponent * std::numbers::ln2;
}

double exponential(double power) {
  if (power < -700) return 0;
  const double bounded = std::min(power, 700.0);
  const auto twos = static_cast<int>(round_to_whole(bounded / std::numbers::ln2));
  return std::ldexp(polynomial(kExponentialSeries, bounded - twos * std::numbers::ln2), twos);
}

double normal_quantile(double probability) {
  // Hastings' rational approximation: Abramowitz and Stegun, formula 26.2.23.
  const double tail = std::max(std::min(probability, 1 - probability), 1e-300);
  const double root = std::sqrt(-2 * natural_log(tail));
  const double size = root - polynomial(std::array{2.515517, 0.802853, 0.010328}, root) /
                                 polynomial(std::array{1.0, 1.432788, 0.189269, 0.001308}, root);
  return probability < 0.5 ? -size : size;
}

}  // namespace netplay
