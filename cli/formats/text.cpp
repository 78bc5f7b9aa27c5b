#include "cli/formats/formats.h"
#include "cli/reports/report.h"

namespace netplay {
namespace {

std::string notes_text(const std::vector<ReportNote>& notes, bool colour) {
  std::size_t width = 0;
  for (const ReportNote& note : notes) width = std::max(width, display_width(note.label));
  std::string text;
  for (const ReportNote& note : notes) {
    const std::string label = width == 0 ? "" : paint(fmt::format("{:<{}}", note.label, width + 2), note.style, colour);
    text += note.keep_on_one_line ? label + note.text + "\n" : wrap_words(note.text, label);
  }
  return text;
}

std::vector<std::string> painted(const std::vector<StyledText>& cells, bool colour) {
  return to_strings(cells, [&](const StyledText& cell) { return paint(cell.text, cell.style, colour); });
}

std::string block_text(const ReportBlock& block, bool colour) {
  std::string text = block.spacing == ReportBlock::Spacing::kNone ? "" : "\n";
  if (!block.heading.empty()) text += paint(block.heading, Style::kBold, colour) + "\n";
  TextTable table(block.alignment);
  if (!block.rows.empty() && !block.columns.empty()) table.add(block.columns, Style::kDim);
  for (const ReportRow& row : block.rows) table.add(painted(row, colour));
  return text + table.text(colour, block.spacing == ReportBlock::Spacing::kSection ? "  " : "", kReportColumns) +
         notes_text(block.notes, colour);
}

std::string report_text(const Report& report, bool colour) {
  TextTable rules("llrl");
  for (const ReportRow& row : report.rules) rules.add(painted(row, colour));
  std::string text = wrap_words(paint(report.title, Style::kBold, colour) + ": " + report.summary,
                                paint(report.verdict.text, report.verdict.style, colour) + "  ") +
                     rules.text(colour, "  ", kReportColumns) + wrap(report.settings, ", ", "");
  for (const ReportBlock& block : report.blocks) text += block.is_in(kTerminal) ? block_text(block, colour) : "";
  return text;
}

}  // namespace

std::string render_text(const Result& result, const RenderOptions& options) {
  if (const auto* fit = std::get_if<FitResult>(&result)) return text_of(*fit, options.colour, options.profile_path);
  if (const auto* size = std::get_if<SizeResult>(&result)) return text_of(*size, options.colour);
  if (const auto* link = std::get_if<LinkResult>(&result)) return text_of(*link, options.colour);
  std::vector<std::string> parts;
  for (const Report& report : reports_of(result)) parts.push_back(report_text(report, options.colour));
  if (!options.inspect_command.empty())
    parts[0] += paint("Inspect: ", Style::kDim, options.colour) + options.inspect_command + "\n";
  for (const std::string& command : options.repeat_commands)
    parts[0] += paint("Repeat: ", Style::kDim, options.colour) + command + "\n";
  return join(parts, "\n");
}

std::string render_json(const Result& result, const RenderOptions& options) {
  return options.saved != nullptr ? write_json(*options.saved) : write_json(result_json(result));
}

}  // namespace netplay
