#pragma once

#include "harness/result/result.h"

namespace netplay {

/// One --tolerance flag: how much a figure may change. If `metric` is empty, it applies to all figures.
struct Tolerance {
  std::string metric;               ///< A figure, such as rtt, or one of its statistics, such as rtt.p99.
  std::optional<double> percent;    ///< Empty for `off`, which leaves the metric out of the comparison.
  bool is_of_worst_client = false;  ///< Whether the flag named the metric with the prefix `worst_client.`.
};

/// Whose metrics are compared: those of all clients together, of one group of bots, or of the worst client.
enum class ClientScope : std::uint8_t { kAll, kOneGroup, kWorst };

/// One statistic of a metric that a comparison checks, such as `view_lag.p99`, and how much it may change.
struct ComparedMeasure : Measure {
  const MetricInfo* info;    ///< The metric's description, such as its unit. It is never null.
  double tolerance_percent;  ///< The change that is allowed, in percent of the old value.
  bool is_named;             ///< Whether a --tolerance flag names this figure.

  /// Whether netplay knows if higher is better or worse. It does not know that for a game's own metric.
  bool has_direction() const { return !figure.starts_with("game."); }
  bool is_judged() const { return is_named || has_direction(); }  ///< Whether a change can fail the comparison.
};

/// Lists what to compare: the default statistics, and any that a tolerance names. The worst client has no defaults.
std::vector<ComparedMeasure> compared_measures(const RunResult& run, const std::vector<Tolerance>& tolerances,
                                               ClientScope scope);

/// Parses each --tolerance [METRIC=]PERCENT for a run or a suite. Throws InputError, also if every figure is `off`.
std::vector<Tolerance> parse_tolerances(std::span<const std::string> texts, const Result& result);

/// Reads a saved run, suite or proxy result, and checks that it has all that a comparison needs. Throws InputError.
Result read_comparable(const std::string& path);

/// Compares two results figure by figure. The runs of suites are paired by name. Throws InputError if no names match.
Comparison compare_results(const Result& old_side, const Result& new_side, const std::vector<Tolerance>& tolerances);

}  // namespace netplay
