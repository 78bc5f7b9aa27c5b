#pragma once

#include "harness/observer/measurements.h"

namespace netplay {

/// At most three things that are wrong with a run, worst first, each drawn from its own counts:
/// `{kind, text, metric, set}`, where `set` holds the settings to try and `metric` is the figure that they should
/// improve. One that is about a single client has its `client` too. A healthy run has none.
Json findings_of(const Scenario& scenario, const Measurements& measurements, const Json& result);

}  // namespace netplay
