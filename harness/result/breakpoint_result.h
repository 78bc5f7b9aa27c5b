#pragma once

#include "harness/result/run_result.h"

namespace netplay {

/// The value at which one setting makes the rules fail, within the range `from`..`to`. Values are in `unit`.
struct BreakingPoint {
  std::string setting, unit;  ///< The path of the searched setting, such as "link.loss", and the unit of its values.
  double from = 0, to = 0;    ///< The ends of the searched range. The search starts at `from`.
  Number holds_at{}, fails_at{};  ///< The last value that passes, and the first that surely fails. Empty if none.
  bool blurred = false;           ///< Some sets of seeds pass and others fail near the breaking point.
  /// Both ends of the range gave the same figures, so the scenario does not exercise the setting.
  bool changed_nothing = false;
  std::optional<Expectation> expectation{};  ///< The rule that fails at `fails_at`.
  Named<std::string> set{};                  ///< The --set values that reproduce the failure.

  void serialize(auto& json) {
    std::optional<std::string> rule = expectation ? std::optional(expectation->rule) : std::nullopt;
    json("setting", setting)("unit", unit)("from", from)("to", to)("holds_at", holds_at)("fails_at", fails_at);
    json("rule", rule)("blurred", blurred)("expectation", expectation)("set", set);
    json.or_default("changed_nothing", changed_nothing);
    if (from == to || fails_at.has_value() != expectation.has_value()) throw InputError("a range lacks its answer");
  }
};

/// A point on the edge of the passing region: with the first setting at `x`, the second passes up to `holds_at`.
struct RegionEdge {
  double x = 0;       ///< A value of the first searched setting.
  Number holds_at{};  ///< The second setting's last value that passes at `x`. Empty if none passes.
  void serialize(auto& json) { json("x", x)("holds_at", holds_at); }
};

/// The verdict on one built-in link profile. `x` and `y` are the profile's values of the first two searched settings.
struct ProfileVerdict {
  std::string name;
  bool passed = false;                ///< The rules held on this profile with every set of seeds.
  Number x{}, y{};                    ///< The profile's values of the first two searched settings, if it has them.
  bool blurred = false;               ///< Some sets of seeds passed and others failed.
  std::optional<std::string> rule{};  ///< A rule that failed.
  void serialize(auto& json) { json("name", name)("passed", passed)("blurred", blurred)("rule", rule)("x", x)("y", y); }
};

struct BreakpointResult : ResultHead<ResultKind::kBreakpoint> {  ///< What `netplay breakpoint` found.
  ResolvedScenario scenario;
  bool passed = true;                 ///< Nothing crashed, and every range has a value that passes.
  std::vector<BreakingPoint> ranges;  ///< One answer for each --range.
  std::vector<RegionEdge> region;     ///< Where the first two ranges pass together. Empty with one range.
  std::vector<ProfileVerdict> profiles;
  std::vector<Crash> crashed;
  std::optional<Clock> clock;  ///< The clock that a real game was played on. Empty for a simulated one.

  void serialize(auto& json) {
    head(json)("scenario", scenario)("passed", passed)("ranges", ranges)("region", region)("profiles", profiles);
    json("crashed", crashed).if_any("clock", clock);
  }
};

}  // namespace netplay
