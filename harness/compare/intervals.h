#pragma once

#include "harness/compare/statistics.h"
#include "harness/result/run_result.h"

namespace netplay {

/// A result lists the figures of at most this many seeds. Its pooled figures and intervals still use every seed.
constexpr std::size_t kMaxListedRuns = 10'000;
/// Listed seeds include figures for groups and for the worst client only until there are this many in total.
constexpr std::size_t kMaxListedSubsets = 3'000;

/// Computes 95% Student's t intervals from each seed's figures. Seeds are independent, unlike the samples within a run.
class ConfidenceIntervals {
 public:
  explicit ConfidenceIntervals(const Scenario& scenario);

  /// Adds the result of a single seed.
  void add(std::uint64_t seed, const RunResult& result);
  /// Sets `intervals` and `runs` in the pooled result, and `interval` and `uncertain` in its expectations. Call it
  /// once.
  void add_to_result(RunResult& pooled);

 private:
  std::optional<Interval> rule_interval(std::size_t rule, const RunResult& pooled) const;

  const Scenario& scenario_;
  std::vector<std::pair<Measure, SampleStatistics>> figures_;
  /// For each rule, the values over the seeds. A `worst_client.` rule has one entry for each client.
  std::vector<std::vector<SampleStatistics>> rules_;
  std::vector<SeedResult> runs_;
};

}  // namespace netplay
