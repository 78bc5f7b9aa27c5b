#pragma once

#include "harness/observer/measurements.h"

namespace netplay {

/// This program's version.
std::string_view netplay_version();

/// An object with `format_version`, `kind` and `netplay`, as every result begins.
Json new_result(std::string_view kind);

/// A figure as results hold it: to nine digits, past which there is only rounding.
Json figure_json(double value);
Json distribution_json(const Histogram& samples, std::string_view unit, bool whole = false);
Json link_json(const LinkCounts& counts);

/// A result of kind `run`, with the scenario's rules judged and its `findings` still empty.
Json run_result(const Scenario& scenario, const Measurements& measurements);

}  // namespace netplay
