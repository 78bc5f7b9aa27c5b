#pragma once

#include "harness/result/run_result.h"

namespace netplay {

/// One side of a significance test: the figures of some clients, pooled over all seeds and for each seed.
struct RunSamples {
  const Figures* pooled = nullptr;     ///< The figures of all seeds together.
  std::vector<const Figures*> runs{};  ///< The figures of each seed.
};

/// Decides whether the difference between an old and a new result is statistically significant.
class SignificanceTest {
 public:
  /// `same_seed` means that both results start from the same seed and are deterministic, so their runs can be paired.
  SignificanceTest(RunSamples old_side, RunSamples new_side, bool same_seed);

  Number before(const Measure& measure) const { return old_.pooled->value_of(measure); }  ///< The old pooled value.
  Number after(const Measure& measure) const { return new_.pooled->value_of(measure); }   ///< The new pooled value.
  /// True if no test finds the change significant at level `alpha`. `rose` means that the new value is the higher.
  /// `offset` is a negligible amount of the figure, which is added before taking logarithms or ratios.
  bool is_within_noise(const Measure& measure, bool rose, double alpha, double offset) const;
  /// For a figure that only the old result has: whether it is so rare that the new seeds may have missed it by chance.
  bool is_absent_by_chance(const Measure& measure) const;
  /// Whether a mean has more than doubled (if `rose`) or halved, and each side's mean lies outside the other side's
  /// samples. For a time, the higher mean must exceed twice the lower one by 50 ms.
  bool is_far_apart(const Measure& measure, bool rose) const;
  bool has_enough_runs() const;  ///< Whether both sides have at least 5 runs.

 private:
  /// Whether a mean bandwidth, size or rate has clearly changed: each side's mean is outside the other side's samples.
  bool is_clear_traffic_change(const Measure& measure, bool rose) const;

  RunSamples old_;
  RunSamples new_;
  bool same_first_seed_, same_seeds_;  ///< Whether the sides share their first seed, and whether they share all.
};

}  // namespace netplay
