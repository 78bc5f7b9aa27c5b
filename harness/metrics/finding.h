#pragma once

#include "harness/metrics/finding_table.h"

namespace netplay {

/// A few values of a setting that may cure a finding.
struct Cure {
  /// The smallest change first. Each is an object by path: the setting itself, and then any that must follow it.
  std::vector<Json> steps;
  std::size_t likeliest = 0;  ///< The step to try if there is time for only one.
  void serialize(auto& json) { json("steps", steps)("likeliest", likeliest); }
};

/// What to try against a finding, and how to tell that it worked.
struct Treatment {
  double weight = 0;        ///< How severe the finding is: usually its figure divided by its threshold.
  double cured_at = 0;      ///< The value of the finding's metric that is good enough.
  double helped_at = 0;     ///< A value that is still worth advising, if no step reaches `cured_at`.
  std::vector<Cure> cures;  ///< In order of preference.
  void serialize(auto& json) { json("weight", weight)("cured_at", cured_at)("helped_at", helped_at)("cures", cures); }
};

struct FigureChange {  ///< One figure of a run, and the same figure with other settings on the same seeds.
  std::string metric, unit;
  Number before, after;
  void serialize(auto& json) { json("metric", metric)("unit", unit)("before", before)("after", after); }
};

struct Tried : FigureChange {       ///< What a finding's advice did to its metric.
  std::vector<FigureChange> costs;  ///< The figures that got worse, the most harmful first.
  void serialize(auto& json) {
    FigureChange::serialize(json);
    json("costs", costs);
  }
};

struct RejectedCure {
  Json settings;
  Number after;        ///< The finding's metric with those settings.
  std::string reason;  ///< Why they are not advised. It follows the word "but".
  void serialize(auto& json) { json("set", settings)("after", after)("reason", reason); }
};

/// Something that netplay noticed in a run, as results hold it.
struct Finding {
  /// A name from the table. It is text, because a result from a later release may hold other names.
  std::string kind;
  std::string text;                       ///< The message for the user.
  std::string metric;                     ///< The metric that the finding is about, which its settings should improve.
  Json settings = Json::object();         ///< The advised values, by each setting's path. It may be empty.
  std::optional<std::uint32_t> client{};  ///< Set if the finding is about one client.
  bool fails = false;                     ///< Whether the finding fails a run that has rules or a baseline.
  /// Whether the finding would fail the run if the scenario's `accept` did not name it.
  bool is_accepted = false;
  bool is_inferred = false;              ///< Whether it names a likely fault in a real game's code.
  std::optional<std::string> phase{};    ///< In the result of a match with phases, the one that has the finding.
  std::optional<Tried> tried{};          ///< What `settings` gave when they were played.
  std::vector<RejectedCure> rejected{};  ///< If no cure is advised, all that was played.
  std::optional<Treatment> treatment{};  ///< Only until its cures have been tried.

  bool is(FindingKind wanted) const { return kind == wanted.info().name; }
  /// Whether a simulated run's other figures are so distorted by it that advice about them would mislead.
  bool distorts() const { return is("over_mtu") || is("saturated_link") || is("full_window"); }
  bool is_note() const {
    return std::ranges::any_of(
        kFindings, [&](const FindingInfo& row) { return row.name == kind && row.severity == Severity::kNote; });
  }
  Expectation as_failed_rule() const {
    Expectation failed = failure_without_figure("the check for " + kind, text);
    failed.phase = phase;
    return failed;
  }
  void serialize(auto& json) {
    json("kind", kind)("text", text)("metric", metric)("set", settings).if_any("client", client);
    json.or_default("fails", fails);
    if (json.has("accepted", is_accepted)) json("accepted", is_accepted);
    if (json.has("inferred", is_inferred)) json("inferred", is_inferred);
    json.if_any("phase", phase).if_any("tried", tried).if_any("rejected", rejected).if_any("treatment", treatment);
  }
};

}  // namespace netplay
