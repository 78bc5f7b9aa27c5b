#include "cli/charts/charts.h"
#include "cli/reports/report.h"

namespace netplay {
namespace {

ReportRow change_row(const Change& change, bool names_scenario) {
  Inked mark{std::string(name_of(change.verdict)), Ink::kDim};
  if (change.verdict == ChangeVerdict::kUncertain) mark.ink = Ink::kWarning;
  if (change.verdict == ChangeVerdict::kBetter) mark.ink = Ink::kGood;
  if (change.is_regression())
    mark = {std::array{"WORSE", "CHANGED", "UNMEASURED"}[static_cast<std::size_t>(change.verdict)], Ink::kBad};
  return {mark, (names_scenario ? setting_text(change.scenario) + ": " : "") + setting_text(change.name()),
          human(change.before, change.unit), human(change.after, change.unit), change_size(change)};
}

std::string short_setting(const Json& value) {
  const std::string text = value.is_null() ? "none" : setting_text(value);
  return text.size() > 60 ? quote(text) : text;
}

ReportBlock differences_block(const Comparison& comparison) {
  ReportBlock block{.heading = "What differs", .head = {"Setting", "Old", "New"}};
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
                           "Two versions of netplay may give different figures for the same game. Save the old result "
                           "again with the new version.",
                           false, Ink::kWarning});
  }
  if (block.rows.empty()) block.notes.push_back({"Settings", "the same, and so is netplay's version"});
  for (const std::string& name : comparison.only_old)
    block.notes.push_back({"Not compared", setting_text(name) + " is only in the old result"});
  for (const std::string& name : comparison.only_new)
    block.notes.push_back({"Not compared", setting_text(name) + " is only in the new result"});
  for (const ComparedPair& pair : comparison.pairs) {
    const std::string caveat = printable(pair.caveat);
    if (!caveat.empty() && std::ranges::count(block.notes, caveat, &ReportNote::text) == 0)
      block.notes.push_back({"Luck", caveat});
  }
  return block;
}

ReportBlock findings_block(const Comparison& comparison) {
  ReportBlock block{.heading = "Findings of the new result"};
  const bool names_scenario = comparison.pairs.size() + comparison.only_new.size() > 1;
  for (const ComparedFinding& finding : comparison.findings) {
    ReportNote& note =
        block.notes.emplace_back(finding_note(finding, names_scenario ? setting_text(finding.scenario) : ""));
    if (!finding.is_new) note.text += " The old result has this finding too.";
  }
  return block;
}

Report charts_of_pair(const Comparison& comparison, std::size_t index) {
  const ComparedPair& pair = comparison.pairs[index];
  const std::string name = comparison.pairs.size() > 1 ? markup_text(pair.name) + "; " : "";
  return {.blocks = {chart_block("Both sides", name + "those that moved come first",
                                 [&, index] { return both_sides_chart(comparison, index); }),
                     chart_block("Timelines", name + "the old is dashed",
                                 [&] { return timeline_chart(pair.after.timeline, pair.before.timeline); })}};
}

}  // namespace

Report report_of(const Comparison& comparison, bool stands_alone) {
  using enum ChangeVerdict;
  const std::vector<ComparedPair>& pairs = comparison.pairs;
  if (pairs.empty()) throw InputError("it lacks its changes");
  ReportBlock moved{.alignment = "llr", .head = {"", "Metric", "Old", "New", "Change"}};
  ReportBlock steady{
      .shown_in = kDocuments, .heading = "Within tolerance", .alignment = "llr", .head = moved.head, .is_detail = true};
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
          {"uncertain", "past the tolerance, but luck could explain it; raise --repeat on both sides"});
    if (verdict == kUnjudged)
      moved.notes.push_back({"unjudged", "the game's own metric; name it in --tolerance to fail on a change"});
  }
  std::vector<std::string> failing;
  for (const ComparedFinding& finding : comparison.findings)
    if (finding.fails) failing.push_back(finding.kind);
  const std::string headline = comparison.passed ? comparison_summary(comparison) : failing_findings_summary(failing);
  const Inked pass = comparison.possibly_worse > 0 ? Inked("PASS?", Ink::kWarning) : Inked("PASS", Ink::kGood);
  Report report{.verdict = comparison.passed ? pass : Inked("FAIL", Ink::kBad),
                .title = (pairs.size() == 1 ? setting_text(pairs[0].name) : "suite") + ", old against new",
                .summary = (headline.empty() ? "" : headline + "; ") + join(counts, ", "),
                .blocks = {stands_alone ? findings_block(comparison) : ReportBlock(), moved,
                           differences_block(comparison), steady},
                .enough_scenario_bytes = 250'000};
  for (std::size_t pair = 0; pair < pairs.size(); ++pair)
    report.scenarios.emplace_back([&, pair] { return charts_of_pair(comparison, pair); });
  return report;
}

}  // namespace netplay
