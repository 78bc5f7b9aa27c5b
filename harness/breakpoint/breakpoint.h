#pragma once

#include <mutex>

#include "harness/breakpoint/range.h"
#include "harness/load/load.h"
#include "harness/result/breakpoint_result.h"

namespace netplay {

/// For each given range of a setting, searches for the value at which the scenario's rules start to fail.
class BreakpointSearch {
 public:
  struct Play {
    /// Plays one scenario, and is thread-safe. If it throws OutsideError, the game has crashed, which is a failure.
    std::function<RunResult(const Scenario&, unsigned cores)> on_cores;
    unsigned cores = 1;  ///< How many the task may use in all.
  };
  /// Calls `task` for each index below `count`, on any threads. `plays` estimates the scenarios that one task plays.
  using RunTasks = std::function<void(const char* stage, std::size_t count, double plays,
                                      const std::function<void(std::size_t, const Play&)>& task)>;

  /// Each of `ranges` is a --range, such as link.loss=0%..50%. Throws InputError for a bad range, or without rules.
  /// `check_end` gets the scenario at each end of each range before anything is played, and may throw InputError too.
  BreakpointSearch(
      ScenarioSources sources, const std::vector<Override>& ranges, GameFinder find_game,
      const std::function<void(const Scenario&)>& check_end = [](const Scenario&) {});

  const Scenario& scenario() const { return scenario_; }  ///< The scenario with no range applied.
  BreakpointResult run(const RunTasks& run_tasks);  ///< Searches each range, and then maps the first two together.

 private:
  class RangeOutcomes;                   ///< Plays the steps of one range on demand, and caches each outcome.
  struct Outcome {                       ///< The result of playing the scenario with one combination of settings.
    std::optional<Expectation> failure;  ///< The first finding or rule that fails, if any does.
    std::uint64_t figures_digest = 0;    ///< A hash of the run's metrics, to detect a setting that changes nothing.
    std::optional<Crash> crash{};
    std::exception_ptr error{};  ///< It ends the search, but only if this outcome turns out to be needed.
  };

  Override seed_override(std::int64_t seed_set) const;  ///< The `seed` setting for the Nth set of `repeat` seeds.
  Scenario load(const std::vector<Override>& settings) const;  ///< The scenario with these settings applied over it.
  Outcome play_with(const std::vector<Override>& settings, const Play& play, unsigned cores) const;
  void rely_on(const Outcome& outcome);  ///< Records its crash in `crashes_`, or throws its error.
  /// Throws InputError if the range's setting does nothing at both ends, since it would seem to pass everywhere.
  void refuse_if_ineffective(const Range& range, const std::function<void(const Scenario&)>& check_end) const;
  /// Finds where the rules start to fail on the scenario's own seeds, and widens that edge until all seed sets agree.
  static BreakingPoint find_breaking_point(const Range& range, RangeOutcomes& outcomes);
  /// Fills in `result.region`: which pairs of values of the first two ranges pass together.
  void map_region(BreakpointResult& result, const RunTasks& run_tasks);
  /// Fills in `result.profiles`: whether the rules pass on each built-in link profile.
  void try_profiles(BreakpointResult& result, const RunTasks& run_tasks);

  ScenarioSources sources_;
  GameFinder find_game_;
  Scenario scenario_;
  std::vector<Range> ranges_;
  std::mutex crashes_mutex_;
  /// The reason for each crash, by its settings. A sorted map keeps the order independent of the threads.
  std::map<std::string, std::string> crashes_;
};

}  // namespace netplay
