#pragma once

#include "harness/compare/statistics.h"
#include "harness/result/run_result.h"

namespace netplay {

/// A result lists no more runs than this. Its figures and intervals draw on all of them.
constexpr std::size_t kMostListedRuns = 10'000;
/// Nor more groups and worst clients, over all its runs, than this.
constexpr std::size_t kMostListedParts = 3'000;

/// How each figure varies from seed to seed. Runs are independent, which the samples inside one are not.
class ConfidenceIntervals {
 public:
  explicit ConfidenceIntervals(const Scenario& scenario) : scenario_(scenario) {}

  /// Takes the result of one seed alone.
  void add(std::uint64_t seed, const RunResult& result);
  /// Gives the pooled result `intervals` and `runs`, and each of its expectations `interval` and `uncertain`.
  void move_into(RunResult& pooled);

 private:
  struct Tracked {
    Measure measure;
    SampleStatistics statistics{};
  };

  void start();
  std::optional<Interval> rule_interval(std::size_t rule, const RunResult& pooled) const;

  const Scenario& scenario_;
  std::vector<Tracked> figures_;
  /// For each rule: one entry, or under `worst_client.` one for each client.
  std::vector<std::vector<SampleStatistics>> rules_;
  std::vector<SeedResult> runs_;
};

}  // namespace netplay
