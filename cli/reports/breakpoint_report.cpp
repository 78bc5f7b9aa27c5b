#include <map>

#include "cli/charts/charts.h"
#include "cli/reports/report.h"

namespace netplay {
namespace {

std::string caveat_on(const BreakingPoint& point) {
  if (point.changed_nothing)
    return "both ends of the range give the same figures, so this scenario does not test the setting.";
  if (point.blurred) {
    return fmt::format(
        "seeds disagree {}, so luck blurs the edge. A longer --duration or a higher --repeat sharpens it.",
        point.holds_at ? "past " + range_value(point.holds_at, point.unit) : "from the start");
  }
  if (!point.holds_at) return "a range runs from its easy end to its hard one, which may be downward.";
  const double gap = std::abs(*point.holds_at - point.fails_at.value_or(*point.holds_at));
  return gap > 1 && gap > std::abs(*point.holds_at) / 4
             ? "the answer is to 1% of the range, so a narrower one says more."
             : "";
}

/// A terminal has the whole commands instead.
ReportBlock replay_block(const BreakpointResult& search) {
  ReportBlock block{.shown_in = kDocuments};
  for (const BreakingPoint& point : search.ranges) {
    const std::string flags = failure_flags(point);
    if (!flags.empty()) block.notes.push_back({"To see it fail", "run the scenario with" + printable(flags)});
  }
  return block;
}

ReportBlock ranges_block(const BreakpointResult& search) {
  ReportBlock block{.alignment = "lrrl", .head = {"Setting", "Holds at", "Fails at", "What fails"}};
  for (const BreakingPoint& point : search.ranges) {
    const std::optional<Expectation>& rule = point.expectation;
    block.rows.push_back({printable(point.setting),
                          {range_value(point.holds_at, point.unit), point.holds_at ? Ink::kGood : Ink::kPlain},
                          {range_value(point.fails_at, point.unit), rule ? Ink::kBad : Ink::kPlain},
                          rule ? printable(rule->rule) + ": " + expectation_outcome(*rule) : "nothing in the range"});
    if (const std::string caveat = caveat_on(point); !caveat.empty())
      block.notes.push_back({point.blurred ? "Luck" : "Note", printable(point.setting) + ": " + caveat});
  }
  for (const Crash& crash : crashes_in(search.crashed))
    block.notes.push_back({"Crashed", crash.name + ": " + crash.reason, true});
  return block;
}

ReportBlock profiles_block(const BreakpointResult& search) {
  ReportBlock block{.heading = "Who can play, by link profile"};
  const auto label_of = [](const ProfileVerdict& profile) -> std::string_view {
    if (profile.passed) return "Can play";
    return profile.blurred ? "By luck" : "Cannot";
  };
  for (const std::string_view label : {"Can play", "By luck", "Cannot"}) {
    std::map<std::string, std::vector<std::string>> names_by_rule;
    for (const ProfileVerdict& profile : search.profiles)
      if (label_of(profile) == label) names_by_rule[profile.rule.value_or("")].push_back(printable(profile.name));
    for (const auto& [rule, names] : names_by_rule)
      block.notes.push_back(
          {std::string(label), join(names, ", ") + (rule.empty() ? "" : " (" + printable(rule) + ")")});
  }
  return block;
}

}  // namespace

Report report_of(const BreakpointResult& search) {
  const auto answer = [](const BreakingPoint& point) {
    return printable(point.setting) + " " + breaking_point_text(point);
  };
  std::vector<std::string> settings{"each range with the other settings as they are", "ends confirmed on fresh seeds"};
  if (std::ranges::count(search.ranges, "duration", &BreakingPoint::setting) == 0)
    settings.insert(settings.begin(), setting_text(search.scenario["duration"]) + " a run");
  return {search.passed ? Inked("DONE", Ink::kGood) : Inked("FAIL", Ink::kBad),
          setting_text(search.scenario.name()),
          join(to_strings(search.ranges, answer), "; "),
          settings,
          {ranges_block(search), replay_block(search),
           chart_block("The region that passes", "on the scenario's own seeds", [&] { return region_chart(search); }),
           profiles_block(search)}};
}

}  // namespace netplay
