#pragma once

#include "cli/options/command.h"
#include "harness/compare/comparison.h"
#include "harness/result/result.h"

namespace netplay {

Flags baseline_flags();  ///< --baseline and --tolerance.
Flag tolerance_flag();

/// Warns if two results come from different versions of netplay, since that alone can change a metric.
void warn_of_other_version(const Result& old_side, const Result& new_side, const Console& console);

/// The saved result that --baseline names. Without that flag, this class does nothing.
class Baseline {
 public:
  /// Reads the file, and checks that it can be compared with these scenarios. Throws InputError.
  Baseline(const Arguments& arguments, const std::vector<Scenario>& scenarios, bool is_suite);

  /// Compares `result` with the baseline, stores the comparison in it, and marks it as failed if the comparison fails.
  void judge(Result& result, const Console& console) const;

 private:
  std::optional<Result> saved_;  ///< Empty without --baseline.
  std::vector<Tolerance> tolerances_;
};

}  // namespace netplay
