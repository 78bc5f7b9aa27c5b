#pragma once

#include "harness/result/traffic_results.h"
#include "harness/scenario/scenario.h"
#include "netem/real/proxy.h"

namespace netplay {

/// The rules in a scenario from `load_links`. Throws InputError for one on a metric that a proxy cannot measure.
std::vector<Rule> proxy_rules(const Scenario& scenario);

/// With the scenario's rules judged.
ProxyResult proxy_result(const Scenario& scenario, const ProxyReport& report, const Address& listen,
                         const Address& server);

}  // namespace netplay
