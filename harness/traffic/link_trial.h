#pragma once

#include <functional>

#include "harness/result/traffic_results.h"
#include "harness/scenario/scenario.h"

namespace netplay {

/// Packets of one size at even intervals, each way.
struct PlainTraffic {
  std::int64_t packets = 100'000;
  double rate_hz = 60;
  std::uint32_t wire_bytes = 100;
};

/// Sends the traffic through the first player's link. `on_progress` may throw to stop it.
LinkResult try_link(const Scenario& scenario, const PlainTraffic& traffic,
                    const std::function<void(double)>& on_progress);

}  // namespace netplay
