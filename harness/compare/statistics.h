#pragma once

#include <cstddef>

namespace netplay {

/// The mean and variance of values that are seen one at a time (Welford's method).
class SampleStatistics {
 public:
  void add(double value);

  std::size_t count() const { return count_; }
  double mean() const { return mean_; }
  double min() const { return min_; }
  double max() const { return max_; }
  /// The unbiased estimate. It needs two values.
  double variance() const { return squares_ / static_cast<double>(count_ - 1); }

 private:
  std::size_t count_ = 0;
  double mean_ = 0;
  double squares_ = 0;
  double min_ = 0;
  double max_ = 0;
};

/// The chance that Student's t with so many degrees of freedom exceeds `t`.
double student_tail(double t, std::size_t freedom);
/// The t that is exceeded with this chance, which is under a half.
double student_critical(double tail, std::size_t freedom);

/// The one-sided chance of a mean this far above zero, if the true mean is zero. It needs two values.
double chance_above_zero(const SampleStatistics& differences);
/// The one-sided chance of `high`'s mean being this far above `low`'s, if the true means are equal (Welch's test).
/// One side may hold a single value, and then borrows the other's variance.
double chance_above(const SampleStatistics& high, const SampleStatistics& low);
/// The same with one variance for both sides (Student's test), which needs their counts to be equal, and two or more.
double chance_above_pooled(const SampleStatistics& high, const SampleStatistics& low);

}  // namespace netplay
