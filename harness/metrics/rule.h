#pragma once

#include "harness/game/schema.h"
#include "harness/metrics/constants.h"
#include "harness/metrics/figures.h"

namespace netplay {

/// Describes a metric that a rule can name. `per_client`, `needs` and `source` are as in MetricInfo.
struct FigureInfo {
  std::string name;
  std::string unit;
  bool is_distribution = false;
  bool per_client = false;
  Traits needs = kAnyNetcode;
  Traits source = kSimulated;
  bool applies = true;  ///< Whether the metric is meaningful for the scenario's netcode.
};

/// Lists every metric that a rule can name: netplay's own, and those of the game, kinds, fields and messages.
std::vector<FigureInfo> figures_of(const Schema& schema, const std::vector<std::string>& message_names, Traits traits);

/// If a rule names a field, a message or a metric of a real game, returns that figure. Only the game's probes will show
/// whether it exists, so a metric takes the unit of the rule's limit.
std::optional<FigureInfo> probed_figure_in(std::string_view rule);

enum class Operator : std::uint8_t { kUnder, kAtMost, kOver, kAtLeast };  ///< A rule's <, <=, > or >=.
constexpr auto names_of(Operator /*each*/) { return std::to_array<std::string_view>({"<", "<=", ">", ">="}); }
constexpr bool is_upper_limit(Operator op) { return op <= Operator::kAtMost; }

/// A limit on one figure, such as `prediction_error.p99 < 5cm`.
struct Rule {
  std::string text;  ///< The whole rule, as the user wrote it.
  Measure measure;   ///< The number that the rule limits, such as `prediction_error.p99`.
  Operator op = Operator::kUnder;
  double limit = 0;  ///< In the measure's unit.

  /// The value to check. A rule on a maximum, or `<= 0` on a single value, takes the warm-up's value if it is higher.
  Number value_in(const Figures& figures) const;
  bool passes(double value) const {
    return value == limit ? op == Operator::kAtMost || op == Operator::kAtLeast : (value < limit) == is_upper_limit(op);
  }
};

/// Parses a measure, such as `view_lag.p99`. Throws InputError for a name that is not in `figures`.
Measure parse_measure(std::string_view name, const std::vector<FigureInfo>& figures);
Rule parse_rule(std::string_view text, const std::vector<FigureInfo>& figures);  ///< Parses a rule, converting units.

/// The outcome of checking one rule: the measured value, and whether it passed.
struct Expectation {
  std::string rule;  ///< The rule's text.
  Number value{};    ///< The measured value, in `unit`. If it is empty, the rule fails.
  bool passed = false;
  std::string metric{};  ///< The full name of the number that was checked, such as "view_lag.p99".
  Operator op = Operator::kUnder;
  double limit = 0;  ///< The rule's limit, in `unit`.
  std::string unit{};
  std::optional<std::int64_t> client{};  ///< For a `worst_client.` rule, the id of the worst client.
  std::optional<std::string> kind{};     ///< For a `worst_kind.` rule, the worst entity kind.
  bool has_multiple_seeds = false;       ///< `interval` and `uncertain` are set only if this is true.
  std::optional<Interval> interval{};
  bool uncertain = false;                  ///< Other seeds could change the verdict.
  std::optional<Named<Json>> condition{};  ///< In a sweep, the --across values that gave this outcome.
  std::optional<std::string> reason{};     ///< Why the rule failed, if the cause is not a measured value.
  bool is_from_warmup = false;             ///< `value` was measured during the warm-up.
  std::optional<std::string> phase{};      ///< In a match with phases, the one in which this outcome is the worst.

  void serialize(auto& json) {
    json("rule", rule)("value", value)("passed", passed)("metric", metric)("op", op)("limit", limit)("unit", unit);
    json.if_any("client", client).if_any("kind", kind);
    if (json.has("interval", has_multiple_seeds)) json("interval", interval)("uncertain", uncertain);
    json.if_any("condition", condition).if_any("reason", reason).if_any("phase", phase);
    if (json.has("in_warmup", is_from_warmup)) json("in_warmup", is_from_warmup);
  }
};

/// The distance from a rule's value to its limit, as a fraction of the limit. It is negative if the rule fails.
double relative_margin(const Expectation& rule);

inline Expectation failure_without_figure(std::string rule, std::string reason) {  ///< A failed rule with no value.
  return {.rule = std::move(rule), .reason = std::move(reason)};
}

inline bool surely_fails(const Expectation& rule) { return !rule.passed && !rule.uncertain; }

/// Whether other seeds could change the overall verdict: some rule is uncertain, and no rule fails for certain.
inline bool is_verdict_uncertain(const std::vector<Expectation>& rules) {
  return std::ranges::any_of(rules, &Expectation::uncertain) && std::ranges::none_of(rules, surely_fails);
}

/// Checks a rule against `all`, or for a `worst_client.` rule against the worst of `clients` (Figures with an `id`). A
/// client whose value could not be measured counts as the worst, unless it is a listen server's own player.
Expectation judge(const Rule& rule, const Figures& all, const auto& clients) {
  const Measure& measure = rule.measure;
  Expectation judged{rule.text, {}, false, measure.name(), rule.op, rule.limit, measure.unit};
  const auto take_from = [&](const Figures& figures) {
    judged.value = rule.value_in(figures);
    judged.is_from_warmup = judged.value != figures.value_of(measure);
    judged.kind = figures.worst_kind(measure);
  };
  if (!measure.worst_client) take_from(all);
  for (const auto& client : std::span(clients).first(measure.worst_client ? clients.size() : 0)) {
    const Number value = rule.value_in(client);
    if constexpr (requires { client.is_host; })
      if ((!value && client.is_host) || client.group != measure.group.value_or(client.group)) continue;
    if (value && judged.value && (is_upper_limit(rule.op) ? value <= judged.value : value >= judged.value)) continue;
    take_from(client);
    judged.client = client.id;
    if (!value) break;
  }
  judged.passed = judged.value && rule.passes(*judged.value);
  const Figure* figure = all.find(measure);
  if (figure != nullptr && measure.figure.starts_with("game.") && measure.statistic != Statistic::kCount) {
    judged.unit = figure->unit;
    if (!measure.unit.empty() && !same_name(measure.unit, figure->unit)) {
      judged.passed = false;
      judged.reason = figure->unit.empty()
                          ? "the probes give no unit, so write the limit without one"
                          : "the probes give it in " + figure->unit + ", so write the limit in that unit";
    }
  }
  if (judged.passed && is_upper_limit(rule.op) && figure != nullptr && figure->unfinished > 0) {
    judged.passed = false;
    judged.reason = "a player was still waiting when it left or the run ended, so the true value may be higher";
  }
  return judged;
}

/// A set of figures, with the outcome of each of a scenario's rules.
struct JudgedFigures : Figures {
  void add_outcome(Expectation outcome) { passed &= expectations.emplace_back(std::move(outcome)).passed; }

  bool passed = true;  ///< False once any rule has failed.
  std::vector<Expectation> expectations;
};

}  // namespace netplay
