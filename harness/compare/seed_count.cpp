#include "harness/compare/seed_count.h"

namespace netplay {
namespace {

/// Seeds can agree by chance if they saw few loss bursts, so a pass stays uncertain until 20 bursts were expected. On
/// fewer seeds than usual, so does a failure.
void mark_uncertain_if_few_bursts(RunResult& result, const Scenario& scenario) {
  const double measured_ns = as_number(scenario.measured.until_ns - scenario.measured.from_ns) * scenario.repeat;
  const auto bursts_on = [&](const LinkPlan& plan) {
    const LinkSettings& link = plan.phases[0].settings;
    return link.burst_ns > 0 ? measured_ns * link.loss.probability / as_number(link.burst_ns) : 0;
  };
  for (const Direction direction : kDirections) {
    double bursts = 0;
    for (const PlayerPlan& player : scenario.players) bursts += bursts_on(*player.link[direction]);
    const auto is_few = [](double count) { return count > 0 && count < 20; };
    const double on_host = scenario.host_link[direction] ? bursts_on(*scenario.host_link[direction]) : 0;
    for (Expectation& rule : result.expectations)
      rule.uncertain |=
          (rule.passed || (rule.value && scenario.repeat < kMinAutoSeeds)) && (is_few(bursts) || is_few(on_host));
  }
}

/// More seeds move a maximum, a minimum or a total in only one direction, so some verdicts on those are already
/// certain. Returns true if more seeds could reverse one. The cell must then play all its seeds, or it could pass only
/// because it was played less than another cell.
bool settle_rules_on_extremes(RunResult& result, const Scenario& scenario, bool has_all_seeds) {
  bool may_change = false;
  for (std::size_t index = 0; index < scenario.rules.size(); ++index) {
    const Measure& measure = scenario.rules[index].measure;
    Expectation& verdict = result.expectations[index];
    if (!verdict.value || (!measure.rises_with_seeds() && !measure.falls_with_seeds())) continue;
    const bool moves_toward_failing = measure.rises_with_seeds() == is_upper_limit(verdict.op);
    if (verdict.passed != moves_toward_failing)
      verdict.uncertain = false;
    else if (!has_all_seeds)
      verdict.uncertain = may_change = true;
  }
  return may_change;
}

}  // namespace

bool is_large_run(const Scenario& part) {
  return part.player_count() * to_seconds(length_of(part.measured)) >= constant("large_run");
}

std::uint32_t seeds_to_settle(RunResult& result, const Scenario& scenario, const AutoSeeds& limits) {
  bool needs_all = limits.needs_all;
  for (std::size_t index = 0; index < scenario.parts().size(); ++index) {
    RunResult& part = result.parts()[index];
    // One seed has no confidence interval, and that of two short runs misses rare events too often.
    const Scenario& played = scenario.parts()[index];
    const bool is_too_little = scenario.repeat < (is_large_run(played) ? 2 : kMinAutoSeeds);
    for (Expectation& rule : part.expectations) rule.uncertain |= is_too_little && (rule.value || !rule.passed);
    mark_uncertain_if_few_bursts(part, played);
    needs_all |= settle_rules_on_extremes(part, played, scenario.repeat >= std::max(limits.max_count, kMinAutoSeeds));
  }
  result.judge_phases();
  const std::vector<Expectation> verdicts = result.verdicts();
  if (scenario.repeat >= limits.max_count || std::ranges::any_of(verdicts, surely_fails)) return scenario.repeat;
  if (needs_all) return limits.max_count;
  return is_verdict_uncertain(verdicts) ? std::min(2 * scenario.repeat, limits.max_count) : scenario.repeat;
}

}  // namespace netplay
