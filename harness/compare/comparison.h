#pragma once

#include "harness/result/result.h"

namespace netplay {

/// From --tolerance. With no metric it is for all.
struct Tolerance {
  std::string metric;
  /// Nothing if the metric is not to be judged.
  std::optional<double> percent;
};

/// Reads each [METRIC=]SHARE, for the figures of this run or suite. Throws InputError.
std::vector<Tolerance> parse_tolerances(std::span<const std::string> texts, const Result& result);

/// Reads a run or a suite, and checks that it holds all that a comparison needs. Throws InputError.
Result read_comparable(const std::string& path);

///  Suites are matched by their scenarios' names. Throws InputError if none match.
Comparison compare_results(const Result& old_side, const Result& new_side, const std::vector<Tolerance>& tolerances);

}  // namespace netplay
