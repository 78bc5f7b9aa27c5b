#include "harness/traffic/traffic.h"

namespace netplay {
namespace {

/// Fills in the figures of a ProxyResult from a ProxyReport, or of a ProxyClientResult from a ProxiedClient.
void add_traffic(auto& owner, const auto& measured, const Scenario& scenario) {
  const BothWays<SessionTraffic>& traffic = measured.traffic;
  MetricSet all;
  all.set_waits(measured.waits);
  all.set_connections(measured.connections.opened, measured.connections.closed, measured.connections.reset);
  MetricSet for_mean = all;
  for (const Direction direction : kDirections) {
    TrafficCounts sent = traffic[direction];
    all.set_traffic(direction, sent);
    sent.rates = traffic[direction].rates_for_mean();
    for_mean.set_traffic(direction, sent);
    all.silence(direction) = for_mean.silence(direction) = traffic[direction].silence_ms;
    owner.traffic[direction] = TrafficTotals::of(sent);
    owner.link[direction] = LinkFigures::of(measured.links[direction]);
  }
  for (const MetricInfo& metric : kMetrics)
    if (metric.source == kHasPackets && metric.per_client && scenario.has(metric.needs))
      owner.metrics.add(metric.name, all.figure(Metric(metric))).mean = for_mean.figure(Metric(metric)).mean;
}

std::optional<std::string> why_incomplete(const ProxyReport& report, const Measure& measure) {
  if (report.relayed.missed > 0) return "some traffic was not measured: a socket overflowed";
  if (report.relayed.turned_away > 0) return "some traffic was not measured: clients were turned away";
  if (measure.worst_client && report.clients.size() < report.clients_seen)
    return fmt::format("only the first {} clients were measured separately", report.clients.size());
  return std::nullopt;
}

}  // namespace

std::vector<Rule> proxy_rules(const Scenario& scenario) {
  std::vector<Rule> rules;
  for (const Json& text : scenario.resolved["expect"].items())
    require_measure(scenario, rules.emplace_back(parse_rule(text.text(), scenario.figures())).measure);
  return rules;
}

ProxyResult proxy_result(const Scenario& scenario, const ProxyReport& report, const Address& listen,
                         const ProxySetup& setup) {
  ProxyResult result;
  result.scenario = {scenario.shareable};
  result.proxy = {listen.text(),
                  setup.server.to.text(),
                  rounded(to_seconds(report.elapsed_ns)),
                  as_number(report.clients_seen),
                  as_number(report.relayed.turned_away),
                  as_number(report.relayed.unsent),
                  report.relayed.server_was_down,
                  Figure::of(report.relayed.late_ms, "ms"),
                  as_number(report.relayed.missed),
                  setup.protocols.name()};
  add_traffic(result, report, scenario);
  result.metrics.add("host_bandwidth", Figure::of(report.server_kbit_per_second, "kbit/s"));
  for (const ProxiedClient& client : report.clients) {
    const double first_seconds = rounded(to_seconds(client.first_ns));
    const double last_seconds = rounded(to_seconds(client.last_ns));
    const auto id = static_cast<std::int64_t>(client.id);
    result.clients.push_back({{}, id, client.address, first_seconds, last_seconds, client.expired});
    add_traffic(result.clients.back(), client, scenario);
  }
  for (const Rule& rule : scenario.rules) result.add_outcome(judge(rule, result, result.clients));
  for (std::size_t rule = 0; rule < scenario.rules.size(); ++rule) {
    Expectation& judged = result.expectations[rule];
    judged.reason = why_incomplete(report, scenario.rules[rule].measure);
    if (judged.reason) result.passed = judged.passed = false;
  }
  return result;
}

}  // namespace netplay
