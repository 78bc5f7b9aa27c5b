#pragma once

#include "harness/result/run_result.h"

namespace netplay {

/// Settings to try. Each comes with the words that name it, so the sentence and the settings cannot differ.
/// A setting that would not change is left out of both.
class Advice {
 public:
  explicit Advice(const Scenario& scenario) : scenario_(&scenario) {}

  Advice& raise(const std::string& path, double now, double wanted);
  Advice& lower(const std::string& path, double now, double wanted);
  /// Rounds what is wanted up to 10 ms.
  Advice& raise_time(const std::string& path, Nanos now_ns, double wanted_ms);
  Advice& raise_ticks(const std::string& path, std::int64_t now, std::int64_t wanted);
  /// For a flag, a choice or a list.
  Advice& set(const std::string& path, const Json& value);

  /// Whether it changes anything, and the scenario would be accepted with it.
  bool can_be_taken() const;
  /// Values by their paths, as --set takes them.
  const Json& settings() const { return settings_; }
  /// "raise inputs.redundancy from 1 to 3" and the like.
  std::string words() const;

 private:
  Advice& add(const std::string& path, const Json& value, std::string words);

  const Scenario* scenario_;
  Json settings_ = Json::object();
  std::vector<std::string> phrases_;
};

/// The time that `raise_time` would advise.
double advised_millis(double wanted_ms);
/// To two digits, such as "12%".
std::string rough_percent(double value);

/// A run's figures, findings and verdict. It always has the findings that show the game to be broken. With `advises`,
/// up to three more follow, worst first. A healthy run has none, and a figure that is plainly bad has one.
RunResult judged_result(const Scenario& scenario, const Measurements& measurements, bool advises);

}  // namespace netplay
