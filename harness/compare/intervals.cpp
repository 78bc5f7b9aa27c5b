#include "harness/compare/intervals.h"

namespace netplay {
namespace {

double t_critical_95(std::size_t runs) {
  thread_local std::pair<std::size_t, double> last{0, 0};
  if (last.first != runs) last = {runs, student_t_critical_value(0.025, runs - 1)};
  return last.second;
}

/// The 95% confidence interval, which always contains the pooled value. It needs at least two runs with a value.
std::optional<Interval> confidence_interval(Number pooled, const SampleStatistics& runs, const Measure& measure) {
  using enum Statistic;
  if (!pooled || runs.count() < 2) return {};
  const Statistic statistic = measure.statistic;
  const double root = std::sqrt(static_cast<double>(runs.count()));
  double margin = t_critical_95(runs.count()) * std::sqrt(runs.variance());
  double low = *pooled;
  double high = low;
  if (statistic == kMin || statistic == kMax) {
    // An extreme does not converge, so this is a prediction interval for the extreme of as many other seeds.
    margin *= std::numbers::sqrt2;
  } else if (statistic == kMean || (statistic == kValue && !measure.is_total())) {
    margin /= root;
  } else if (statistic == kP50 || statistic == kP95 || statistic == kP99) {
    // The mean of the runs' percentiles can differ from the pooled percentile, so the interval covers both.
    margin /= root;
    low = std::min(low, runs.mean());
    high = std::max(high, runs.mean());
  } else {
    // A count is the sum over the runs.
    margin *= root;
  }
  low -= margin;
  high += margin;
  if (!measure.figure.starts_with("game.") && runs.min() >= 0) low = std::max(low, 0.0);
  if (!measure.figure.starts_with("game.") && measure.unit == "%") high = std::min(high, 100.0);
  return Interval{std::min(rounded(low), *pooled), std::max(rounded(high), *pooled)};
}

const Figures& judged_by(const Measure& measure, const RunResult& result, std::size_t client) {
  return measure.worst_client ? static_cast<const Figures&>(result.clients[client]) : result.figures_for(measure);
}

}  // namespace

ConfidenceIntervals::ConfidenceIntervals(const Scenario& scenario) {
  for (const FigureInfo& figure : scenario.figures()) {
    if (!figure.applies) continue;
    for (const Statistic statistic : value_statistics(figure.is_distribution))
      figures_.push_back({{figure.name, statistic, figure.unit}, {}});
  }
  for (const Rule& rule : scenario.rules) rules_.emplace_back(rule.measure.worst_client ? scenario.player_count() : 1);
}

void ConfidenceIntervals::add(const Scenario& scenario, std::uint64_t seed, const RunResult& result) {
  for (auto& [measure, statistics] : figures_) statistics.add(result.value_of(measure));
  for (std::size_t rule = 0; rule < rules_.size(); ++rule) {
    const Measure& measure = scenario.rules[rule].measure;
    for (std::size_t client = 0; client < rules_[rule].size(); ++client)
      rules_[rule][client].add(scenario.rules[rule].value_in(judged_by(measure, result, client)));
  }
  if (runs_.size() == kMaxListedRuns) return;
  SeedResult& run = runs_.emplace_back(SeedResult{static_cast<const Figures&>(result), seed, result.passed});
  if (runs_.size() * (scenario.groups.size() + 1) > kMaxListedSubsets) return;
  run.groups = result.groups;
  run.worst_client = worst_client_of(result.clients);
}

// The worst client's interval runs from the worst of the clients' low ends to the worst of their high ends.
std::optional<Interval> ConfidenceIntervals::rule_interval(const Rule& judged, std::size_t rule,
                                                           const RunResult& pooled) const {
  const auto worse = [&](double a, double b) { return is_upper_limit(judged.op) ? std::max(a, b) : std::min(a, b); };
  std::optional<Interval> worst;
  for (std::size_t client = 0; client < rules_[rule].size(); ++client) {
    const Number value = judged.value_in(judged_by(judged.measure, pooled, client));
    const ClientResult& whose = pooled.clients[client];
    const bool is_of_other_group = whose.group != judged.measure.group.value_or(whose.group);
    if (judged.measure.worst_client && (is_of_other_group || (whose.is_host && !value))) continue;
    const auto own = confidence_interval(value, rules_[rule][client], judged.measure);
    if (!own) return {};
    worst = worst ? Interval{worse(own->low, worst->low), worse(own->high, worst->high)} : own;
  }
  return worst;
}

void ConfidenceIntervals::add_to_result(const Scenario& scenario, RunResult& pooled) const {
  for (std::size_t index = 0; index < rules_.size(); ++index) {
    const Rule& rule = scenario.rules[index];
    Expectation& expectation = pooled.expectations[index];
    const std::optional<Interval>& interval = expectation.interval = rule_interval(rule, index, pooled);
    expectation.has_multiple_seeds = true;
    expectation.uncertain = !expectation.reason && (interval ? rule.passes(interval->low) != rule.passes(interval->high)
                                                             : expectation.value.has_value());
  }
  pooled.has_multiple_seeds = true;
  for (const auto& [measure, statistics] : figures_)
    pooled.intervals.add(measure.name(), confidence_interval(pooled.value_of(measure), statistics, measure));
  pooled.runs = runs_;
}

}  // namespace netplay
