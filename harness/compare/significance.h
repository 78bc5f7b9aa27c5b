#pragma once

#include "netem/text/json.h"

namespace netplay {

/// Says whether the difference between two results of kind `run` is more than their seeds explain.
class SignificanceTest {
 public:
  SignificanceTest(const Json& old_run, const Json& new_run);

  /// `rose` is the direction of the change at `path`. `chance` is how often luck may be taken for a change.
  /// `floor` is a size of the figure that is as good as zero.
  bool explains(const std::string& path, bool rose, double chance, double floor) const;
  /// For a figure that the old result has, and the new one lacks.
  bool explains_absence(const std::string& path) const;
  /// What a reader should know of how far the test can be trusted. Empty if there are runs enough.
  std::string caveat() const;

 private:
  bool traffic_moved(const std::string& path, bool rose) const;

  const Json& old_;
  const Json& new_;
  std::vector<const Json*> old_runs_;
  std::vector<const Json*> new_runs_;
  bool same_first_seed_;
  bool same_seeds_;
};

}  // namespace netplay
