#include "harness/compare/comparison.h"

#include <fmt/core.h>

#include <algorithm>

#include "harness/compare/significance.h"
#include "harness/result/result.h"
#include "harness/result/saved_result.h"
#include "netem/text/quantity.h"

namespace netplay {
namespace {

constexpr double kDefaultTolerancePercent = 5;
/// Shared equally among all the figures compared. It is half of the 1% promised, since runs are not quite normal.
constexpr double kFalseAlarmChance = 0.005;

/// Whether more of a game's own metric is better or worse, only the game's author knows.
constexpr MetricInfo kOwnMetric{"game", "", Shape::kDistribution, "mean p99", 0, ""};

struct ComparedFigure {
  std::string name;
  std::string path;
  const MetricInfo* info;
  std::string unit{info->unit};
};

std::vector<ComparedFigure> comparable_figures(const Json& run) {
  static constexpr MetricInfo kLatency{"latency", "ms", Shape::kDistribution, "mean p99", 1, ""};
  static constexpr MetricInfo kLost{"lost_percent", "%", Shape::kSingle, "value", 0.1, ""};
  std::vector<ComparedFigure> figures;
  for (const MetricInfo& info : kMetrics)
    figures.push_back({std::string(info.name), fmt::format("metrics.{}", info.name), &info});
  const auto add = [&](const std::string& path, const MetricInfo* info) { figures.push_back({path, path, info}); };
  // With one kind, its figures are the metrics again.
  for (const JsonMember& kind : run["entities"].members()) {
    for (const char* name : {"remote_error", "update_age"}) {
      if (run["entities"].members().size() > 1) add(fmt::format("entities.{}.{}", kind.key, name), find_metric(name));
    }
  }
  for (const JsonMember& message : run["messages"].members()) {
    add("messages." + message.key + ".latency", &kLatency);
    add("messages." + message.key + ".lost_percent", &kLost);
  }
  for (const auto& [name, metric] : run["game"].members())
    figures.push_back({"game." + name, "game." + name, &kOwnMetric, metric["unit"].text()});
  return figures;
}

struct ComparedMeasure {
  std::string name;
  std::string path;
  const MetricInfo* info;
  std::string unit;
  double tolerance_percent;
  bool is_named;  ///< By a tolerance.

