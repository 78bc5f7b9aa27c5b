#pragma once

#include "cli/options/command.h"
#include "harness/compare/comparison.h"
#include "harness/result/result.h"

namespace netplay {

Flags baseline_flags();  ///< --baseline and --tolerance.
Flag tolerance_flag();   ///< --tolerance, which says how much worse than the baseline a metric may get.

/// Warns if two results come from different versions of netplay, since that alone can change a metric.
void warn_of_other_version(const Result& old_side, const Result& new_side, const Console& console);

/// The saved result that --baseline names. Without that flag, this class does nothing.
class Baseline {
 public:
  /// Reads the file. Throws InputError if it shares no scenario name with `scenarios`, unless both are single runs.
  Baseline(const Arguments& arguments, const std::vector<Scenario>& scenarios, bool is_suite);

  /// Stores a comparison with the baseline in `result`, which fails if that does. A result with a crash is left alone.
  void judge(Result& result, const Console& console) const;

 private:
  std::optional<Result> saved_;  ///< Empty without --baseline.
  std::vector<Tolerance> tolerances_;
};

}  // namespace netplay
