#include "harness/metrics/rule.h"

#include <fmt/core.h>

#include "harness/metrics/metric_table.h"
#include "netem/base/error.h"
#include "netem/text/quantity.h"
#include "netem/text/text.h"

namespace netplay {
namespace {

constexpr std::string_view kWorstClient = "worst_client";

Measure measure_of(const Figure& figure, std::string_view statistic) {
  const bool is_metric = figure.path.starts_with("metrics.");
  if (!figure.is_distribution) {
    if (!statistic.empty() && !same_name(statistic, "value")) {
      throw InputError(fmt::format("{} is a single figure; write it without .{}", figure.name, printable(statistic)));
    }
    return {figure.name, figure.path + (is_metric ? ".value" : ""), figure.unit};
  }
  const std::vector<std::string> statistics(kStatistics.begin(), kStatistics.end());
  for (const std::string& known : statistics) {
    if (same_name(known, statistic))
      return {figure.name + "." + known, figure.path + "." + known, known == "count" ? "" : figure.unit};
  }
  throw InputError(fmt::format("{0} is a distribution and needs a statistic, as in {0}.p99; use {1}", figure.name,
                               one_of(statistics)));
}

double limit_in(std::string_view unit, std::string_view text) {
  const std::optional<Spelled> spelled = split_quantity(text);
  if (spelled && (spelled->unit.empty() || same_name(spelled->unit, unit))) return spelled->number;
  if (unit == "m") return parse_quantity(text, Dimension::kMetres);
  if (unit == "ms") return parse_quantity(text, Dimension::kMilliseconds);
  if (unit == "s") return parse_quantity(text, Dimension::kSeconds);
  if (unit == "m/s") return parse_quantity(text, Dimension::kMetresPerSecond);
  if (unit == "%") return parse_quantity(text, Dimension::kPercent);
  if (unit == "B") return parse_quantity(text, Dimension::kBytes);
  if (unit == "1/s") return parse_quantity(text, Dimension::kHertz);
  if (unit == "1/min") return significant(60 * parse_quantity(text, Dimension::kHertz), 12);
  if (unit == "kbit/s") return significant(parse_quantity(text, Dimension::kBitsPerSecond) / 1000, 15);
  if (unit == "m/min" && text.ends_with("/min"))
    return parse_quantity(text.substr(0, text.size() - 4), Dimension::kMetres);
  throw InputError(
      fmt::format("{} is not a limit for it; write a number{}{}", quote(text), unit.empty() ? "" : " of ", unit));
}

}  // namespace

std::vector<Figure> figures_of(const Schema& schema, const std::vector<std::string>& message_names) {
  std::vector<Figure> figures;
  for (const MetricInfo& metric : kMetrics) {
    figures.push_back({std::string(metric.name), fmt::format("metrics.{}", metric.name), std::string(metric.unit),
                       metric.shape != Shape::kSingle, metric.per_client});
  }
  const auto add = [&](const std::string& path, const std::string& unit, bool is_distribution, bool per_client) {
    figures.push_back({path, path, unit, is_distribution, per_client});
  };
  for (const GameMetric& metric : schema.metrics) add("game." + metric.name, metric.unit, true, false);
  for (const Kind& kind : schema.kinds) {
    add("entities." + kind.name + ".remote_error", "m", true, true);
    add("entities." + kind.name + ".update_age", "ms", true, true);
  }
  for (const std::string& name : message_names) {
    add("messages." + name + ".latency", "ms", true, true);
    add("messages." + name + ".lost_percent", "%", false, false);
    add("messages." + name + ".bytes", "B", false, false);
    for (const char* count : {"created", "sent", "delivered", "lost", "gave_up", "resends"}) {
      add(fmt::format("messages.{}.{}", name, count), "", false, false);
    }
  }
  for (const char* cause : {"input", "state", "world"})
    add(fmt::format("correction_causes.{}", cause), "", false, true);
  return figures;
}

bool Measure::is_better_when_higher() const {
  const std::vector<std::string_view> keys = split(path, '.');
  const MetricInfo* metric = keys[0] == "metrics" ? find_metric(keys[1]) : nullptr;
  return metric != nullptr && metric->higher_is_better;
}

Measure parse_measure(std::string_view name, const std::vector<Figure>& figures) {
  name = trim(name);
  const bool worst_client =
      name.find('.') != std::string_view::npos && same_name(name.substr(0, name.find('.')), kWorstClient);
  if (worst_client) name.remove_prefix(name.find('.') + 1);
  const std::size_t dot = name.rfind('.');
  const std::string_view head = name.substr(0, dot);
  const Figure* found = nullptr;
  std::vector<std::string> names;
  for (const Figure& figure : figures) {
    const bool exact = figure.name == name || figure.name == head;
    if (exact || (found == nullptr && (same_name(figure.name, name) || same_name(figure.name, head)))) found = &figure;
    names.push_back(figure.name);
  }
  if (found == nullptr) {
    const bool ends_in_statistic =
        std::find(kStatistics.begin(), kStatistics.end(), name.substr(dot + 1)) != kStatistics.end();
    const std::string_view unknown = ends_in_statistic ? head : name;
    const std::string nearest = suggest(unknown, names);
    throw InputError(fmt::format("{} is not a metric; {}", quote(unknown),
                                 nearest.starts_with("did") ? nearest : "`netplay list metrics` shows them"));
  }
  if (worst_client && !found->per_client) {
    throw InputError(fmt::format("{} is not kept for each client; write it without worst_client", found->name));
  }
  Measure measure = measure_of(*found, same_name(found->name, name) ? "" : name.substr(dot + 1));
  measure.worst_client = worst_client;
  if (worst_client) measure.name = fmt::format("{}.{}", kWorstClient, measure.name);
  return measure;
}

Rule parse_rule(std::string_view text, const std::vector<Figure>& figures) {
  const std::size_t at = text.find_first_of("<>");
  if (at == std::string_view::npos || (at > 0 && text[at - 1] == '=')) {
    throw InputError(
        fmt::format("{} is not a rule; it needs <, <=, > or >=, as in 'prediction_error.p99 < 5cm'", quote(text)));
  }
  try {
    Rule rule;
    rule.text = trim(text);
    rule.op = text.substr(at, text.substr(at + 1).starts_with('=') ? 2 : 1);
    rule.measure = parse_measure(text.substr(0, at), figures);
    rule.limit = limit_in(rule.measure.unit, trim(text.substr(at + rule.op.size())));
    return rule;
  } catch (const InputError& error) {
    throw InputError(fmt::format("in {}: {}", quote(text), error.what()));
  }
}

Judged judged_value(const Rule& rule, const Json& result) {
  if (!rule.measure.worst_client) return {result.at_path(rule.measure.path).optional_number(), std::nullopt};
  Judged worst;
  for (const Json& client : result["clients"].items()) {
    const std::optional<double> value = client.at_path(rule.measure.path).optional_number();
    if (!value) return {std::nullopt, client["id"].whole()};
    if (!worst.value || (rule.is_upper_limit() ? *value > *worst.value : *value < *worst.value)) {
      worst = {value, client["id"].whole()};
    }
  }
  return worst;
}

Json judge(const Rule& rule, const Json& result) {
  const Judged judged = judged_value(rule, result);
  Json entry = Json::object({{"rule", rule.text},
                             {"value", judged.value},
                             {"passed", judged.value && rule.holds(*judged.value)},
                             {"metric", rule.measure.name},
                             {"op", rule.op},
                             {"limit", rule.limit},
                             {"unit", rule.measure.unit}});
  if (judged.client) entry.set("client", *judged.client);
  return entry;
}

}  // namespace netplay
