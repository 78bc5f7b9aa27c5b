#include "cli/charts/charts.h"
#include "cli/reports/report.h"

namespace netplay {
namespace {

ReportRow change_row(const Change& change, bool names_scenario) {
  StyledText mark{std::string(name_of(change.verdict)), Style::kDim};
  if (change.verdict == ChangeVerdict::kUncertain) mark.style = Style::kWarning;
  if (change.verdict == ChangeVerdict::kBetter) mark.style = Style::kGood;
  if (change.is_regression())
    mark = {std::array{"WORSE", "CHANGED", "UNMEASURED"}[static_cast<std::size_t>(change.verdict)], Style::kBad};
  return {mark, (names_scenario ? setting_text(change.scenario) + ": " : "") + setting_text(change.name()),
          human(change.before, change.unit), human(change.after, change.unit), change_text(change)};
}

std::string short_setting(const Json& value) {
  const std::string text = value.is_null() ? "none" : setting_text(value);
  return text.size() > 60 ? quote(text) : text;
}

ReportBlock differences_block(const Comparison& comparison) {
  ReportBlock block{.heading = "Settings that differ", .columns = {"Setting", "Old", "New"}};
  for (const ComparedPair& pair : comparison.pairs) {
    for (const auto& [setting, before, after] : pair.differences) {
      block.rows.push_back({(comparison.pairs.size() > 1 ? setting_text(pair.name) + ": " : "") + setting_text(setting),
                            short_setting(before), short_setting(after)});
    }
  }
  const auto has_other_version = [](const ComparedPair& pair) {
    return std::ranges::count(pair.differences, "netplay_version", &ComparedPair::Difference::setting) > 0;
  };
  if (std::ranges::any_of(comparison.pairs, has_other_version)) {
    block.notes.push_back({"Version",
                           "Two versions of netplay may give different results for the same game. Save the old result "
                           "again with the new version.",
                           false, Style::kWarning});
  }
  if (block.rows.empty())
    block.notes.push_back({"Settings", "both results have the same settings and the same version of netplay"});
  for (const std::string& name : comparison.only_old)
    block.notes.push_back({"Not compared", setting_text(name) + " is only in the old result"});
  for (const std::string& name : comparison.only_new)
    block.notes.push_back({"Not compared", setting_text(name) + " is only in the new result"});
  for (const ComparedPair& pair : comparison.pairs) {
    const std::string caveat = printable(pair.caveat);
    if (!caveat.empty() && std::ranges::count(block.notes, caveat, &ReportNote::text) == 0)
      block.notes.push_back({"Caution", caveat});
  }
  return block;
}

ReportBlock findings_block(const Comparison& comparison) {
  ReportBlock block{.heading = "Findings of the new result"};
  const bool names_scenario = comparison.pairs.size() + comparison.only_new.size() > 1;
  for (const ComparedFinding& finding : comparison.findings) {
    ReportNote& note =
        block.notes.emplace_back(finding_note(finding, names_scenario ? setting_text(finding.scenario) : ""));
    if (!finding.is_new) note.text += ". The old result has this finding too.";
  }
  return block;
}

Report charts_of_pair(const Comparison& comparison, std::size_t index) {
  const ComparedPair& pair = comparison.pairs[index];
  const std::string name = comparison.pairs.size() > 1 ? escape_markup(pair.name) + "; " : "";
  return {.blocks = {chart_block("Old and new", name + "metrics that changed come first",
                                 [&, index] { return old_and_new_chart(comparison, index); }),
                     chart_block("Timelines", name + "the old result is dashed",
                                 [&] { return timeline_chart(pair.after.timeline, pair.before.timeline); })}};
}

}  // namespace

Report report_of(const Comparison& comparison, bool stands_alone) {
  using enum ChangeVerdict;
  const std::vector<ComparedPair>& pairs = comparison.pairs;
  if (pairs.empty()) throw InputError("it lacks its changes");
  ReportBlock moved{.alignment = "llr", .columns = {"", "Metric", "Old", "New", "Change"}};
  ReportBlock steady{.shown_in = kDocuments,
                     .heading = "Within tolerance",
                     .alignment = "llr",
                     .columns = moved.columns,
                     .is_collapsed = true};
  std::vector<std::string> counts;
  for (const ChangeVerdict verdict : {kWorse, kChanged, kUnmeasured, kBetter, kUncertain, kUnjudged, kNew, kSame}) {
    for (const Change& change : comparison.changes)
      if (change.verdict == verdict)
        (verdict == kSame ? steady : moved).rows.push_back(change_row(change, pairs.size() > 1));
    const auto count = std::ranges::count(comparison.changes, verdict, &Change::verdict);
    if (count == 0) continue;
    counts.push_back(fmt::format("{} {}", count, verdict == kSame ? "within tolerance" : name_of(verdict)));
    if (verdict == kUncertain)
      moved.notes.push_back(
          {"uncertain", "beyond the tolerance, but not statistically significant; both results need more runs"});
    if (verdict == kUnjudged)
      moved.notes.push_back(
          {"unjudged", "a metric that the game defines; name it in --tolerance to fail when it changes"});
  }
  const std::string headline =
      comparison.passed ? comparison_summary(comparison) : failing_findings_summary(comparison.findings);
  const StyledText pass =
      comparison.possibly_worse > 0 ? StyledText("PASS?", Style::kWarning) : StyledText("PASS", Style::kGood);
  Report report{.verdict = comparison.passed ? pass : StyledText("FAIL", Style::kBad),
                .title = (pairs.size() == 1 ? setting_text(pairs[0].name) : "suite") + ", old against new",
                .summary = (headline.empty() ? "" : headline + "; ") + join(counts, ", "),
                .blocks = {stands_alone ? findings_block(comparison) : ReportBlock(), moved,
                           differences_block(comparison), steady},
                .target_scenario_bytes = 250'000};
  for (std::size_t pair = 0; pair < pairs.size(); ++pair)
    report.scenarios.emplace_back([&, pair] { return charts_of_pair(comparison, pair); });
  return report;
}

}  // namespace netplay