  bool has_direction() const { return info != &kOwnMetric; }
  bool is_judged() const { return is_named || has_direction(); }
  /// Whether its kind, message or game's metric is no longer declared.
  bool is_gone_from(const Json& run) const { return run.at_path(path.substr(0, path.rfind('.'))).is_null(); }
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
std::vector<ComparedMeasure> compared_measures(const Json& run, const std::vector<Tolerance>& tolerances) {
  std::vector<ComparedMeasure> measures;
  for (const ComparedFigure& figure : comparable_figures(run)) {
    const bool single = figure.info->shape == Shape::kSingle;
    const std::vector<std::string_view> usual = split(figure.info->compared, ' ');
    for (const std::string_view statistic : split(single ? "value" : "min mean p50 p95 p99 max", ' ')) {
      const std::string name = single ? figure.name : fmt::format("{}.{}", figure.name, statistic);
      const Tolerance* tolerance = tolerance_for(tolerances, figure.name, name);
      const bool asked = tolerance != nullptr &&
                         (tolerance->metric == name ||
                          (tolerance->metric == figure.name && figure.info->compared.empty() && statistic == "mean"));
      if (!asked && std::find(usual.begin(), usual.end(), statistic) == usual.end()) continue;
      if (tolerance != nullptr && !tolerance->percent) continue;
      const bool is_named = tolerance != nullptr && !tolerance->metric.empty();
      const bool is_bare_number = single && !figure.path.starts_with("metrics.");
      measures.push_back({name, is_bare_number ? figure.path : fmt::format("{}.{}", figure.path, statistic),
                          figure.info, figure.unit,
                          tolerance != nullptr ? *tolerance->percent : kDefaultTolerancePercent, is_named});
    }
  }
  return measures;
}

struct RunPair {
  const Json* old_run;
  const Json* new_run;
  std::vector<ComparedMeasure> measures{};
};

const std::string& name_of_run(const Json& run) { return run["scenario"]["name"].text(); }

std::string_view verdict_on(const RunPair& pair, const ComparedMeasure& measure, const SignificanceTest& luck,
                            double chance) {
  const std::optional<double> before = pair.old_run->at_path(measure.path).optional_number();
  const std::optional<double> after = pair.new_run->at_path(measure.path).optional_number();
  if (!before) return "new";
  if (!after && !measure.is_judged()) return "unjudged";
  if (!after)
    return !measure.is_gone_from(*pair.new_run) && luck.explains_absence(measure.path) ? "uncertain" : "unmeasured";
  const double allowed = std::max(std::abs(*before) * measure.tolerance_percent / 100, measure.info->floor);
  if (std::abs(*after - *before) <= allowed * (1 + 1e-9)) return "same";
  if (!measure.is_judged()) return "unjudged";
  if (luck.explains(measure.path, *after > *before, chance, measure.info->floor)) return "uncertain";
  if (!measure.has_direction()) return "changed";
  return (*after > *before) == measure.info->higher_is_better ? "better" : "worse";
}

bool leans_worse(const Json& change, const ComparedMeasure& measure) {
  if (change["new"].is_null() || !measure.has_direction()) return true;
  return (change["new"].number() > change["old"].number()) != measure.info->higher_is_better;
}

Json change_json(const RunPair& pair, const ComparedMeasure& measure, std::string_view verdict) {
  const Json& before = pair.old_run->at_path(measure.path);
  const Json& after = pair.new_run->at_path(measure.path);
  const bool has_share = before.is_number() && after.is_number() && before.number() != 0;
  return Json::object(
      {{"metric", measure.name},
       {"old", before},
       {"new", after},
       {"verdict", verdict},
       {"scenario", name_of_run(*pair.new_run)},
       {"unit", measure.unit},
       {"change_percent",
        has_share ? figure_json(100 * (after.number() - before.number()) / std::abs(before.number())) : Json()},
       {"tolerance_percent", measure.tolerance_percent},
       {"old_interval", (*pair.old_run)["intervals"][measure.name]},
       {"new_interval", (*pair.new_run)["intervals"][measure.name]}});
}

void list_differences(const Json& before, const Json& after, const std::string& path, Json& differences) {
  if (before == after) return;
  const auto inner = [&](const std::string& key) { return path.empty() ? key : path + "." + key; };
  if (before.is_object() && after.is_object()) {
    for (const auto& [key, value] : before.members()) list_differences(value, after[key], inner(key), differences);
    for (const auto& [key, value] : after.members()) {
      if (!before.has(key)) list_differences(Json(), value, inner(key), differences);
    }
  } else if (before.is_list() && after.is_list() && before.items().size() == after.items().size()) {
    for (std::size_t item = 0; item < before.items().size(); ++item)
      list_differences(before.items()[item], after.items()[item], inner(std::to_string(item)), differences);
  } else {
    differences.push(Json::object({{"setting", path}, {"old", before}, {"new", after}}));
  }
}

Json pair_json(const RunPair& pair, const SignificanceTest& luck) {
  Json differences = Json::list();
  list_differences((*pair.old_run)["netplay"], (*pair.new_run)["netplay"], "netplay_version", differences);
  list_differences((*pair.old_run)["scenario"], (*pair.new_run)["scenario"], "", differences);
  const auto side = [](const Json& run) {
    return Json::object(
        {{"seed", run["scenario"]["seed"]}, {"repeat", run["scenario"]["repeat"]}, {"timeline", run["timeline"]}});
  };
  return Json::object({{"name", name_of_run(*pair.new_run)},
                       {"differences", differences},
                       {"caveat", luck.caveat()},
                       {"old", side(*pair.old_run)},
                       {"new", side(*pair.new_run)}});
}

std::vector<RunPair> pair_runs(const Json& old_side, const Json& new_side, Json& comparison) {
  const bool both_alone = old_side["kind"].text() == "run" && new_side["kind"].text() == "run";
  std::vector<const Json*> unpaired;
  for (const Json& run : runs_in(old_side)) unpaired.push_back(&run);
  std::vector<RunPair> pairs;
  comparison.set("only_old", Json::list());
  comparison.set("only_new", Json::list());
  for (const Json& run : runs_in(new_side)) {
    const auto twin = std::find_if(unpaired.begin(), unpaired.end(), [&](const Json* old) {
      return both_alone || name_of_run(*old) == name_of_run(run);
    });
    if (twin == unpaired.end()) {
      comparison.slot("only_new").push(name_of_run(run));
      continue;
    }
    pairs.push_back({*twin, &run});
    unpaired.erase(twin);
  }
  for (const Json* run : unpaired) comparison.slot("only_old").push(name_of_run(*run));
  if (pairs.empty())
    throw InputError("the old and the new have no scenario's name in common, so nothing can be compared");
  return pairs;
}

}  // namespace

bool is_regression(const Json& change) {
  const std::string& verdict = change["verdict"].text();
  return verdict == "worse" || verdict == "changed" || verdict == "unmeasured";
}

std::span<const Json> runs_in(const Json& result) {
  return result["kind"].text() == "suite" ? std::span(result["results"].items()) : std::span(&result, 1);
}

std::vector<Tolerance> parse_tolerances(std::span<const std::string> texts, const Json& result) {
  std::vector<Figure> figures;
  for (const Json& run : runs_in(result)) {
    for (const auto& [name, path, info, unit] : comparable_figures(run))
      figures.push_back({name, path, unit, info->shape != Shape::kSingle});
  }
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
    const auto whole = std::find_if(figures.begin(), figures.end(),
                                    [&](const Figure& figure) { return same_name(figure.name, name); });
    tolerance.metric = whole != figures.end() ? whole->name : parse_measure(name, figures).name;
    if (tolerance.metric.ends_with(".count")) throw InputError("a count of samples is not compared");
    return tolerance;
  };
  std::vector<Tolerance> tolerances;
  try {
    for (const std::string& text : texts) tolerances.push_back(parse(text));
  } catch (const InputError& error) {
    throw InputError(fmt::format("--tolerance: {}", error.what()));
  }
  if (!tolerances.empty() && compare_results(result, result, tolerances)["changes"].items().empty())
    throw InputError("--tolerance: every figure is off, so nothing is left to compare; name one, as in rtt=5%");
  return tolerances;
}

Json read_comparable(const std::string& path) {
  Json result = read_saved_result(path, {"run", "suite"}, "only runs and suites can be compared");
  blaming_result(path, [&] {
    for (const Json& run : runs_in(result)) {
      if (!run["metrics"].is_object() || !run["timeline"].is_object()) throw InputError("it lacks its metrics");
      if (run["scenario"]["repeat"].whole() > 1 && run["runs"].items().size() < 2)
        throw InputError("it lacks its runs");
    }
    if (runs_in(result).empty() && !result["crashed"].items().empty()) return;
    if (compare_results(result, result, {})["changes"].items().empty()) throw InputError("it holds no figure");
  });
  return result;
}

Json compare_results(const Json& old_side, const Json& new_side, const std::vector<Tolerance>& tolerances) {
  Json comparison = new_result("compare");
  comparison.set("passed", true);
  comparison.set("possibly_worse", 0);
  comparison.set("changes", Json::list());
  std::vector<RunPair> pairs = pair_runs(old_side, new_side, comparison);
  double figure_count = 0;
  for (RunPair& pair : pairs) {
    pair.measures = compared_measures(*pair.old_run, tolerances);
    std::erase_if(pair.measures, [&](const ComparedMeasure& measure) {
      // A kind or a message that was taken out shows among the differences.
      const bool was_removed = measure.is_gone_from(*pair.new_run) && measure.has_direction() && !measure.is_named;
      return was_removed ||
             (pair.old_run->at_path(measure.path).is_null() && pair.new_run->at_path(measure.path).is_null());
    });
    figure_count += static_cast<double>(std::ranges::count_if(pair.measures, &ComparedMeasure::is_judged));
  }
  const double chance = kFalseAlarmChance / std::max(figure_count, 1.0);
  std::size_t possibly_worse = 0;
  for (const RunPair& pair : pairs) {
    const SignificanceTest luck(*pair.old_run, *pair.new_run);
    for (const ComparedMeasure& measure : pair.measures) {
      const std::string_view verdict = verdict_on(pair, measure, luck, chance);
      Json change = change_json(pair, measure, verdict);
      if (is_regression(change)) comparison.set("passed", false);
      if (verdict == "uncertain" && leans_worse(change, measure)) ++possibly_worse;
      comparison.slot("changes").push(std::move(change)).set("pair", &pair - pairs.data());
    }
    comparison.slot("pairs").push(pair_json(pair, luck));
  }
  comparison.set("possibly_worse", possibly_worse);
  return comparison;
}

}  // namespace netplay
