#include "harness/metrics/rule.h"

#include "netem/text/quantity.h"

namespace netplay {
namespace {

constexpr std::string_view kWorstClient = "worst_client";

/// Removes the prefixes that say whose figure it is, in either order, and returns a measure that has only those.
Measure take_prefixes(std::string_view& name) {
  Measure whose;
  for (std::size_t end = name.find_first_of(".["); end != std::string_view::npos; end = name.find_first_of(".[")) {
    if (!whose.worst_client && same_name(name.substr(0, end), kWorstClient)) {
      whose.worst_client = true;
    } else if (!whose.group && same_name(name.substr(0, end), "bots")) {
      name.remove_prefix(end + 1);
      end = name.find('.');
      whose.group = parse_integer(name.substr(0, name.find_first_of(".]")));
      if (!whose.group || end == std::string_view::npos)
        throw InputError("bots needs the number of a group, from 0, and then a metric, as in bots.1.rtt.mean");
    } else {
      break;
    }
    name.remove_prefix(end + 1);
  }
  return whose;
}

Measure measure_of(const FigureInfo& figure, std::string_view statistic) {
  if (!figure.is_distribution) {
    if (!statistic.empty() && !same_name(statistic, "value"))
      throw InputError("{} is a single figure; write it without .{}", figure.name, printable(statistic));
    return {figure.name, Statistic::kValue, figure.unit};
  }
  std::vector<std::string> names;
  for (const Statistic known : kStatistics)
    if (same_name(names.emplace_back(name_of(known)), statistic))
      return {figure.name, known, known == Statistic::kCount ? "" : figure.unit};
  throw InputError("{0} is a distribution and needs a statistic, as in {0}.p99; use {1}", figure.name, one_of(names));
}

/// Parses a rule's limit and converts it to `unit`. For example, "5cm" is 0.05 if the unit is "m".
double limit_in(std::string_view unit, std::string_view text) {
  const std::optional<NumberAndUnit> spelled = split_quantity(text);
  if (spelled && (spelled->unit.empty() || same_name(spelled->unit, unit) ||
                  (unit == "ticks" && same_name(spelled->unit, "tick"))))
    return spelled->number;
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
  throw InputError("{} is not a valid limit for this metric; write a number{}{}", quote(text),
                   unit.empty() ? "" : " of ", unit);
}

}  // namespace

std::vector<FigureInfo> figures_of(const Schema& schema, const std::vector<std::string>& message_names, Traits traits) {
  std::vector<FigureInfo> figures;
  const auto add = [&](std::string_view name, std::string_view unit, bool is_distribution, bool per_client,
                       Traits needs = kAnyNetcode, Traits source = kSimulated) {
    figures.push_back(
        {std::string(name), std::string(unit), is_distribution, per_client, needs, source, (needs & traits) != 0});
  };
  for (const MetricInfo& metric : kMetrics)
    add(metric.name, metric.unit, metric.shape != Shape::kSingle, metric.per_client, metric.needs, metric.source);
  for (const GameMetric& metric : schema.metrics) add("game." + metric.name, metric.unit, true, false);
  const auto add_kind = [&](const std::string& prefix, bool predicted, Traits drawn) {
    const auto add_own = [&](const std::string& name, std::string_view unit, Traits needs) {
      add(prefix + name, unit, unit != "%", true, needs, name == "remote_error" ? kHasProbes : kSimulated);
      figures.back().applies &= (needs & (drawn | kAnyNetcode)) != 0;
    };
    add_own("remote_error", "m", kInterpolates);
    add_own("update_age", "ms", kInterpolates);
    add_own("missing", "%", kHasHost);
    if (predicted) add_own("prediction_error", "m", kAnyNetcode);
    add_own("correction_size", "m", kPredictsOthers);
  };
  for (const Kind& kind : schema.kinds)
    add_kind("entities." + kind.name + ".", kind.predicted, kind.is_drawn_ahead ? kPredictsOthers : kInterpolates);
  add_kind(std::string(kWorstKind), std::ranges::any_of(schema.kinds, &Kind::predicted), traits);
  // A scenario without a simulated game has no entity kinds, and so no player.
  for (const Field& field : schema.kinds.empty() ? std::span<const Field>() : schema.player().layout.game_fields())
    add("fields." + field.spec.name + ".mispredicted", "%", false, true);
  for (const std::string& name : message_names) {
    add("messages." + name + ".latency", "ms", true, true);
    add("messages." + name + ".lost_percent", "%", false, false);
    add("messages." + name + ".bytes", "B", false, false);
    for (const char* count : {"created", "sent", "delivered", "lost", "gave_up", "resends"})
      add(fmt::format("messages.{}.{}", name, count), "", false, false);
  }
  for (const char* cause : {"input", "state", "world", "code"})
    add(fmt::format("correction_causes.{}", cause), "", false, true, kHasHost, kHasProbes);
  return figures;
}

std::optional<FigureInfo> probed_figure_in(std::string_view rule) {
  const std::size_t operator_at = std::min(rule.find_first_of("<>"), rule.size());
  std::string_view measure = trim(rule.substr(0, operator_at));
  take_prefixes(measure);
  const std::vector<std::string_view> keys = split(measure, '.');
  if (keys.size() < 2) return std::nullopt;
  const auto figure = [](std::string name, std::string_view unit, bool is_distribution, bool per_client) {
    return FigureInfo{std::move(name), std::string(unit), is_distribution, per_client, kAnyNetcode, kHasProbes};
  };
  if (same_name(keys[0], "fields")) return figure(fmt::format("fields.{}.mispredicted", keys[1]), "%", false, true);
  if (same_name(keys[0], "game")) {
    const auto limit =
        split_quantity(trim(rule.substr(std::min(rule.find_first_not_of("<>=", operator_at), rule.size()))));
    return figure(fmt::format("game.{}", keys[1]), limit ? limit->unit : "", true, false);
  }
  if (!same_name(keys[0], "messages")) return std::nullopt;
  if (keys.size() > 2 && same_name(keys[2], "sent"))
    return figure(fmt::format("messages.{}.sent", keys[1]), "", false, false);
  if (keys.size() > 2 && same_name(keys[2], "bandwidth"))
    return figure(fmt::format("messages.{}.bandwidth", keys[1]), "kbit/s", false, false);
  return figure(fmt::format("messages.{}.bytes", keys[1]), "B", false, false);
}

Number Rule::value_in(const Figures& figures) const {
  const Number measured = figures.value_of(measure);
  const bool is_hard_limit = measure.statistic == Statistic::kMax ||
                             (measure.statistic == Statistic::kValue && op == Operator::kAtMost && limit == 0);
  return measured && is_hard_limit ? std::max(measured, figures.find(measure)->warmup) : measured;
}

double relative_margin(const Expectation& rule) {
  if (!rule.value) return -HUGE_VAL;
  // A value of 0 is the best possible under an upper limit, even if the limit is 0.
  if (rule.passed && rule.value == 0 && is_upper_limit(rule.op)) return 1;
  const double gap = std::abs(*rule.value - rule.limit);
  const double margin = rule.limit != 0 ? gap / std::abs(rule.limit) : gap;
  return rule.passed ? margin : -margin - 1e-12;
}

Measure parse_measure(std::string_view name, const std::vector<FigureInfo>& figures) {
  name = trim(name);
  const Measure whose = take_prefixes(name);
  const std::size_t dot = name.rfind('.');
  const std::string_view head = name.substr(0, dot);
  const FigureInfo* found = nullptr;
  std::vector<std::string> names;
  for (const FigureInfo& figure : figures) {
    const bool exact = figure.name == name || figure.name == head;
    if (exact || (found == nullptr && (same_name(figure.name, name) || same_name(figure.name, head)))) found = &figure;
    names.push_back(figure.name);
  }
  if (found == nullptr) {
    const bool ends_in_statistic =
        std::ranges::any_of(kStatistics, [&](Statistic known) { return name_of(known) == name.substr(dot + 1); });
    const std::string_view unknown = ends_in_statistic ? head : name;
    if (unknown.ends_with(".prediction_error") && unknown.starts_with("entities.") &&
        std::ranges::count(names, fmt::format("{}.missing", unknown.substr(0, unknown.rfind('.')))) > 0)
      throw InputError(
          "prediction_error exists only for kinds that the game declares as predicted, and for the players if "
          "prediction.others is set");
    throw InputError("{} is not a metric; {}", quote(unknown),
                     suggest(unknown, names, "`netplay list metrics` shows them"));
  }
  if ((whose.worst_client || whose.group) && !found->per_client)
    throw InputError("{} is not kept for each client; write it without {}", found->name,
                     whose.group ? "bots.N" : kWorstClient);
  Measure measure = measure_of(*found, same_name(found->name, name) ? "" : name.substr(dot + 1));
  measure.worst_client = whose.worst_client;
  measure.group = whose.group;
  return measure;
}

Rule parse_rule(std::string_view text, const std::vector<FigureInfo>& figures) {
  const std::size_t at = text.find_first_of("<>");
  if (at == std::string_view::npos || (at > 0 && text[at - 1] == '='))
    throw InputError("{} is not a rule; it needs <, <=, > or >=, as in 'prediction_error.p99 < 5cm'", quote(text));
  try {
    Rule rule;
    rule.text = trim(text);
    rule.op = from_json<Operator>(text.substr(at, text.substr(at + 1).starts_with('=') ? 2 : 1));
    rule.measure = parse_measure(text.substr(0, at), figures);
    rule.limit = limit_in(rule.measure.unit, trim(text.substr(at + name_of(rule.op).size())));
    return rule;
  } catch (const InputError& error) {
    throw InputError("in {}: {}", quote(text), error.what());
  }
}

}  // namespace netplay
