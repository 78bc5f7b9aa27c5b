// The result of a match that has phases.

#include "harness/result/run_result.h"

namespace netplay {
namespace {

/// Orders the outcomes of one rule, the worst first. A doubt is worse than a sure pass, and better than a sure failure.
auto rank_of(const Expectation& rule) {
  return std::tuple(rule.passed, rule.uncertain != rule.passed, relative_margin(rule));
}

/// The samples of each phase count in proportion to its length in a real match, over the time that was played. So a
/// client's figure is weighted by player-minutes, and the host's by minutes.
Named<Figure> weighted_metrics(const Scenario& match, std::span<const ClientMeasurements> pooled) {
  constexpr double kLargestWeight = 1e6;  // A histogram counts in whole numbers.
  std::vector<double> weights;
  weights.reserve(match.phases.size());
  for (const Scenario& phase : match.phases)
    weights.push_back(phase.phase->seconds / to_seconds(length_of(phase.measured)));
  ClientMeasurements weighted;
  MetricSet played;
  Traits traits = 0;
  for (std::size_t index = 0; index < pooled.size(); ++index) {
    const std::int64_t weight = round_to_whole(kLargestWeight * weights[index] / std::ranges::max(weights));
    weighted.metrics.merge(pooled[index].metrics, static_cast<std::uint64_t>(std::max<std::int64_t>(1, weight)));
    weighted.has_confirmed |= pooled[index].could_be_corrected();
    played.merge(pooled[index].metrics);
    traits |= match.phases[index].traits();
  }
  Named<Figure> figures = metric_figures(traits, weighted, false);
  for (auto& [name, figure] : figures) {
    const Figure unweighted = played.figure(Metric(*find_metric(name)));
    if (figure.unit == kCountUnit) figure = unweighted;
    if (figure.count > 0) figure.count = unweighted.count;
  }
  return figures;
}

}  // namespace

const RunResult& RunResult::worst_part() const {
  const auto rank = [](const RunResult& part) {
    double margin = HUGE_VAL;
    for (const Expectation& rule : part.verdicts()) margin = std::min(margin, relative_margin(rule));
    return std::pair(margin, -part["down_bandwidth"].mean.value_or(0));
  };
  return *std::ranges::min_element(parts(), {}, rank);
}

void RunResult::judge_phases() {
  if (phases.empty()) return;
  expectations.clear();
  findings.clear();
  passed = std::ranges::all_of(phases, &RunResult::passed);
  for (const RunResult& each : phases) {
    for (Expectation outcome : each.expectations) {
      outcome.phase = each.phase->name;
      const auto known = std::ranges::find(expectations, outcome.rule, &Expectation::rule);
      if (known == expectations.end())
        expectations.push_back(std::move(outcome));
      else if (rank_of(outcome) < rank_of(*known))
        *known = std::move(outcome);
    }
    for (const Finding& finding : each.findings) findings.emplace_back(finding).phase = each.phase->name;
  }
  // Such a finding points to the advice above it, which may come from a later phase.
  std::ranges::stable_partition(findings, [](const Finding& finding) { return !finding.is("also_bad"); });
  if (!expectations.empty()) fail_on_findings();
}

Number RunResult::measured(const Measure& measure) const {
  const bool wants_lowest = measure.is_better_when_higher();
  if (phases.empty()) return outcome_of({"", measure, wants_lowest ? Operator::kOver : Operator::kUnder}).value;
  if (!measure.group && !measure.worst_client && find(measure) != nullptr) return Rule{"", measure}.value_in(*this);
  Number worst;
  for (const RunResult& each : phases)
    if (const Number value = each.measured(measure); value && (!worst || (value < worst) == wants_lowest))
      worst = value;
  return worst;
}

RunResult result_of_phases(const Scenario& match, std::vector<RunResult> phases,
                           std::span<const ClientMeasurements> pooled) {
  RunResult result;
  result.scenario = {match.shareable};
  result.metrics = weighted_metrics(match, pooled);
  result.phases = std::move(phases);
  for (std::size_t index = 0; index < result.phases.size(); ++index) {
    RunResult& each = result.phases[index];
    each.phase = match.phases[index].phase;
    // A machine must be able to host the busiest phase.
    const auto cost = [](const Timing& timing) {
      return timing.deepest_rollback ? timing.deepest_rollback->cpu_ms : -timing.matches_per_core.value_or(HUGE_VAL);
    };
    if (each.timing && (!result.timing || cost(*each.timing) > cost(*result.timing))) result.timing = each.timing;
  }
  result.judge_phases();
  return result;
}

}  // namespace netplay
