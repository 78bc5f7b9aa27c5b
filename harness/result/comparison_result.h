#pragma once

#include "harness/result/parts.h"

namespace netplay {

/// How a figure changed, in the order that a report lists them. The first three values fail a comparison.
enum class ChangeVerdict : std::uint8_t { kWorse, kChanged, kUnmeasured, kBetter, kUncertain, kUnjudged, kNew, kSame };
constexpr auto names_of(ChangeVerdict /*each*/) {
  return std::to_array<std::string_view>(
      {"worse", "changed", "unmeasured", "better", "uncertain", "unjudged", "new", "same"});
}

struct Change {                          ///< One figure's old and new value, and the verdict on the difference.
  std::string metric, scenario, unit;    ///< A measure such as "rtt.mean", its scenario's name, and its unit.
  Number before, after, change_percent;  ///< Empty if not measured. The change is a percentage of `before`.
  double tolerance_percent = 0;          ///< The allowed change, as a percentage of `before`.
  std::optional<Interval> old_interval{}, new_interval{};
  std::size_t pair = 0;  ///< An index into Comparison::pairs.
  ChangeVerdict verdict = ChangeVerdict::kSame;
  std::optional<std::size_t> group{};  ///< An index into `bots`, if the figure covers only that group's clients.

  std::string name() const { return group ? fmt::format("{} of bots[{}]", metric, *group) : metric; }
  bool is_regression() const { return verdict <= ChangeVerdict::kUnmeasured; }
  void serialize(auto& json) {
    json("metric", metric)("old", before)("new", after)("verdict", verdict)("scenario", scenario)("unit", unit);
    json("change_percent", change_percent)("tolerance_percent", tolerance_percent);
    json("old_interval", old_interval)("new_interval", new_interval)("pair", pair).if_any("group", group);
  }
};

/// The old and the new run of one scenario: the settings that differ, and a caveat if the comparison is weak.
struct ComparedPair {
  struct Difference {  ///< A setting whose value differs between the old and the new run.
    std::string setting;
    Json before, after;
    void serialize(auto& json) { json("setting", setting)("old", before)("new", after); }
  };
  struct Side {  ///< The old or the new run's first seed, number of seeds and timeline.
    Json seed, repeat;
    Timeline timeline;
    void serialize(auto& json) { json("seed", seed)("repeat", repeat)("timeline", timeline); }
  };

  std::string name, caveat;  ///< The scenario's name, and a warning if there is too little data, or else "".
  Side before, after;
  std::vector<Difference> differences{};
  void serialize(auto& json) {
    json("name", name)("differences", differences)("caveat", caveat)("old", before)("new", after);
  }
};

struct ComparedFinding : Finding {  ///< A finding of the new result, and whether the old one had it too.
  std::string scenario;             ///< The name of the scenario that has the finding.
  bool is_new = false;              ///< The old result has no finding of this kind in the same scenario.

  void serialize(auto& json) { Finding::serialize(json("scenario", scenario)("new", is_new)); }
};

struct Comparison : ResultHead<ResultKind::kCompare> {  ///< How a new result differs from an old one.
  bool passed = true;         ///< No figure regressed, and the new result has no failing finding.
  double possibly_worse = 0;  ///< How many figures got worse beyond the tolerance, or vanished, but perhaps by chance.
  std::vector<Change> changes;
  std::vector<ComparedFinding> findings;
  std::vector<std::string> only_old, only_new;  ///< The names of scenarios that only one side has.
  std::vector<ComparedPair> pairs;

  void serialize(auto& json) {
    head(json)("passed", passed)("possibly_worse", possibly_worse)("changes", changes).or_default("findings", findings);
    json("only_old", only_old)("only_new", only_new)("pairs", pairs);
  }
};

}  // namespace netplay
