#pragma once

#include "harness/result/run_result.h"

namespace netplay {

/// Changes of settings to recommend. Each is recorded both as a value and as a phrase, so the two cannot disagree. A
/// call that would not change its setting adds nothing.
class Advice {
 public:
  explicit Advice(const Scenario& scenario) : scenario_(&scenario) {}

  /// Advises raising the setting at `path` from `now` to `wanted`. It does nothing unless `wanted` is greater.
  Advice& raise(const std::string& path, double now, double wanted);
  Advice& lower(const std::string& path, double now, double wanted);  ///< Like `raise`, if `wanted` is less.
  /// Like `raise`, for a time setting whose current value is `now_ns`. It rounds `wanted_ms` up to a multiple of 10 ms.
  Advice& raise_time(const std::string& path, Nanos now_ns, double wanted_ms);
  Advice& raise_ticks(const std::string& path, std::int64_t now, std::int64_t wanted);  ///< Like `raise`, in ticks.
  Advice& set(const std::string& path, const Json& value);  ///< Advises a new value for a flag, a choice or a list.

  /// Whether the advice changes anything, and the scenario would still be valid with it.
  bool can_be_taken() const;
  const Json& settings() const { return settings_; }  ///< The advised values by path, as --set takes them.
  std::string words() const;  ///< The advice as text, such as "raise inputs.redundancy from 1 to 3".

 private:
  Advice& add(const std::string& path, const Json& value, std::string words);  ///< Records a change and its phrase.

  const Scenario* scenario_;
  Json settings_ = Json::object();
  std::vector<std::string> phrases_;  ///< One phrase for each advised change.
};

/// The values beyond which a metric is bad for any game. If higher is better, they apply to 100 minus the metric.
struct SanityLimit {
  Measure measure;               ///< The metric and its statistic, such as view_lag.p50.
  Thresholds thresholds;         ///< The limits over all clients and for one client, in the metric's unit.
  Direction direction;           ///< The direction of the packets that the metric depends on most.
  std::string related_metric{};  ///< If a finding already covers this other metric, this limit is not reported.
};
std::vector<SanityLimit> sanity_limits(const Scenario& scenario);  ///< Limits for the run, entity kinds and messages.

/// Rounds up to a multiple of 10 ms, as `raise_time` does.
double advised_millis(double wanted_ms);
/// Formats a percentage with two significant digits, such as "12%".
std::string rough_percent(double value);

/// Builds a run's result: its figures, findings and verdict. Failing findings and notes are always included. With
/// `advises`, a simulated run also gets up to three findings with advice, the most severe first.
RunResult judged_result(const Scenario& scenario, const Measurements& measurements, bool advises);

}  // namespace netplay
