#include <map>

#include "cli/charts/charts.h"
#include "cli/reports/report.h"

namespace netplay {
namespace {

std::string caveat_on(const BreakingPoint& point) {
  if (point.changed_nothing)
    return "both ends of the range give the same results, so this scenario does not test the setting.";
  if (point.blurred) {
    return fmt::format(
        "some seeds pass and some fail {}. A longer --duration or a higher --repeat gives a more exact limit.",
        point.holds_at ? "beyond " + range_value_text(point.holds_at, point.unit) : "from the start");
  }
  if (!point.holds_at) return "write the easiest value first, even if it is the larger one, as in 60..10.";
  const double gap = std::abs(*point.holds_at - point.fails_at.value_or(*point.holds_at));
  return gap > 1 && gap > std::abs(*point.holds_at) / 4
             ? "the search is accurate to 1% of the range, so a narrower range gives a more exact limit."
             : "";
}

/// The flags that reproduce each failure, for Markdown and HTML. A terminal prints complete commands instead.
ReportBlock replay_block(const BreakpointResult& search) {
  ReportBlock block{.shown_in = kDocuments};
  for (const BreakingPoint& point : search.ranges) {
    const std::string flags = failure_flags(point);
    if (!flags.empty()) block.notes.push_back({"To see it fail", "run the scenario with" + printable(flags)});
  }
  return block;
}

ReportBlock ranges_block(const BreakpointResult& search) {
  ReportBlock block{.alignment = "lrrl", .columns = {"Setting", "Passes at", "Fails at", "What fails"}};
  for (const BreakingPoint& point : search.ranges) {
    const std::optional<Expectation>& rule = point.expectation;
    block.rows.push_back({printable(point.setting),
                          {range_value_text(point.holds_at, point.unit), point.holds_at ? Style::kGood : Style::kPlain},
                          {range_value_text(point.fails_at, point.unit), rule ? Style::kBad : Style::kPlain},
                          rule ? printable(rule->rule) + ": " + expectation_outcome(*rule) : "nothing in the range"});
    if (const std::string caveat = caveat_on(point); !caveat.empty())
      block.notes.push_back({point.blurred ? "Uncertain" : "Note", printable(point.setting) + ": " + caveat});
  }
  std::ranges::copy(clock_notes(search.clock, search.scenario), std::back_inserter(block.notes));
  for (const Crash& crash : crashes_in(search.crashed))
    block.notes.push_back({"Crashed", crash.name + ": " + crash.reason, true});
  return block;
}

ReportBlock profiles_block(const BreakpointResult& search) {
  ReportBlock block{.heading = "Link profiles"};
  const auto label_of = [](const ProfileVerdict& profile) -> std::string_view {
    if (profile.passed) return "Pass";
    return profile.blurred ? "Pass on some seeds" : "Fail";
  };
  for (const std::string_view label : {"Pass", "Pass on some seeds", "Fail"}) {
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
  std::vector<std::string> settings{"one setting varied at a time", "limits confirmed with new seeds"};
  if (std::ranges::count(search.ranges, "duration", &BreakingPoint::setting) == 0)
    settings.insert(settings.begin(), setting_text(search.scenario["duration"]) + " per run");
  return {overall_verdict(search.passed, false),
          setting_text(search.scenario.name()),
          join(to_strings(search.ranges, answer), "; "),
          settings,
          {ranges_block(search), replay_block(search),
           chart_block("The region that passes", "on the scenario's own seeds", [&] { return region_chart(search); }),
           profiles_block(search)}};
}

}  // namespace netplay
