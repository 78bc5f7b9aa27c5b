#pragma once

#include "harness/result/run_result.h"

namespace netplay {

/// Changes of settings to recommend. Each is recorded both as a value and as a phrase, so the two cannot disagree. A
/// call that would not change its setting adds nothing.
class Advice {
 public:
  explicit Advice(const Scenario& scenario) : scenario_(&scenario) {}

  Advice& raise(const std::string& path, double now, double wanted);
  Advice& lower(const std::string& path, double now, double wanted);
  /// Rounds `wanted_ms` up to a multiple of 10 ms.
  Advice& raise_time(const std::string& path, Nanos now_ns, double wanted_ms);
  Advice& raise_ticks(const std::string& path, std::int64_t now, std::int64_t wanted);
  /// For a flag, a choice or a list.
  Advice& set(const std::string& path, const Json& value);

  /// Whether the advice changes anything, and the scenario would still be valid with it.
  bool can_be_taken() const;
  /// Values by their paths, as --set takes them.
  const Json& settings() const { return settings_; }
  /// Such as "raise inputs.redundancy from 1 to 3".
  std::string words() const;

 private:
  Advice& add(const std::string& path, const Json& value, std::string words);

  const Scenario* scenario_;
  Json settings_ = Json::object();
  std::vector<std::string> phrases_;
};

/// The values beyond which a figure is bad for any game.
struct SanityLimit {
  Measure measure;
  Thresholds thresholds;
  Direction direction;  ///< The direction of the packets that the figure depends on most.
  /// Another figure. If a finding is about that one, it explains this one too.
  std::string explained_by{};
};
std::vector<SanityLimit> sanity_limits(const Scenario& scenario);

/// Rounds up to a multiple of 10 ms, as `raise_time` does.
double advised_millis(double wanted_ms);
/// Formats a percentage with two significant digits, such as "12%".
std::string rough_percent(double value);

/// Builds a run's result: its figures, findings and verdict. Failing findings and notes are always included. With
/// `advises`, up to three findings with advice follow, the most severe first.
RunResult judged_result(const Scenario& scenario, const Measurements& measurements, bool advises);

}  // namespace netplay
