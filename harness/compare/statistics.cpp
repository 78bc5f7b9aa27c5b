#include "harness/compare/statistics.h"

#include <algorithm>
#include <cmath>

#include "netem/base/math.h"

namespace netplay {
namespace {

/// Degrees of freedom are capped here. At the levels in use, that makes critical values under 0.2% too large.
constexpr std::size_t kMaxDegreesOfFreedom = 1000;

double t_test_p_value(double gap, double variance, std::size_t freedom) {
  if (variance <= 0) return gap > 0 ? 0 : 1;
  return student_t_tail(gap / std::sqrt(variance), freedom);
}

}  // namespace

void SampleStatistics::add(std::optional<double> sample) {
  if (!sample) return;
  const double value = *sample;
  min_ = count_ == 0 ? value : std::min(min_, value);
  max_ = count_ == 0 ? value : std::max(max_, value);
  const double from_old_mean = value - mean_;
  mean_ += from_old_mean / static_cast<double>(++count_);
  squared_deviations_ += from_old_mean * (value - mean_);
}

// For an integer number of degrees of freedom, the distribution is a finite series in cos(atan(t / sqrt(freedom))).
double student_t_tail(double t, std::size_t freedom) {
  freedom = std::clamp<std::size_t>(freedom, 1, kMaxDegreesOfFreedom);
  t = std::clamp(t, -1e100, 1e100);
  const auto degrees = static_cast<double>(freedom);
  const double cosine_squared = degrees / (degrees + t * t);
  const double sine = t / std::sqrt(degrees + t * t);
  const bool odd = freedom % 2 == 1;
  double term = odd ? std::sqrt(cosine_squared) : 1;
  double sum = 0;
  for (std::size_t power = odd ? 1 : 0; power + 2 <= freedom; power += 2) {
    sum += term;
    term *= cosine_squared * static_cast<double>(power + 1) / static_cast<double>(power + 2);
  }
  const double within = odd ? 2 / kPi * (arc_tangent(t, std::sqrt(degrees)) + sine * sum) : sine * sum;
  return std::clamp((1 - within) / 2, 0.0, 1.0);
}

double student_t_critical_value(double tail, std::size_t freedom) {
  return bisect_interval(0, 1e6, 52, [&](double t) { return student_t_tail(t, freedom) > tail; }).second;
}

double paired_t_p_value(const SampleStatistics& differences) {
  return t_test_p_value(differences.mean(), differences.variance() / static_cast<double>(differences.count()),
                        differences.count() - 1);
}

double welch_t_p_value(const SampleStatistics& high, const SampleStatistics& low) {
  const double gap = high.mean() - low.mean();
  const auto highs = static_cast<double>(high.count());
  const auto lows = static_cast<double>(low.count());
  if (high.count() == 1 || low.count() == 1) {
    const SampleStatistics& many = high.count() == 1 ? low : high;
    return t_test_p_value(gap, many.variance() * (1 / highs + 1 / lows), many.count() - 1);
  }
  const double of_high = high.variance() / highs;
  const double of_low = low.variance() / lows;
  const double both = of_high + of_low;
  const double divisor = of_high * of_high / (highs - 1) + of_low * of_low / (lows - 1);
  return t_test_p_value(gap, both, divisor > 0 ? static_cast<std::size_t>(both * both / divisor + 1e-9) : 1);
}

double pooled_t_p_value(const SampleStatistics& high, const SampleStatistics& low) {
  return t_test_p_value(high.mean() - low.mean(),
                        (high.variance() + low.variance()) / static_cast<double>(high.count()), 2 * high.count() - 2);
}

}  // namespace netplay
