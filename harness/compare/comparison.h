#pragma once

#include "harness/compare/compared_measures.h"

namespace netplay {

/// Parses each --tolerance [METRIC=]PERCENT for a run or a suite. Throws InputError, also if every figure is `off`.
std::vector<Tolerance> parse_tolerances(std::span<const std::string> texts, const Result& result);

/// Reads a saved run, suite or proxy result, and checks that it has all that a comparison needs. Throws InputError.
Result read_comparable(const std::string& path);

/// Compares two results figure by figure. The runs of suites are paired by name. Throws InputError if no names match.
Comparison compare_results(const Result& old_side, const Result& new_side, const std::vector<Tolerance>& tolerances);

}  // namespace netplay
