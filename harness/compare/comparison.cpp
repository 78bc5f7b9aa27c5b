#include "harness/compare/comparison.h"

#include "harness/compare/significance.h"

namespace netplay {
namespace {

constexpr double kDefaultTolerancePercent = 5;
/// Shared equally among all the figures compared. It is half of the 1% promised, since runs are not quite normal.
constexpr double kFalseAlarmChance = 0.005;

/// Whether more of a game's own metric is better or worse, only the game's author knows.
constexpr MetricInfo kOwnMetric{"game", "", Shape::kDistribution, "mean p99", 0, ""};

struct ComparedFigure {
  std::string name;
  const MetricInfo* info;
  std::string unit{info->unit};
};

std::vector<ComparedFigure> comparable_figures(const RunResult& run) {
  static constexpr MetricInfo kLatency{"latency", "ms", Shape::kDistribution, "mean p99", 1, ""};
  static constexpr MetricInfo kLost{"lost_percent", "%", Shape::kSingle, "value", 0.1, ""};
  std::vector<ComparedFigure> figures;
  figures.reserve(kMetrics.size());
  for (const MetricInfo& info : kMetrics) figures.push_back({std::string(info.name), &info});
  // With one kind, its figures are the metrics again.
  for (const auto& [kind, unused] : run.entities) {
    for (const Metric metric : {Metric("remote_error"), Metric("update_age")})
      if (run.entities.size() > 1)
        figures.push_back({fmt::format("entities.{}.{}", kind, metric.info().name), &metric.info()});
  }
  for (const auto& [message, unused] : run.messages)
    for (const MetricInfo* info : {&kLatency, &kLost})
      figures.push_back({fmt::format("messages.{}.{}", message, info->name), info});
  for (const auto& [name, figure] : run.game) figures.push_back({"game." + name, &kOwnMetric, figure.unit});
  return figures;
}

struct ComparedMeasure : Measure {
  const MetricInfo* info;
  double tolerance_percent;
  bool is_named;  ///< By a tolerance.

