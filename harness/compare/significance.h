#pragma once

#include "harness/result/run_result.h"

namespace netplay {

/// The figures of the same clients in a result: over all its runs, and in each.
struct Evidence {
  const Figures* pooled = nullptr;
  std::vector<const Figures*> runs{};
};

/// Says whether the difference between two results is more than their seeds explain.
class SignificanceTest {
 public:
  /// `same_luck` says that both start from one seed, and that a seed gives the same figures each time.
  SignificanceTest(Evidence old_side, Evidence new_side, bool same_luck);

  Number before(const Measure& measure) const { return old_.pooled->value_of(measure); }
  Number after(const Measure& measure) const { return new_.pooled->value_of(measure); }
  /// `rose` is the direction of the change. `chance` is how often noise may be taken for a change.
  /// `floor` is a size of the figure that is as good as zero.
  bool is_within_noise(const Measure& measure, bool rose, double chance, double floor) const;
  /// For a figure that the old result has, and the new one lacks.
  bool is_absent_by_chance(const Measure& measure) const;
  /// Whether a mean has more than doubled or halved, and left the range of the other side's samples.
  bool is_far_apart(const Measure& measure, bool rose) const;
  bool has_runs_enough() const;

 private:
  bool traffic_moved(const Measure& measure, bool rose) const;

  Evidence old_;
  Evidence new_;
  bool same_first_seed_;
  bool same_seeds_;
};

}  // namespace netplay
