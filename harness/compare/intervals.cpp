#include "harness/compare/intervals.h"

#include <algorithm>

#include "harness/result/result.h"

namespace netplay {
namespace {

double critical_for_95(std::size_t runs) {
  thread_local std::pair<std::size_t, double> last{0, 0};
  if (last.first != runs) last = {runs, student_critical(0.025, runs - 1)};
  return last.second;
}

/// [low, high], which always holds the pooled value; null if fewer than two runs measured it.
Json interval_about(const Json& pooled, const SampleStatistics& runs, const Measure& measure) {
  if (pooled.is_null() || runs.count() < 2) return {};
  const std::string_view last = std::string_view(measure.path).substr(measure.path.rfind('.') + 1);
  const double root = std::sqrt(static_cast<double>(runs.count()));
  double reach = critical_for_95(runs.count()) * std::sqrt(runs.variance());
  double low = pooled.number();
  double high = low;
  if (last == "min" || last == "max") {
    // An extreme does not settle as runs are added: this is how far as many other seeds could put it.
    reach *= std::numbers::sqrt2;
  } else if (last == "mean" || last == "value") {
    reach /= root;
  } else if (last == "p50" || last == "p95" || last == "p99") {
    // The runs' own percentiles need not centre on the pooled one, so both are covered.
    reach /= root;
    low = std::min(low, runs.mean());
    high = std::max(high, runs.mean());
  } else {
    // A count is the sum over the runs.
    reach *= root;
  }
  low -= reach;
  high += reach;
  if (!measure.path.starts_with("game.") && runs.min() >= 0) low = std::max(low, 0.0);
  if (!measure.path.starts_with("game.") && measure.unit == "%") high = std::min(high, 100.0);
  return Json::list({std::min(significant(low, 9), pooled.number()), std::max(significant(high, 9), pooled.number())});
}

void add_if_measured(SampleStatistics& statistics, const Json& value) {
  if (value.is_number()) statistics.add(value.number());
}

}  // namespace

std::vector<Figure> scenario_figures(const Scenario& scenario) {
  std::vector<std::string> message_names;
  message_names.reserve(scenario.messages.size());
  for (const MessageSpec& message : scenario.messages) message_names.push_back(message.name);
  return figures_of(scenario.schema, message_names);
}

void ConfidenceIntervals::start() {
  for (const Figure& figure : scenario_figures(scenario_)) {
    if (!figure.is_distribution) {
      figures_.push_back({parse_measure(figure.name, {figure})});
      continue;
    }
    for (const std::string_view statistic : std::span(kStatistics).subspan(1)) {
      const std::string ending = "." + std::string(statistic);
      figures_.push_back({{figure.name + ending, figure.path + ending, figure.unit}});
    }
  }
  for (const Rule& rule : scenario_.rules)
    rules_.emplace_back(rule.measure.worst_client ? scenario_.player_count() : 1);
}

void ConfidenceIntervals::add(std::uint64_t seed, const Json& result) {
  if (figures_.empty()) start();
  for (Tracked& figure : figures_) add_if_measured(figure.statistics, result.at_path(figure.measure.path));
  for (std::size_t rule = 0; rule < rules_.size(); ++rule) {
    const Measure& measure = scenario_.rules[rule].measure;
    for (std::size_t client = 0; client < rules_[rule].size(); ++client) {
      const Json& holder = measure.worst_client ? result["clients"].items()[client] : result;
      add_if_measured(rules_[rule][client], holder.at_path(measure.path));
    }
  }
  if (runs_.items().size() == kMostListedRuns) return;
  Json& run = runs_.push(Json::object({{"seed", seed}}));
  for (const char* part : {"passed", "metrics", "game", "entities", "messages"}) run.append(part, result[part]);
}

// The worst client's interval runs from the worst of the clients' low ends to the worst of their high ends.
Json ConfidenceIntervals::rule_interval(std::size_t rule, const Json& pooled) const {
  const Rule& judged = scenario_.rules[rule];
  Json worst;
  for (std::size_t client = 0; client < rules_[rule].size(); ++client) {
    const Json& holder = judged.measure.worst_client ? pooled["clients"].items()[client] : pooled;
    const Json own = interval_about(holder.at_path(judged.measure.path), rules_[rule][client], judged.measure);
    if (own.is_null()) return {};
    if (worst.is_null()) worst = own;
    for (std::size_t end = 0; end < 2; ++end) {
      if ((own.items()[end].number() > worst.items()[end].number()) == judged.is_upper_limit())
        worst.item(end) = own.items()[end];
    }
  }
  return worst;
}

void ConfidenceIntervals::move_into(Json& pooled) {
  for (std::size_t rule = 0; rule < rules_.size(); ++rule) {
    const Json interval = rule_interval(rule, pooled);
    const auto holds_at = [&](std::size_t end) { return scenario_.rules[rule].holds(interval.items()[end].number()); };
    Json& expectation = pooled.slot("expectations").item(rule);
    expectation.set("interval", interval);
    expectation.set("uncertain", interval.is_null() ? !expectation["value"].is_null() : holds_at(0) != holds_at(1));
  }
  Json intervals = Json::object();
  for (const auto& [measure, statistics] : figures_)
    intervals.append(measure.name, interval_about(pooled.at_path(measure.path), statistics, measure));
  pooled.append("intervals", std::move(intervals));
  pooled.append("runs", std::move(runs_));
}

}  // namespace netplay
