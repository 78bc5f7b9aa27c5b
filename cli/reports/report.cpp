#include "cli/reports/report.h"

#include <fmt/core.h>

#include "cli/phrases/run_facts.h"
#include "cli/phrases/units.h"
#include "netem/text/text.h"

namespace netplay {
namespace {

std::string notes_text(const std::vector<ReportNote>& notes, bool colour) {
  std::size_t width = 0;
  for (const ReportNote& note : notes) width = std::max(width, display_width(note.label));
  std::string text;
  for (const ReportNote& note : notes) {
    const std::vector<std::string_view> words =
        note.holds_command ? std::vector<std::string_view>{note.text} : split(note.text, ' ');
    const std::string label = width == 0 ? "" : fmt::format("{:<{}}", note.label, width + 2);
    text += wrap({words.begin(), words.end()}, " ", label.empty() ? "" : paint(label, Ink::kDim, colour));
  }
  return text;
}

}  // namespace

Report report_of(const Json& result) {
  const std::string& kind = result["kind"].text();
  if (kind == "suite") return suite_report(result);
  if (kind == "sweep") return sweep_report(result);
  if (kind == "shard") return shard_report(result);
  return kind == "compare" ? comparison_report(result) : run_report(result);
}

std::string report_text(const Report& report, bool colour) {
  std::string text = fmt::format("{}  {}: {}\n", paint(report.verdict.text, report.verdict.ink, colour),
                                 paint(report.title, Ink::kBold, colour), report.summary);
  text += wrap(report.settings, ", ", "");
  for (const ReportBlock& block : report.blocks) {
    if (block.is_detail || block.empty()) continue;
    text += block.heading.empty() ? "\n" : "\n" + paint(block.heading, Ink::kBold, colour) + "\n";
    TextTable table(block.alignment);
    if (!block.rows.empty()) table.add(block.head, Ink::kDim);
    for (const ReportRow& row : block.rows) {
      std::vector<std::string> cells;
      for (const ReportCell& cell : row) cells.push_back(paint(cell.text, cell.ink, colour));
      table.add(cells);
    }
    text += table.text(colour, "  ") + notes_text(block.notes, colour);
  }
  return text;
}

ReportCell verdict_mark(bool passed, bool uncertain) {
  if (uncertain) return {passed ? "ok?" : "FAIL?", Ink::kWarning};
  return passed ? ReportCell("ok", Ink::kGood) : ReportCell("FAIL", Ink::kBad);
}

std::string interval_text(const Json& interval, std::string_view unit) {
  if (interval.items().size() != 2) return "";
  return human(interval.items()[0], unit) + " to " + human(interval.items()[1], unit);
}

std::string expectation_outcome(const Json& expectation) {
  if (expectation["value"].is_null()) return margin_of(expectation);
  const std::string& unit = expectation["unit"].text();
  const std::string interval = interval_text(expectation["interval"], unit);
  return fmt::format("{}{}, {}{}", human(expectation["value"], unit),
                     interval.empty() ? "" : " (95%: " + interval + ")", margin_of(expectation),
                     expectation["uncertain"] == Json(true) ? ", uncertain" : "");
}

std::string timing_text(const Json& timing) {
  if (timing["matches_per_core"].is_null()) return "too little to measure";
  return fmt::format("{} of CPU a tick, so a core of this machine holds {} matches",
                     human(timing["host_cpu_ms_per_tick"], "ms"), human_number(timing["matches_per_core"].number()));
}

std::string settings_text(const Json& settings) {
  std::vector<std::string> parts;
  for (const auto& [path, value] : settings.members()) parts.push_back(printable(path) + "=" + setting_text(value));
  return join(parts, " ");
}

std::vector<Crash> crashes_in(const Json& result) {
  std::vector<Crash> crashes;
  for (const Json& cell : result["cells"].items()) {
    if (cell["status"].text() == "crashed")
      crashes.push_back({settings_text(cell["settings"]), printable(cell["reason"].text())});
  }
  for (const Json& run : result["crashed"].items())
    crashes.push_back({setting_text(run["name"]), printable(run["reason"].text())});
  return crashes;
}

}  // namespace netplay
