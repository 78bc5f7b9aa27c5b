#pragma once

#include "harness/advice/advice.h"
#include "harness/advice/connectivity.h"
#include "harness/observer/measurements.h"

namespace netplay {

/// If more is sent than a client's link or the host's uplink carries: the worst such limit, and advice that thins the
/// largest senders until the traffic fits every limit.
std::optional<Finding> saturation_of(const Scenario& scenario, const Measurements& measurements,
                                     const Connectivity& connectivity);

}  // namespace netplay
