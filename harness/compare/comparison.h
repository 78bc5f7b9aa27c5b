#pragma once

#include "harness/compare/compared_measures.h"

namespace netplay {

/// As `read_tolerances`, and checks that they leave something to compare.
std::vector<Tolerance> parse_tolerances(std::span<const std::string> texts, const Result& result);

/// Reads a run or a suite, and checks that it holds all that a comparison needs. Throws InputError.
Result read_comparable(const std::string& path);

/// Suites are matched by their scenarios' names. Throws InputError if none match.
Comparison compare_results(const Result& old_side, const Result& new_side, const std::vector<Tolerance>& tolerances);

}  // namespace netplay
