#include "harness/trials/side_effects.h"

#include "netem/base/sorted.h"

namespace netplay {
namespace {

/// A rule such as `frames_unbuffered > 40%` asks for a fault, to show that a scenario reproduces it.
bool asks_for_fault(const Rule& rule) {
  const MetricInfo* metric = find_metric(rule.measure.figure);
  return metric != nullptr && metric->source != kHasPackets && rule.measure.statistic != Statistic::kCount &&
         is_upper_limit(rule.op) == metric->higher_is_better && !metric->compared_statistics.empty();
}

/// Looks in one phase, or in a run that has none, for what rules the settings out whatever they gain.
std::string veto_in(const Scenario& scenario, const RunResult& before, const RunResult& after) {
  for (std::size_t index = 0; index < scenario.rules.size(); ++index) {
    const Expectation& rule = after.expectations[index];
    if (before.expectations[index].passed && !rule.passed && !asks_for_fault(scenario.rules[index]))
      return fmt::format("breaks the rule {}{}", rule.rule,
                         rule.value ? ", with " + human(rule.value, rule.unit) : ", whose figure is then not measured");
  }
  for (const Finding& finding : after.findings)
    if ((finding.fails || finding.distorts()) && std::ranges::count(before.findings, finding.kind, &Finding::kind) == 0)
      return "causes the finding " + finding.kind;
  for (const SanityLimit& limit : sanity_limits(scenario)) {
    const Measure& measure = limit.measure;
    // A few shots prove nothing, and a better guess of a player's path may well be further from it on average.
    if (measure.figure == "hits_confirmed" || measure.figure.ends_with(".prediction_error")) continue;
    if (const Number bad = badness_in(after, limit);
        bad > 1.5 * badness_in(before, limit).value_or(0) &&
        after.measured({measure.figure, measure.statistic, "", true}) >
            1.5 * before.measured({measure.figure, measure.statistic, "", true}).value_or(0))
      return fmt::format("raises {} to {}", measure.name(), human(bad, after.find(measure)->unit));
  }
  return "";
}

struct Harm {
  double harm = 0;  ///< In the units of FeltFigure. A gain is negative.
  std::vector<FigureChange> costs;
};

Harm harm_of(const Scenario& scenario, const RunResult& before, const RunResult& after) {
  Harm sum;
  std::vector<std::pair<double, FigureChange>> harms;
  for (const auto& [measure, unit_of_harm] : felt_figures()) {
    const Number was = before.value_of(measure);
    const Number is = after.value_of(measure);
    // A metric may apply to only one of the two, as view_lag does when prediction.others changes.
    if ((!was && before.find(measure) != nullptr) || (!is && after.find(measure) != nullptr) || was == is) continue;
    const MetricInfo& metric = *find_metric(measure.figure);
    const double rise = (is.value_or(0) - was.value_or(0)) * (metric.higher_is_better ? -1 : 1);
    const double harm = rise * (metric.unit == "ticks" ? 1000 / scenario.rates.tick_hz : 1) / unit_of_harm;
    sum.harm += harm;
    const double noticed = metric.higher_is_better ? 1 : was.value_or(0) * constant("default_tolerance") / 100;
    if (rise > std::max(metric.negligible_change, noticed))
      harms.emplace_back(harm, FigureChange{measure.name(), std::string(metric.unit), was, is});
  }
  sort_stably(harms, std::greater(), &std::pair<double, FigureChange>::first);
  for (auto& [harm, change] : harms) sum.costs.push_back(std::move(change));
  return sum;
}

}  // namespace

std::span<const FeltFigure> felt_figures() {
  using enum Statistic;
  static const std::vector<FeltFigure> figures{{Measure{"view_lag", kMean, "ms"}, 50},
                                               {Measure{"input_delay", kMean, "ms"}, 50},
                                               {Measure{"input_response", kMean, "ms"}, 50},
                                               {Measure{"update_age", kMean, "ms"}, 100},
                                               {Measure{"frames_unbuffered", kValue, "%"}, 5},
                                               {Measure{"frames_frozen", kValue, "%"}, 2},
                                               {Measure{"entities_missing", kValue, "%"}, 2},
                                               {Measure{"remote_error", kMean, "m"}, 0.1},
                                               {Measure{"inputs_lost", kValue, "%"}, 1},
                                               {Measure{"correction_distance", kValue, "m/min"}, 20},
                                               {Measure{"remote_correction_size", kP99, "m"}, 0.5},
                                               {Measure{"hits_confirmed", kValue, "%"}, 10},
                                               {Measure{"hit_behind", kMean, "m"}, 5},
                                               {Measure{"game_speed", kValue, "%"}, 1},
                                               {Measure{"rollback_depth", kMean, "ms"}, 40},
                                               {Measure{"down_bandwidth", kMean, "kbit/s"}, 200},
                                               {Measure{"up_bandwidth", kMean, "kbit/s"}, 200}};
  return figures;
}

std::string figure_change_text(const FigureChange& change) {
  const std::string from = change.before ? " from " + human(change.before, change.unit) : "";
  return fmt::format("{}{} to {}", change.metric, from, human(change.after, change.unit));
}

SideEffects side_effects(const Scenario& scenario, const RunResult& before, const RunResult& after,
                         std::size_t own_part) {
  // Other settings send the bots on other paths, which moves the figures a little by chance.
  constexpr double kHarmOfChance = 0.1;
  const Harm own = harm_of(scenario.parts()[own_part], before.parts()[own_part], after.parts()[own_part]);
  SideEffects effects{own.costs, ""};
  for (std::size_t part = 0; part < scenario.parts().size() && effects.objection.empty(); ++part) {
    effects.objection = veto_in(scenario.parts()[part], before.parts()[part], after.parts()[part]);
    if (!effects.objection.empty() && !scenario.phases.empty())
      effects.objection += ", in the phase " + scenario.phases[part].phase->name;
  }
  const auto object_to = [&](const Harm& sum, const char* where) {
    if (effects.objection.empty() && sum.harm > kHarmOfChance && !sum.costs.empty())
      effects.objection = fmt::format("takes {}{}, which costs the players more than it gives",
                                      figure_change_text(sum.costs[0]), where);
  };
  object_to(own, "");
  if (!scenario.phases.empty()) object_to(harm_of(scenario, before, after), " over the whole match");
  return effects;
}

}  // namespace netplay
