#pragma once

#include "harness/compare/statistics.h"
#include "harness/result/run_result.h"

namespace netplay {

/// A result lists the figures of at most this many seeds. Its pooled figures and intervals still use every seed.
constexpr std::size_t kMaxListedRuns = 10'000;
/// A result lists the metrics of bot groups and of the worst client for each seed, up to this many sets in total.
constexpr std::size_t kMaxListedSubsets = 3'000;

/// Computes 95% Student's t intervals from each seed's figures. Seeds are independent, unlike the samples within a run.
class ConfidenceIntervals {
 public:
  explicit ConfidenceIntervals(const Scenario& scenario);

  void add(const Scenario& scenario, std::uint64_t seed,
           const RunResult& result);  ///< Adds the result of a single seed.
  /// Sets `intervals` and `runs` in `pooled`, and `interval` and `uncertain` in its expectations.
  void add_to_result(const Scenario& scenario, RunResult& pooled) const;

 private:
  /// The 95% interval of the value that the rule with this index tests. It is empty if under two seeds have a value.
  std::optional<Interval> rule_interval(const Rule& judged, std::size_t rule, const RunResult& pooled) const;

  std::vector<std::pair<Measure, SampleStatistics>> figures_;  ///< Each statistic of each metric, over the seeds.
  /// For each rule, the values over the seeds. A `worst_client.` rule has one entry for each client.
  std::vector<std::vector<SampleStatistics>> rules_;
  std::vector<SeedResult> runs_;  ///< The results of the first kMaxListedRuns seeds.
};

}  // namespace netplay
