#pragma once

// What a report says, apart from its form. All its text is printable, and none is escaped.

#include "cli/phrases/verdicts.h"

namespace netplay {

using ReportRow = std::vector<Inked>;

struct ReportNote {
  std::string label;
  std::string text;
  /// Kept on one line of a terminal, so that a command in it can be pasted.
  bool holds_command = false;
  Ink ink = Ink::kDim;  ///< Of its label, on a terminal.
};

/// Where a block is shown, as bits.
enum Medium : std::uint8_t { kTerminal = 1, kMarkdown = 2, kPage = 4, kDocuments = kMarkdown | kPage, kEverywhere = 7 };

/// A heading, a table or a chart, and notes, each of which may be absent.
struct ReportBlock {
  /// What sets it off on a terminal: a blank line and an indented table, a blank line, or nothing.
  enum class Spacing : std::uint8_t { kSection, kParagraph, kNone };

  int shown_in = kEverywhere;
  std::string heading{};
  /// As TextTable takes it.
  std::string alignment = "l";
  std::vector<std::string> head{};
  std::vector<ReportRow> rows{};
  std::vector<ReportNote> notes{};
  /// Only a page calls it. This and the remark beside its heading are HTML.
  std::function<std::string()> chart{};
  std::string remark{};
  /// Folded away, after the rest.
  bool is_detail = false;
  Spacing spacing = Spacing::kSection;
  /// Where a page cuts its table, so as to stay under 2 MB.
  std::size_t most_page_bytes = 200'000;

  bool is_in(Medium medium) const { return (shown_in & medium) != 0 && (!rows.empty() || !notes.empty() || chart); }
  bool aligns_left(std::size_t column) const { return alignment[std::min(column, alignment.size() - 1)] == 'l'; }
};

inline ReportBlock chart_block(std::string heading, std::string remark, std::function<std::string()> chart) {
  return {.shown_in = kPage, .heading = std::move(heading), .chart = std::move(chart), .remark = std::move(remark)};
}

/// `whose` names a scenario or a cell, and may be empty.
inline ReportNote finding_note(const Finding& finding, const std::string& whose = "") {
  const char* label = finding.settings.members().empty() ? "Note" : "Try";
  return {finding.fails ? "Broken" : label, (whose.empty() ? "" : whose + ": ") + finding_text(finding), false,
          finding.fails ? Ink::kBad : Ink::kWarning};
}

/// A table row for one expectation: ok or FAIL, the rule, the measured value, and the margin.
inline ReportRow expectation_row(const Expectation& rule) {
  return {verdict_mark(rule.passed, rule.uncertain), printable(rule.rule), human(rule.value, rule.unit),
          margin_of(rule)};
}

inline Inked overall_verdict(bool passed, bool has_rules, const std::optional<Comparison>& comparison) {
  if (!passed) return {"FAIL", Ink::kBad};
  if (comparison && comparison->possibly_worse > 0) return {"PASS?", Ink::kWarning};
  return {has_rules || comparison ? "PASS" : "DONE", Ink::kGood};
}

inline std::string baseline_summary(const std::optional<Comparison>& comparison) {
  return comparison ? "; " + comparison_summary(*comparison) : "";
}

struct Report {
  Inked verdict = "";
  std::string title{};
  std::string summary{};
  std::vector<std::string> settings{};
  std::vector<ReportBlock> blocks{};
  /// Straight under the verdict on a terminal.
  std::vector<ReportRow> rules{};
  /// A page adds these while they are under the first size, and leaves out any that would take them past the second.
  std::vector<std::function<Report()>> scenarios{};
  std::size_t enough_scenario_bytes = 0;
  std::size_t most_scenario_bytes = SIZE_MAX;
};

/// A report refers to its result, which must outlive it.
Report report_of(const RunResult& run, bool has_page_to_itself = true);
Report report_of(const SuiteResult& suite);
Report report_of(const SweepResult& sweep);
Report report_of(const ShardResult& shard);
/// Beside the report of the new result, it does not repeat that result's findings.
Report report_of(const Comparison& comparison, bool stands_alone = true);
Report report_of(const BreakpointResult& search);
Report report_of(const ProxyResult& result);

/// Its own, and then that of the comparison with its baseline. None for a kind that has only `text_of`.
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

std::string text_of(const SizeResult& result, bool colour);
std::string text_of(const LinkResult& result, bool colour);
std::string text_of(const FitResult& result, bool colour);

}  // namespace netplay
