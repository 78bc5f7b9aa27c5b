#pragma once

#include "harness/scenario/scenario.h"
#include "netem/real/proxy.h"

namespace netplay {

/// The rules in a scenario from `load_links`. Throws InputError for one on a metric that a proxy cannot measure.
std::vector<Rule> proxy_rules(const Scenario& scenario);

/// A result of kind `proxy`, with the scenario's rules judged.
Json proxy_result(const Scenario& scenario, const ProxyReport& report, const Address& listen, const Address& server);

}  // namespace netplay
