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

}  // namespace netplay
