#pragma once

// Figures of traffic that is no playtest: plain packets through a link, a ping log, and what a proxy carried.

#include "harness/result/traffic_results.h"
#include "harness/scenario/scenario.h"
#include "netem/formats/readers.h"
#include "netem/real/proxy.h"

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

FitResult fit_link(const ParsedPingLog& parsed);

/// The rules in a scenario from `load_links`. Throws InputError for one on a metric that a proxy cannot measure.
std::vector<Rule> proxy_rules(const Scenario& scenario);

/// With the scenario's rules judged.
ProxyResult proxy_result(const Scenario& scenario, const ProxyReport& report, const Address& listen,
                         const ProxySetup& setup);

}  // namespace netplay
