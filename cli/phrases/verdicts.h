#pragma once

#include <set>

#include "cli/phrases/units.h"
#include "cli/terminal/text_table.h"
#include "harness/result/result.h"

namespace netplay {

struct StyledText {  ///< A report's word or table cell, with the colour or emphasis to show it in.
  // NOLINTBEGIN(google-explicit-constructor): rows are written as literals.
  StyledText(std::string shown, Style shown_as = Style::kPlain) : text(std::move(shown)), style(shown_as) {}
  StyledText(const char* shown) : text(shown) {}
  // NOLINTEND(google-explicit-constructor)

  std::string text;
  Style style = Style::kPlain;
};

/// "ok" or "FAIL". An uncertain verdict, which other seeds could reverse, gets a question mark.
StyledText verdict_mark(bool passed, bool uncertain);
/// The verdict on one combination of swept values: ok, FAIL, skipped or CRASH. Empty if it was played without rules.
StyledText cell_mark(CellStatus status, bool uncertain, const SweepResult& sweep);
/// Like `cell_mark`, for one combination of --vary values. The recommended one is marked BEST.
StyledText choice_mark(const SweepChoice& choice, const SweepResult& sweep);
/// The text under a choice's mark: the metric that it fails by the most, or else its cost. Empty if it was not played.
std::string choice_caption(const SweepChoice& choice, const SweepResult& sweep);

/// A headline for a list of expectations, such as "2 of 3 expectations failed".
std::string rules_summary(const std::vector<Expectation>& rules);
/// Names the kinds of finding that fail a run, as in "broken by desync". Empty if there are none.
std::string failing_findings_summary(const auto& findings) {
  std::set<std::string> kinds;
  for (const Finding& finding : findings)
    if (finding.fails) kinds.insert(finding.kind);
  return kinds.empty() ? "" : "broken by " + printable(join(std::vector(kinds.begin(), kinds.end()), " and "));
}
/// A finding's message, followed by its id and, if it fails the run, the flag that accepts it.
std::string finding_text(const Finding& finding);
/// A headline for a comparison, such as "no regression" or "worse than the baseline".
std::string comparison_summary(const Comparison& comparison);
/// How far the measured value is from the rule's limit, as in "1.2 cm over (24%)" or "3 ms to spare (6%), client 2".
std::string margin_text(const Expectation& rule);
/// An expectation's measured value, confidence interval and margin, in one phrase.
std::string expectation_outcome(const Expectation& rule);
/// The relative change, such as "+12%". If the old value is zero or a percentage, it is the absolute difference.
std::string change_text(const Change& change);
/// Describes the CPU time that --timing measured, for a host's tick or for the deepest rollback.
std::string timing_text(const Timing& timing);

/// Formats a searched setting's value without rounding, since the passing and failing values may be very close.
std::string range_value_text(Number value, const std::string& unit);
/// A search's answer for one setting: "passes from 0% to 19.5%", "passes over the whole range" and so on.
std::string breaking_point_text(const BreakingPoint& point);
/// The flags that reproduce the failure at a breaking point, such as " --set link.loss=20%". Empty if nothing failed.
std::string failure_flags(const BreakingPoint& point);

/// The scenarios or sweep cells whose game crashed, with names and reasons that are safe to print.
std::vector<Crash> crashes_in(const std::vector<SweepCell>& cells);
std::vector<Crash> crashes_in(std::vector<Crash> crashes);
std::vector<Crash> crashes_in(const Result& result);  ///< The game's crashes in any kind of result, safe to print.

}  // namespace netplay
