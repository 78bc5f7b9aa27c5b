#include "harness/compare/comparison.h"

namespace netplay {
namespace {

struct ComparedFigure {
  std::string name;
  const MetricInfo* info;
  std::string unit{info->unit};
};

std::vector<ComparedFigure> comparable_figures(const RunResult& run) {
  using enum Shape;
  static constexpr MetricInfo kLatency{"latency", "ms", kDistribution, kAnyNetcode, kSimulated, "mean p99", 1, ""};
  static constexpr MetricInfo kLost{"lost_percent", "%", kSingle, kAnyNetcode, kSimulated,
                                    "value",        0.1, "",      false,       false};
  static constexpr MetricInfo kBandwidth{"bandwidth", "kbit/s", kSingle, kAnyNetcode, kHasProbes,
                                         "value",     0.1,      "",      false,       false};
  static constexpr MetricInfo kField{"mispredicted", "%", kSingle, kAnyNetcode, kSimulated, "value", 1, ""};
  static constexpr MetricInfo kOwn{"game", "", kDistribution, kAnyNetcode, kSimulated, "mean p99", 0, "", false, false};
  std::vector<ComparedFigure> figures;
  figures.reserve(kMetrics.size());
  for (const MetricInfo& info : kMetrics) figures.push_back({std::string(info.name), &info});
  const auto add_for_kind = [&](const std::string& kind, const char* name, Metric like) {
    figures.push_back({fmt::format("entities.{}.{}", kind, name), &like.info()});
  };
  // If there is only one entity kind, these three figures equal the overall metrics.
  for (const auto& [kind, unused] : std::span(run.entities).first(run.entities.size() > 1 ? run.entities.size() : 0)) {
    add_for_kind(kind, "remote_error", "remote_error");
    add_for_kind(kind, "update_age", "update_age");
    add_for_kind(kind, "missing", "entities_missing");
  }
  for (const auto& [kind, own] : run.entities) {
    if (own.find("prediction_error") != nullptr) add_for_kind(kind, "prediction_error", "prediction_error");
    if (own.find("correction_size") != nullptr) add_for_kind(kind, "correction_size", "remote_correction_size");
  }
  for (const auto& [field, unused] : run.fields)
    figures.push_back({fmt::format("fields.{}.mispredicted", field), &kField});
  for (const auto& [message, unused] : run.messages)
    for (const MetricInfo* info :
         run.has_source(kSimulated) ? std::vector{&kLatency, &kLost} : std::vector{&kBandwidth})
      figures.push_back({fmt::format("messages.{}.{}", message, info->name), info});
  for (const auto& [name, figure] : run.game) figures.push_back({"game." + name, &kOwn, figure.unit});
  return figures;
}

/// Finds the most specific tolerance, and of equal ones the last. For a group, `worst_client.` tolerances come first.
const Tolerance* tolerance_for(const std::vector<Tolerance>& tolerances, const Measure& measure, ClientScope scope) {
  for (const bool of_worst : {true, false}) {
    if (scope == (of_worst ? ClientScope::kAll : ClientScope::kWorst)) continue;
    for (const std::string& name : {measure.name(), measure.figure, std::string()}) {
      const auto found = std::find_if(tolerances.rbegin(), tolerances.rend(), [&](const Tolerance& tolerance) {
        return tolerance.metric == name && tolerance.is_of_worst_client == of_worst;
      });
      if (found != tolerances.rend()) return &*found;
    }
  }
  return nullptr;
}

bool is_compared(const Measure& measure, const MetricInfo& info, const Tolerance* tolerance) {
  const bool is_usual = is_listed(name_of(measure.statistic), info.compared_statistics);
  if (tolerance == nullptr) return is_usual;
  const bool asks_for_mean = tolerance->metric == measure.figure && info.compared_statistics.empty();
  return tolerance->percent &&
         (is_usual || tolerance->metric == measure.name() || (asks_for_mean && measure.statistic == Statistic::kMean));
}

Tolerance read_tolerance(std::string_view text, const std::vector<FigureInfo>& figures) {
  const std::size_t equals = text.rfind('=');
  const std::string_view amount = trim(text.substr(equals + 1));
  Tolerance tolerance;
  if (!same_name(amount, "off")) tolerance.percent = parse_quantity(amount, Dimension::kPercent);
  if (tolerance.percent.value_or(0) < 0) throw InputError(quote(amount) + " is below zero");
  if (equals == std::string_view::npos) return tolerance;
  // A tolerance may name a distribution without a statistic, so such a name is parsed as a single figure.
  std::vector<FigureInfo> whole = figures;
  const std::string_view name = trim(text.substr(0, equals));
  for (FigureInfo& figure : whole)
    if (same_name(figure.name, name) || same_name("worst_client." + figure.name, name)) figure.is_distribution = false;
  Measure measure = parse_measure(name, whole);
  if (measure.group) throw InputError("a tolerance applies to every group of bots; write it without bots.N");
  if (measure.statistic == Statistic::kCount) throw InputError("a count of samples is not compared");
  tolerance.is_of_worst_client = std::exchange(measure.worst_client, false);
  tolerance.metric = measure.name();
  return tolerance;
}

}  // namespace

std::vector<Tolerance> parse_tolerances(std::span<const std::string> texts, const Result& result) {
  std::vector<FigureInfo> figures;
  for (const RunResult* run : parts_in(result))
    for (const auto& [name, info, unit] : comparable_figures(*run))
      figures.push_back({name, unit, info->shape != Shape::kSingle, info->per_client});
  std::vector<Tolerance> tolerances;
  try {
    for (const std::string& text : texts) tolerances.push_back(read_tolerance(text, figures));
  } catch (const InputError& error) {
    throw InputError("--tolerance: {}", error.what());
  }
  if (!tolerances.empty() && compare_results(result, result, tolerances).changes.empty())
    throw InputError("--tolerance: every figure is off, so nothing is left to compare; name one, as in rtt=5%");
  return tolerances;
}

std::vector<ComparedMeasure> compared_measures(const RunResult& run, const std::vector<Tolerance>& tolerances,
                                               ClientScope scope) {
  std::vector<ComparedMeasure> measures;
  for (const ComparedFigure& figure : comparable_figures(run)) {
    for (const Statistic statistic : value_statistics(figure.info->shape != Shape::kSingle)) {
      Measure measure{figure.name, statistic, figure.unit};
      const Tolerance* tolerance = tolerance_for(tolerances, measure, scope);
      measure.worst_client = scope == ClientScope::kWorst;
      if (!is_compared({figure.name, statistic}, *figure.info, tolerance) ||
          (measure.worst_client && tolerance == nullptr))
        continue;
      measures.push_back({measure, figure.info,
                          tolerance != nullptr ? *tolerance->percent : constant("default_tolerance"),
                          tolerance != nullptr && !tolerance->metric.empty()});
    }
  }
  return measures;
}

}  // namespace netplay
