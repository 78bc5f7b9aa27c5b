#pragma once

#include <cmath>
#include <utility>

#include "harness/metrics/metric_table.h"
#include "netem/base/histogram.h"
#include "netem/text/json_fields.h"

namespace netplay {

/// A measured value. It is empty if it could not be measured.
using Number = std::optional<double>;

/// Rounds to the 9 significant digits that results store.
double rounded(double value);
inline Number if_finite(double value) { return std::isfinite(value) ? Number(value) : std::nullopt; }
constexpr double as_number(std::integral auto count) { return static_cast<double>(count); }

/// A rate or a mean. Its numerator (`amount`) and denominator (`base`) are kept apart, so that merging is exact.
struct Ratio {
  double amount = 0;  ///< The numerator, such as the number of lost commands.
  double base = 0;    ///< The denominator, such as the number of all commands.

  void count(bool happened, double weight = 1) {  ///< Adds `weight` to `base`, and to `amount` if it happened.
    amount += happened ? weight : 0;
    base += weight;
  }
  Number value(double scale = 1) const { return base > 0 ? if_finite(rounded(scale * amount / base)) : std::nullopt; }
  void merge(const Ratio& other) {
    amount += other.amount;
    base += other.base;
  }
};

/// Selects one number of a Figure. A single value has only kValue, and a distribution has all the others.
enum class Statistic : std::uint8_t { kValue, kCount, kMin, kMean, kP50, kP95, kP99, kMax };
constexpr auto names_of(Statistic /*each*/) {
  return std::to_array<std::string_view>({"value", "count", "min", "mean", "p50", "p95", "p99", "max"});
}
inline constexpr std::array kStatistics{Statistic::kCount, Statistic::kMin, Statistic::kMean, Statistic::kP50,
                                        Statistic::kP95,   Statistic::kP99, Statistic::kMax};  ///< For distributions.
/// The statistics that are in a figure's own unit, which is all of them except the count of samples.
inline std::span<const Statistic> value_statistics(bool is_distribution) {
  static constexpr std::array kValueOnly{Statistic::kValue};
  return is_distribution ? std::span(kStatistics).subspan(1) : std::span<const Statistic>(kValueOnly);
}

/// The measured result of one metric: either a single value, or the statistics of a distribution.
struct Figure {
  /// In JSON, kSingle is {unit, value}, and kBareNumber is a plain number without a unit.
  enum class Form : std::uint8_t { kDistribution, kSingle, kBareNumber };

  static Figure bare(Number number) { return {.form = Form::kBareNumber, .value = number}; }
  /// Summarizes the samples as a distribution. If `is_integer` is true, the percentiles are rounded down.
  static Figure of(const Histogram& samples, std::string_view unit, bool is_integer = false);
  void zero_if_empty() {  ///< For a distribution in which no samples means "it never happened", not "not measured".
    if (count != 0) return;
    for (const Statistic statistic : kStatistics) (*this)[statistic] = 0;
  }
  bool is_single() const { return form != Form::kDistribution; }
  const Number& operator[](Statistic statistic) const;  ///< The member with that name, such as `p99` for kP99.
  Number& operator[](Statistic statistic) { return const_cast<Number&>(std::as_const(*this)[statistic]); }
  Json json() const;
  static Figure from(const Json& json);

  Form form = Form::kDistribution;
  std::string unit{};
  Number value{}, count{}, min{}, mean{}, p50{}, p95{}, p99{}, max{};  ///< `count` is the number of samples.
  /// The `max` or `value` during the warm-up. Only traffic and snapshot figures have it, which peak as players join.
  Number warmup{};
  /// How many samples are waits that had not ended when the run did, and so are only lower bounds.
  double unfinished = 0;
};

inline constexpr std::string_view kWorstKind = "worst_kind.";  ///< In a rule: the entity kind with the largest value.

/// Names one number of a metric, as a rule does: `[bots.N.][worst_client.]METRIC[.STATISTIC]`, such as `view_lag.p99`.
struct Measure {
  std::string figure;  ///< The metric's name, such as view_lag or messages.loot.latency.
  Statistic statistic = Statistic::kValue;
  std::string unit{};
  bool worst_client = false;           ///< Whether the measure is of the worst single client, and not of all clients.
  std::optional<std::size_t> group{};  ///< If this is set, only the clients of that group of bots count.

  std::string name() const;  ///< The full name as a rule writes it, such as "worst_client.view_lag.p99".
  /// Whether this number is a count, which is summed over the seeds.
  bool is_total() const;
  /// Playing more seeds can only raise a total or a maximum, and can only lower a minimum. Other figures converge.
  bool rises_with_seeds() const { return is_total() || statistic == Statistic::kMax; }
  bool falls_with_seeds() const { return statistic == Statistic::kMin; }
  bool is_better_when_higher() const { return find_metric(figure) != nullptr && find_metric(figure)->higher_is_better; }
};

/// The measured metrics that rules can check, for a run, a client, a seed or a proxy. Unused groups are empty.
struct Figures {
  /// Finds a metric by a name such as `rtt` or `entities.ball.missing`. Returns null if there is none.
  const Figure* find(std::string_view name) const;
  const Figure* find(const Measure& measure) const;  ///< The measure's metric, or null. Resolves `worst_kind.`.
  Number value_of(const Measure& measure) const;     ///< The value of `rtt.p99`, say. Empty if it was not measured.
  /// For a measure that starts with `worst_kind.`, returns the entity kind that has the largest value.
  std::optional<std::string> worst_kind(const Measure& measure) const;
  /// False if the metric does not apply to the netcode that was played, such as `rollback_depth` with a host.
  bool has(Metric metric) const { return find(metric.info().name) != nullptr; }
  /// Returns an unmeasured figure if the metric is absent, for example in a result from an older version.
  const Figure& operator[](Metric metric) const;
  std::string figures_text() const;  ///< All figures as one line of JSON, to test whether two runs gave the same ones.

  Named<Figure> metrics;            ///< netplay's own metrics, from kMetrics.
  Named<Figure> game;               ///< The metrics that the game itself declares.
  Named<Named<Figure>> entities;    ///< By entity kind, and then by metric name.
  Named<Named<Figure>> fields;      ///< By field of the player's state, and then by metric name.
  Named<Named<Figure>> messages;    ///< By message type, and then by metric name.
  Named<Figure> correction_causes;  ///< The number of corrections that each Cause led to.
};

/// A 95% confidence interval.
struct Interval {
  double low = 0;
  double high = 0;

  Json json() const { return Json::list({low, high}); }
  static Interval from(const Json& json);  ///< Reads `[low, high]`. Throws InputError for anything else.
};

}  // namespace netplay
