#pragma once

// What a report says, apart from its form. All its text is printable, and none is escaped.

#include <span>

#include "cli/formats/render.h"
#include "cli/terminal/text_table.h"

namespace netplay {

struct ReportCell {
  // NOLINTBEGIN(google-explicit-constructor): rows are written as literals.
  ReportCell(std::string shown, Ink shown_in = Ink::kPlain) : text(std::move(shown)), ink(shown_in) {}
  ReportCell(const char* shown) : text(shown) {}
  // NOLINTEND(google-explicit-constructor)

  std::string text;
  Ink ink = Ink::kPlain;
};
using ReportRow = std::vector<ReportCell>;

/// The first word of a run's or a suite's report. `has_rules` is whether it has any expectation.
ReportCell overall_verdict(const Json& result, bool has_rules);

struct ReportNote {
  std::string label;
  std::string text;
  /// Kept on one line of a terminal, so that a command in it can be pasted.
  bool holds_command = false;
};

/// A heading, a table and notes, each of which may be absent.
struct ReportBlock {
  std::string heading{};
  /// As TextTable takes it.
  std::string alignment = "l";
  std::vector<std::string> head{};
  std::vector<ReportRow> rows{};
  std::vector<ReportNote> notes{};
  /// Folded away on a page and in Markdown, and left out on a terminal.
  bool is_detail = false;

  bool empty() const { return rows.empty() && notes.empty(); }
  bool aligns_left(std::size_t column) const { return alignment[std::min(column, alignment.size() - 1)] == 'l'; }
};

struct Report {
  ReportCell verdict = "";
  std::string title{};
  std::string summary{};
  std::vector<std::string> settings{};
  std::vector<ReportBlock> blocks{};
};

/// For a run, a suite, a sweep, a shard or a comparison. A run's or a suite's `comparison` has a report of its own.
Report report_of(const Json& result);
Report run_report(const Json& run);
Report suite_report(const Json& suite);
Report sweep_report(const Json& sweep);
Report shard_report(const Json& shard);
Report comparison_report(const Json& comparison);

std::string report_text(const Report& report, bool colour);
std::string report_markdown(const Report& report);

/// ok or FAIL, with a question mark if other seeds could turn it.
ReportCell verdict_mark(bool passed, bool uncertain);
/// "1.2 cm to 3 cm", or nothing.
std::string interval_text(const Json& interval, std::string_view unit);
/// An expectation's value, interval and margin.
std::string expectation_outcome(const Json& expectation);
/// "2.1 us of CPU a tick, so ...", for a result's `timing`.
std::string timing_text(const Json& timing);
/// "tick_rate=60 send_rate=20".
std::string settings_text(const Json& settings);
/// "+12%", or the difference if the old value was zero or is itself a share.
std::string change_size(const Json& change);

/// A sweep's choices as rows and columns: the last setting varied runs across.
struct ChoiceGrid {
  std::string column_setting;
  std::vector<std::string> columns;
  std::vector<std::string> rows;
};
ChoiceGrid choice_grid(const Json& sweep);
ReportCell choice_mark(const Json& choice, const Json& sweep);

struct Crash {
  std::string name;
  std::string reason;
};
/// The cells of a sweep or a shard, or the scenarios of a suite, whose game failed.
std::vector<Crash> crashes_in(const Json& result);

}  // namespace netplay
