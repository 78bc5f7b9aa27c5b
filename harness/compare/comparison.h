#pragma once

#include "harness/result/result.h"

namespace netplay {

/// One --tolerance flag: how much a figure may change. If `metric` is empty, it applies to all figures.
struct Tolerance {
  std::string metric;
  std::optional<double> percent;  ///< Empty for `off`, which leaves the metric out of the comparison.
  bool is_of_worst_client = false;
};

enum class ClientScope : std::uint8_t { kAll, kOneGroup, kWorst };

struct ComparedMeasure : Measure {
  const MetricInfo* info;
  double tolerance_percent;
  bool is_named;  ///< Whether a --tolerance flag names this figure.

  /// False for a game's own metric, because netplay cannot know whether higher is better or worse.
  bool has_direction() const { return !figure.starts_with("game."); }
  bool is_judged() const { return is_named || has_direction(); }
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
