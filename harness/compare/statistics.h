#pragma once

#include <cstddef>
#include <optional>
#include <utility>

namespace netplay {

/// The mean and variance of values that are seen one at a time (Welford's method).
class SampleStatistics {
 public:
  void add(std::optional<double> sample);  ///< An empty sample is ignored.

  std::size_t count() const { return count_; }
  double mean() const { return mean_; }
  double min() const { return min_; }
  double max() const { return max_; }
  /// The unbiased sample variance. It needs at least two values.
  double variance() const { return squared_deviations_ / static_cast<double>(count_ - 1); }

 private:
  std::size_t count_ = 0;
  double mean_ = 0;
  double squared_deviations_ = 0;  ///< The sum of the squared differences from the mean.
  double min_ = 0;
  double max_ = 0;
};

/// Halves the interval `steps` times, toward the point where `is_too_low` turns false. Returns the last interval.
std::pair<double, double> bisect_interval(double low, double high, int steps, const auto& is_too_low) {
  for (int step = 0; step < steps; ++step) {
    const double middle = (low + high) / 2;
    (is_too_low(middle) ? low : high) = middle;
  }
  return {low, high};
}

/// The probability that Student's t with `freedom` degrees of freedom exceeds `t`.
double student_t_tail(double t, std::size_t freedom);
/// The value that Student's t exceeds with probability `tail`, which must be under 0.5.
double student_t_critical_value(double tail, std::size_t freedom);

/// The one-sided p-value of a paired t-test that the mean difference is above zero. It needs at least two pairs.
double paired_t_p_value(const SampleStatistics& differences);
/// The one-sided p-value of Welch's t-test that the mean of `high` is above the mean of `low`. If one side has a single
/// value, the other side's variance is used for both.
double welch_t_p_value(const SampleStatistics& high, const SampleStatistics& low);
/// The one-sided p-value of Student's t-test with pooled variance. Both sides need the same count, of at least two.
double pooled_t_p_value(const SampleStatistics& high, const SampleStatistics& low);

}  // namespace netplay
