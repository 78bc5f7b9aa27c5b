#pragma once

#include "cli/runner/runner.h"
#include "harness/result/result.h"

namespace netplay {

/// --jobs and --timing.
Flags batch_flags();

/// Plays several scenarios in parallel on --jobs threads, and shows one progress line for them all.
class Batch {
 public:
  using Play = std::function<RunResult(const Scenario&)>;

  /// Throws InputError if --jobs is not valid.
  Batch(const Arguments& arguments, const Console& console);

  /// Calls `task` for each index of `efforts`, which estimates the tasks' run times. The longest start first, to keep
  /// all cores busy. The progress line is named `label`, and assumes that a task calls `play` about `plays` times.
  void run(Runner& runner, const std::string& label, const std::vector<double>& efforts,
           const std::function<void(std::size_t index, const Play& play)>& task, double plays = 1) const;

 private:
  const Console& console_;
  unsigned jobs_;
  bool timing_;
};

}  // namespace netplay
