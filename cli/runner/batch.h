#pragma once

#include "cli/runner/runner.h"
#include "harness/result/result.h"

namespace netplay {

/// --jobs and --timing.
Flags batch_flags();

/// Plays several scenarios side by side, with one line of progress.
class Batch {
 public:
  using Play = std::function<RunResult(const Scenario&)>;

  /// Throws InputError.
  Batch(const Arguments& arguments, const Console& console);

  /// Calls `task` once for each effort, the greatest first so that no core is left with a long one at the end.
  /// Progress expects each to play about `plays` scenarios.
  void run(Runner& runner, const std::string& label, const std::vector<double>& efforts,
           const std::function<void(std::size_t index, const Play& play)>& task, double plays = 1) const;

 private:
  const Console& console_;
  unsigned jobs_;
  bool timing_;
};

}  // namespace netplay
