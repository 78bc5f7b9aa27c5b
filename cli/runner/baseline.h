#pragma once

#include "cli/options/command.h"
#include "harness/compare/comparison.h"
#include "harness/result/result.h"

namespace netplay {

/// --baseline and --tolerance.
Flags baseline_flags();
Flag tolerance_flag();

/// Figures may change from one version of netplay to the next, which would pass for a change in the game.
void warn_of_other_version(const Result& old_side, const Result& new_side, const Console& console);

/// The saved result that a command's own is compared with, if there is one.
class Baseline {
 public:
  /// Adds its file to `inputs`. Throws InputError.
  Baseline(const Arguments& arguments, const std::vector<Scenario>& scenarios, bool is_suite);

  /// Adds the comparison, which may fail the result.
  void judge(Result& result, const Console& console) const;

 private:
  std::optional<Result> saved_;
  std::vector<Tolerance> tolerances_;
};

}  // namespace netplay
