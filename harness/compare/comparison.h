#pragma once

#include <span>

#include "netem/text/json.h"

namespace netplay {

/// From --tolerance. With no metric it is for all.
struct Tolerance {
  std::string metric;
  /// Nothing if the metric is not to be judged.
  std::optional<double> percent;
};

/// Reads each [METRIC=]SHARE, for the figures of this run or suite. Throws InputError.
std::vector<Tolerance> parse_tolerances(std::span<const std::string> texts, const Json& result);

/// Reads a run or a suite, and checks that it holds all that a comparison needs. Throws InputError.
Json read_comparable(const std::string& path);

/// Whether an entry of a comparison's `changes` fails it.
bool is_regression(const Json& change);

/// The runs of a suite, or a run itself.
std::span<const Json> runs_in(const Json& result);

/// A result of kind `compare`. Suites are matched by their scenarios' names. Throws InputError if none match.
Json compare_results(const Json& old_side, const Json& new_side, const std::vector<Tolerance>& tolerances);

}  // namespace netplay
