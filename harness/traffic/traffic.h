#pragma once

// The results of the commands that run no game: `link`, `fit` and `proxy`.

#include "harness/result/traffic_results.h"
#include "harness/scenario/scenario.h"
#include "netem/formats/readers.h"
#include "netem/real/proxy.h"

namespace netplay {

/// Test traffic for `netplay link`: packets of one size, sent at a constant rate in each direction.
struct PlainTraffic {
  std::int64_t packets = 100'000;  ///< How many are sent in each direction.
  double rate_hz = 60;             ///< Packets per second in each direction.
  std::uint32_t wire_bytes = 100;  ///< The size of each packet, headers included.
};

/// Measures the traffic on the first player's simulated link. `on_progress` gets the fraction done, and may throw.
LinkResult measure_link(const Scenario& scenario, const PlainTraffic& traffic,
                        const std::function<void(double)>& on_progress);

/// Finds the link settings (delay, jitter, loss and bursts) that best reproduce a ping log.
FitResult fit_link(const ParsedPingLog& parsed);

/// Parses the `expect` rules of a scenario from `load_links`. Throws InputError if a proxy lacks a metric for one.
std::vector<Rule> proxy_rules(const Scenario& scenario);

/// Turns what a proxy measured into a result, and checks the scenario's rules.
ProxyResult proxy_result(const Scenario& scenario, const ProxyReport& report, const Address& listen,
                         const ProxySetup& setup);  ///< `listen` is the address at which the proxy accepted clients.

}  // namespace netplay
