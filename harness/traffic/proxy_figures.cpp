#include "harness/traffic/proxy_figures.h"

#include <fmt/core.h>

#include "harness/metrics/metric_table.h"
#include "harness/result/result.h"
#include "netem/text/text.h"

namespace netplay {
namespace {

void add_proxy_metric(Json& metrics, Metric metric, const Histogram& samples) {
  const MetricInfo& info = metric.info();
  metrics.append(std::string(info.name),
                 distribution_json(samples, info.unit, info.shape == Shape::kWholeDistribution));
}

void add_proxy_rate(Json& metrics, Metric metric, const SessionTraffic& traffic, Histogram TrafficRates::* rate) {
  add_proxy_metric(metrics, metric, traffic.rates.*rate);
  const Histogram& samples = traffic.rates_for_mean().*rate;
  if (samples.count() > 0) metrics.slot(metric.info().name).set("mean", figure_json(samples.mean()));
}

/// The parts that the whole result and each of its clients have alike.
void add_proxy_figures(Json& owner, const BothWays<SessionTraffic>& traffic, const BothWays<LinkCounts>& links) {
  Json& metrics = owner.slot("metrics");
  add_proxy_metric(metrics, "down_packet_size", traffic.down.packet_bytes);
  add_proxy_metric(metrics, "up_packet_size", traffic.up.packet_bytes);
  add_proxy_rate(metrics, "down_packet_rate", traffic.down, &TrafficRates::packets_per_second);
  add_proxy_rate(metrics, "up_packet_rate", traffic.up, &TrafficRates::packets_per_second);
  add_proxy_rate(metrics, "down_bandwidth", traffic.down, &TrafficRates::kbit_per_second);
  add_proxy_rate(metrics, "up_bandwidth", traffic.up, &TrafficRates::kbit_per_second);
  for (const Direction direction : kDirections) {
    const char* name = direction == Direction::kDown ? "down" : "up";
    const SessionTraffic& sent = traffic[direction];
    owner.slot("traffic").append(name, Json::object({{"packets", sent.packets},
                                                     {"wire_bytes", sent.wire_bytes},
                                                     {"header_bytes", sent.wire_bytes - sent.payload_bytes},
                                                     {"payload_bytes", sent.payload_bytes}}));
    owner.slot("link").append(name, link_json(links[direction]));
  }
}

void add_proxy_totals(Json& result, const ProxyReport& report) {
  add_proxy_figures(result, report.traffic, report.links);
  add_proxy_metric(result.slot("metrics"), "host_bandwidth", report.server_kbit_per_second);
}

}  // namespace

std::vector<Rule> proxy_rules(const Scenario& scenario) {
  Json blank;
  add_proxy_totals(blank, {});
  std::vector<std::string> measured;
  for (const JsonMember& metric : blank["metrics"].members()) measured.push_back(metric.key);
  std::vector<Rule> rules;
  for (const Json& text : scenario.resolved["expect"].items()) {
    rules.push_back(parse_rule(text.text(), figures_of(scenario.schema, {})));
    const std::string& path = rules.back().measure.path;
    if (!blank.at_path(path.substr(0, path.rfind('.'))).is_null()) continue;
    throw InputError(fmt::format("in {}: a proxy sees only packets, and cannot measure that; it can judge {}",
                                 quote(text.text()), join(measured, ", ")));
  }
  return rules;
}

Json proxy_result(const Scenario& scenario, const ProxyReport& report, const Address& listen, const Address& server) {
  Json result = new_result("proxy");
  result.append("scenario", scenario.resolved);
  result.append("passed", true);
  result.append("expectations", Json::list());
  result.append("proxy", Json::object({{"listen", listen.text()},
                                       {"to", server.text()},
                                       {"seconds", figure_json(to_seconds(report.elapsed_ns))},
                                       {"clients", report.clients_seen},
                                       {"datagrams_turned_away", report.turned_away},
                                       {"datagrams_unsent", report.unsent},
                                       {"server_was_down", report.server_was_down},
                                       {"late", distribution_json(report.late_ms, "ms")}}));
  add_proxy_totals(result, report);
  Json& clients = result.append("clients", Json::list());
  for (const ProxiedClient& client : report.clients) {
    add_proxy_figures(clients.push(Json::object({{"id", client.id},
                                                 {"address", client.address},
                                                 {"first_packet_seconds", figure_json(to_seconds(client.first_ns))},
                                                 {"last_packet_seconds", figure_json(to_seconds(client.last_ns))},
                                                 {"expired", client.expired}})),
                      client.traffic, client.links);
  }
  for (const Rule& rule : scenario.rules) {
    // The worst client may be one that is not listed, and then the rule cannot be measured.
    const bool blind = rule.measure.worst_client && report.clients.size() < report.clients_seen;
    const Json verdict = blind ? judge(rule, Json::object()) : judge(rule, result);
    if (!verdict["passed"].flag()) result.set("passed", false);
    result.slot("expectations").push(verdict);
  }
  return result;
}

}  // namespace netplay
