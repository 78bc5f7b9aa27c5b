#pragma once

// A report's content, independent of its format. Text here has no control characters, and each format escapes it.

#include "cli/phrases/verdicts.h"

namespace netplay {

using ReportRow = std::vector<StyledText>;  ///< The cells of one table row, from left to right.

struct ReportNote {   ///< A labelled remark that follows a block's table or chart.
  std::string label;  ///< Shown before the text, such as "Loss". Empty if the note continues the one above.
  std::string text;
  /// Stops a terminal report from wrapping the text, so that a command in it can be copied and pasted.
  bool keep_on_one_line = false;
  Style style = Style::kDim;  ///< The style of the label on a terminal.
};

/// A bit mask of the formats that show a block. kPage is the HTML report.
enum Medium : std::uint8_t { kTerminal = 1, kMarkdown = 2, kPage = 4, kDocuments = kMarkdown | kPage, kEverywhere = 7 };

/// One section of a report: a heading, then a table or a chart, then notes. Each part is optional.
struct ReportBlock {
  /// Layout on a terminal. kSection puts a blank line before the block and indents its table; kParagraph only the line.
  enum class Spacing : std::uint8_t { kSection, kParagraph, kNone };

  int shown_in = kEverywhere;  ///< The formats that show this block, as Medium bits.
  std::string heading{};
  /// One letter for each column: l for left or r for right. The last letter applies to any further columns.
  std::string alignment = "l";
  std::vector<std::string> columns{};  ///< The headings of the table's columns.
  std::vector<ReportRow> rows{};
  std::vector<ReportNote> notes{};
  /// Returns the chart as HTML. It is a function so that other formats do not pay for drawing it.
  std::function<std::string()> chart{};
  std::string subtitle{};  ///< HTML that is shown beside a chart's heading.
  /// Shown in a collapsed <details> element. The HTML report puts such blocks last.
  bool is_collapsed = false;
  Spacing spacing = Spacing::kSection;
  /// The HTML report leaves out the table's remaining rows once it is this large, to keep the file under 2 MB.
  std::size_t max_html_bytes = 200'000;

  /// Whether this format shows the block, and the block has anything to show.
  bool is_in(Medium medium) const { return (shown_in & medium) != 0 && (!rows.empty() || !notes.empty() || chart); }
  bool aligns_left(std::size_t column) const { return alignment[std::min(column, alignment.size() - 1)] == 'l'; }
};

/// A block that only the HTML report shows. `chart` returns the chart's HTML, and `subtitle` is HTML too.
inline ReportBlock chart_block(std::string heading, std::string subtitle, std::function<std::string()> chart) {
  return {.shown_in = kPage, .heading = std::move(heading), .chart = std::move(chart), .subtitle = std::move(subtitle)};
}

/// A finding as a note labelled Broken, Try or Note. `whose` names its scenario or sweep cell, and may be empty.
inline ReportNote finding_note(const Finding& finding, const std::string& whose = "") {
  const char* label = finding.settings.members().empty() ? "Note" : "Try";
  if (finding.is_inferred) label = "Likely bug";
  return {finding.fails ? "Broken" : label, (whose.empty() ? "" : whose + ": ") + finding_text(finding), false,
          finding.fails ? Style::kBad : Style::kWarning};
}

/// Says which clock a real game ran on, and what that clock cannot show. Empty for a simulated game.
inline std::vector<ReportNote> clock_notes(std::optional<Clock> clock, const ResolvedScenario& scenario,
                                           bool has_connections = false) {
  if (!clock) return {};
  if (clock == Clock::kVirtual)
    return {{"Clock", "virtual: computing took no time, so delays from slow ticks or frames are not included"}};
  const bool is_tcp = has_connections || scenario["transport.name"] == "tcp";
  return {{"Clock", is_tcp ? "real: it cannot see Nagle's algorithm, so without TCP_NODELAY your delays are longer "
                             "than these; --clock virtual shows them"
                           : "real"}};
}

/// A table row for one expectation: ok or FAIL, the rule, the measured value, and the margin.
inline ReportRow expectation_row(const Expectation& rule) {
  return {verdict_mark(rule.passed, rule.uncertain), printable(rule.rule), human(rule.value, rule.unit),
          margin_text(rule)};
}

/// A report's first word: FAIL, PASS, "PASS?" if a metric may have regressed, or DONE if there was nothing to check.
inline StyledText overall_verdict(bool passed, bool has_rules, const std::optional<Comparison>& comparison = {}) {
  if (!passed) return {"FAIL", Style::kBad};
  if (comparison && comparison->possibly_worse > 0) return {"PASS?", Style::kWarning};
  return {has_rules || comparison ? "PASS" : "DONE", Style::kGood};
}

/// A suffix for a headline, such as "; no regression". Empty if there was no baseline.
inline std::string baseline_summary(const std::optional<Comparison>& comparison) {
  return comparison ? "; " + comparison_summary(*comparison) : "";
}

struct Report {  ///< A result's headline, tables, charts and notes, ready to render as text, Markdown or HTML.
  StyledText verdict = "";              ///< The headline's first word, such as PASS or FAIL.
  std::string title{};                  ///< Follows the verdict in the headline, such as the scenario's name.
  std::string summary{};                ///< The rest of the headline, after the title.
  std::vector<std::string> settings{};  ///< Phrases that describe the main settings, shown near the headline.
  std::vector<ReportBlock> blocks{};
  /// One row for each expectation, which a terminal prints directly under the headline.
  std::vector<ReportRow> rules{};
  /// A report for each scenario, in HTML only.
  std::vector<std::function<Report()>> scenarios{};
  std::size_t target_scenario_bytes = 0;      ///< No more `scenarios` are added once their HTML is this large.
  std::size_t max_scenario_bytes = SIZE_MAX;  ///< A scenario is skipped if the HTML of `scenarios` would reach this.
};

/// A Report refers to its result, which must outlive it. `has_page_to_itself` allows a larger HTML table of clients.
Report report_of(const RunResult& run, bool has_page_to_itself = true);
Report report_of(const SuiteResult& suite);
Report report_of(const SweepResult& sweep);
Report report_of(const ShardResult& shard);
/// Pass `stands_alone` as false if the new result's own report comes first, so that its findings are not repeated.
Report report_of(const Comparison& comparison, bool stands_alone = true);
Report report_of(const BreakpointResult& search);
Report report_of(const ProxyResult& result);
Report report_of(const MomentResult& moment);

/// A result's report, followed by its comparison with a baseline if it has one. Empty for size, link and fit results.
inline std::vector<Report> reports_of(const Result& result) {
  std::vector<Report> reports;
  std::visit(
      [&](const auto& each) {
        if constexpr (requires { report_of(each); }) reports.push_back(report_of(each));
      },
      result);
  if (comparison_in(result) != nullptr && !std::holds_alternative<Comparison>(result))
    reports.push_back(report_of(*comparison_in(result), false));
  return reports;
}

/// The plain-text report of `netplay size`. `colour` allows ANSI colour codes.
std::string text_of(const SizeResult& result, bool colour);
std::string text_of(const LinkResult& result, bool colour);  ///< The plain-text report of `netplay link`.
/// The plain-text report of `netplay fit`. It says how to use `profile_path`, the saved JSON, unless that is empty.
std::string text_of(const FitResult& result, bool colour, const std::string& profile_path);

}  // namespace netplay
