#pragma once

#include "harness/result/run_result.h"

namespace netplay {

/// Says whether the difference between two runs is more than their seeds explain.
class SignificanceTest {
 public:
  SignificanceTest(const RunResult& old_run, const RunResult& new_run);

  /// `rose` is the direction of the change . `chance` is how often noise may be taken for a change.
  /// `floor` is a size of the figure that is as good as zero.
  bool is_within_noise(const Measure& measure, bool rose, double chance, double floor) const;
  /// For a figure that the old result has, and the new one lacks.
  bool is_absent_by_chance(const Measure& measure) const;
  /// What a reader should know of how far the test can be trusted. Empty if there are runs enough.
  std::string caveat() const;

 private:
  bool traffic_moved(const Measure& measure, bool rose) const;

  const RunResult& old_;
  const RunResult& new_;
  std::vector<const Figures*> old_runs_;
  std::vector<const Figures*> new_runs_;
  bool same_first_seed_;
  bool same_seeds_;
};

}  // namespace netplay
