#pragma once

#include "harness/result/result.h"

namespace netplay {

/// From --tolerance. With no metric it is for all.
struct Tolerance {
  std::string metric;
  /// Nothing if the metric is not to be judged.
  std::optional<double> percent;
  bool is_of_worst_client = false;
};

/// Reads each [METRIC=]SHARE, for the figures of this run or suite. Throws InputError.
std::vector<Tolerance> read_tolerances(std::span<const std::string> texts, const Result& result);

enum class Clients : std::uint8_t { kAll, kOneGroup, kWorst };

struct ComparedMeasure : Measure {
  const MetricInfo* info;
  double tolerance_percent;
  bool is_named;  ///< By a tolerance.

  /// Whether more of a game's own metric is better or worse, only the game's author knows.
  bool has_direction() const { return !figure.starts_with("game."); }
  bool is_judged() const { return is_named || has_direction(); }
};

/// The table's statistics, and any that a tolerance names. Of the worst client, only those of figures that are named.
std::vector<ComparedMeasure> compared_measures(const RunResult& run, const std::vector<Tolerance>& tolerances,
                                               Clients whose);

}  // namespace netplay