  bool has_direction() const { return info != &kOwnMetric; }
  bool is_judged() const { return is_named || has_direction(); }
  /// Whether its kind, message or game's metric is no longer declared.
  bool is_gone_from(const RunResult& run) const { return run.find(figure) == nullptr; }
};

/// The narrowest tolerance that fits, and among equals the last.
const Tolerance* tolerance_for(const std::vector<Tolerance>& tolerances, const std::string& figure,
                               const std::string& measure) {
  for (const std::string& name : {measure, figure, std::string()}) {
    const auto found = std::find_if(tolerances.rbegin(), tolerances.rend(),
                                    [&](const Tolerance& tolerance) { return tolerance.metric == name; });
    if (found != tolerances.rend()) return &*found;
  }
  return nullptr;
}

/// The table's statistics, and any that a tolerance names.
std::vector<ComparedMeasure> compared_measures(const RunResult& run, const std::vector<Tolerance>& tolerances) {
  std::vector<ComparedMeasure> measures;
  for (const ComparedFigure& figure : comparable_figures(run)) {
    const std::vector<std::string_view> usual = split(figure.info->compared, ' ');
    static constexpr std::array kValueAlone{Statistic::kValue};
    const bool single = figure.info->shape == Shape::kSingle;
    for (const Statistic statistic : single ? kValueAlone : std::span(kStatistics).subspan(1)) {
      const Measure measure{figure.name, statistic, figure.unit};
      const Tolerance* tolerance = tolerance_for(tolerances, figure.name, measure.name());
      const bool asked =
          tolerance != nullptr &&
          (tolerance->metric == measure.name() ||
           (tolerance->metric == figure.name && figure.info->compared.empty() && statistic == Statistic::kMean));
      if (!asked && std::ranges::count(usual, name_of(statistic)) == 0) continue;
      if (tolerance != nullptr && !tolerance->percent) continue;
      measures.push_back({measure, figure.info, tolerance != nullptr ? *tolerance->percent : kDefaultTolerancePercent,
                          tolerance != nullptr && !tolerance->metric.empty()});
    }
  }
  return measures;
}

struct RunPair {
  const RunResult& old_run;
  const RunResult& new_run;
  std::vector<ComparedMeasure> measures{};
};

ChangeVerdict verdict_on(const RunPair& pair, const ComparedMeasure& measure, const SignificanceTest& test,
                         double chance) {
  using enum ChangeVerdict;
  const Number before = pair.old_run.value_of(measure);
  const Number after = pair.new_run.value_of(measure);
  if (!before) return kNew;
  if (!after && !measure.is_judged()) return kUnjudged;
  if (!after)
    return !measure.is_gone_from(pair.new_run) && test.is_absent_by_chance(measure) ? kUncertain : kUnmeasured;
  const double allowed = std::max(std::abs(*before) * measure.tolerance_percent / 100, measure.info->floor);
  if (std::abs(*after - *before) <= allowed * (1 + 1e-9)) return kSame;
  if (!measure.is_judged()) return kUnjudged;
  if (test.is_within_noise(measure, *after > *before, chance, measure.info->floor)) return kUncertain;
  if (!measure.has_direction()) return kChanged;
  return (*after > *before) == measure.info->higher_is_better ? kBetter : kWorse;
}

bool leans_worse(const Change& change, const ComparedMeasure& measure) {
  return !change.after || !measure.has_direction() || (change.after > change.before) != measure.info->higher_is_better;
}

Change change_in(const RunPair& pair, const ComparedMeasure& measure) {
  const Number before = pair.old_run.value_of(measure);
  const Number after = pair.new_run.value_of(measure);
  const Number percent = before && after ? if_finite(rounded(100 * (*after - *before) / std::abs(*before))) : Number();
  return {measure.name(),
          pair.new_run.scenario.name(),
          measure.unit,
          before,
          after,
          percent,
          measure.tolerance_percent,
          pair.old_run.interval_of(measure),
          pair.new_run.interval_of(measure)};
}

void list_differences(const Json& before, const Json& after, const std::string& path,
                      std::vector<ComparedPair::Difference>& differences) {
  if (before == after) return;
  const auto inner = [&](const std::string& key) { return path.empty() ? key : path + "." + key; };
  if (before.is_object() && after.is_object()) {
    for (const auto& [key, value] : before.members()) list_differences(value, after[key], inner(key), differences);
    for (const auto& [key, value] : after.members())
      if (!before.has(key)) list_differences(Json(), value, inner(key), differences);
  } else if (before.is_list() && after.is_list() && before.items().size() == after.items().size()) {
    for (std::size_t item = 0; item < before.items().size(); ++item)
      list_differences(before.items()[item], after.items()[item], inner(std::to_string(item)), differences);
  } else {
    differences.push_back({path, before, after});
  }
}

ComparedPair describe_pair(const RunPair& runs, const SignificanceTest& test) {
  const auto side = [](const RunResult& run) {
    return ComparedPair::Side{run.scenario["seed"], run.scenario["repeat"], run.timeline};
  };
  ComparedPair pair{runs.new_run.scenario.name(), test.caveat(), side(runs.old_run), side(runs.new_run)};
  list_differences(runs.old_run.version, runs.new_run.version, "netplay_version", pair.differences);
  list_differences(runs.old_run.scenario.settings, runs.new_run.scenario.settings, "", pair.differences);
  return pair;
}

std::vector<RunPair> pair_runs(const Result& old_side, const Result& new_side, Comparison& comparison) {
  const bool both_alone = std::holds_alternative<RunResult>(old_side) && std::holds_alternative<RunResult>(new_side);
  std::vector<const RunResult*> unpaired;
  for (const RunResult& run : runs_in(old_side)) unpaired.push_back(&run);
  std::vector<RunPair> pairs;
  for (const RunResult& run : runs_in(new_side)) {
    const auto twin = std::ranges::find_if(
        unpaired, [&](const RunResult* old) { return both_alone || old->scenario.name() == run.scenario.name(); });
    if (twin == unpaired.end()) {
      comparison.only_new.push_back(run.scenario.name());
      continue;
    }
    pairs.push_back({**twin, run});
    unpaired.erase(twin);
  }
  for (const RunResult* run : unpaired) comparison.only_old.push_back(run->scenario.name());
  if (pairs.empty())
    throw InputError("the old and the new have no scenario's name in common, so nothing can be compared");
  return pairs;
}

}  // namespace

std::vector<Tolerance> parse_tolerances(std::span<const std::string> texts, const Result& result) {
  std::vector<FigureInfo> figures;
  for (const RunResult& run : runs_in(result))
    for (const auto& [name, info, unit] : comparable_figures(run))
      figures.push_back({name, unit, info->shape != Shape::kSingle});
  const auto parse = [&](std::string_view text) {
    const std::size_t equals = text.rfind('=');
    const std::string_view share = trim(text.substr(equals + 1));
    Tolerance tolerance;
    if (!same_name(share, "off")) tolerance.percent = parse_quantity(share, Dimension::kPercent);
    if (tolerance.percent.value_or(0) < 0) throw InputError(quote(share) + " is below zero");
    if (equals == std::string_view::npos) return tolerance;
    const std::string_view name = trim(text.substr(0, equals));
    if (same_name(name.substr(0, name.find('.')), "worst_client"))
      throw InputError("a comparison judges figures over all clients; judge the worst client by a rule, with --expect");
    const auto whole =
        std::ranges::find_if(figures, [&](const FigureInfo& figure) { return same_name(figure.name, name); });
    tolerance.metric = whole != figures.end() ? whole->name : parse_measure(name, figures).name();
    if (tolerance.metric.ends_with(".count")) throw InputError("a count of samples is not compared");
    return tolerance;
  };
  std::vector<Tolerance> tolerances;
  try {
    for (const std::string& text : texts) tolerances.push_back(parse(text));
  } catch (const InputError& error) {
    throw InputError("--tolerance: {}", error.what());
  }
  if (!tolerances.empty() && compare_results(result, result, tolerances).changes.empty())
    throw InputError("--tolerance: every figure is off, so nothing is left to compare; name one, as in rtt=5%");
  return tolerances;
}

Result read_comparable(const std::string& path) {
  const auto has_runs = [](ResultKind kind) { return kind == ResultKind::kRun || kind == ResultKind::kSuite; };
  const Json saved = read_result_file(path, has_runs, "only runs and suites can be compared");
  return blaming_result(path, [&] {
    Result result = result_from_json(saved);
    for (const RunResult& run : runs_in(result))
      if (run.scenario["repeat"].whole() > 1 && run.runs.size() < 2) throw InputError("it lacks its runs");
    const bool all_crashed = runs_in(result).empty() && !std::get<SuiteResult>(result).crashed.empty();
    if (!all_crashed && compare_results(result, result, {}).changes.empty()) throw InputError("it holds no figure");
    return result;
  });
}

Comparison compare_results(const Result& old_side, const Result& new_side, const std::vector<Tolerance>& tolerances) {
  Comparison comparison;
  std::vector<RunPair> pairs = pair_runs(old_side, new_side, comparison);
  double figure_count = 0;
  for (RunPair& pair : pairs) {
    pair.measures = compared_measures(pair.old_run, tolerances);
    std::erase_if(pair.measures, [&](const ComparedMeasure& measure) {
      // A kind or a message that was taken out shows among the differences.
      const bool was_removed = measure.is_gone_from(pair.new_run) && measure.has_direction() && !measure.is_named;
      return was_removed || (!pair.old_run.value_of(measure) && !pair.new_run.value_of(measure));
    });
    figure_count += as_number(std::ranges::count_if(pair.measures, &ComparedMeasure::is_judged));
  }
  const double chance = kFalseAlarmChance / std::max(figure_count, 1.0);
  for (const RunPair& pair : pairs) {
    const SignificanceTest test(pair.old_run, pair.new_run);
    for (const ComparedMeasure& measure : pair.measures) {
      Change& change = comparison.changes.emplace_back(change_in(pair, measure));
      change.verdict = verdict_on(pair, measure, test, chance);
      change.pair = comparison.pairs.size();
      if (change.is_regression()) comparison.passed = false;
      if (change.verdict == ChangeVerdict::kUncertain && leans_worse(change, measure)) ++comparison.possibly_worse;
    }
    comparison.pairs.push_back(describe_pair(pair, test));
  }
  return comparison;
}

}  // namespace netplay
