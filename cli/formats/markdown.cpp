#include <cctype>

#include "cli/formats/formats.h"
#include "cli/reports/report.h"

namespace netplay {
namespace {

/// Keeps a report within GitHub's limit of 65,536 characters for a comment.
constexpr std::size_t kMaxMarkdownRows = 150;

/// Escapes what could be markup, a link or a mention, and leaves names such as view_lag and rules readable.
std::string escape_markdown(std::string_view text) {
  const auto is_word = [&](std::size_t at) {
    return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at]));
  };
  std::string safe;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    const std::string_view rest = text.substr(at);
    if (letter == '<' && !rest.starts_with("< ") && !rest.starts_with("<= ")) {
      safe += "&lt;";
    } else if (letter == '&') {
      safe += "&amp;";
    } else if (letter == '@') {
      safe += "@&#8203;";
    } else {
      const bool is_markup = std::string_view("\\`*[]|~#$").find(letter) != std::string_view::npos ||
                             (letter == '_' && !(is_word(at - 1) && is_word(at + 1))) || rest.starts_with("://") ||
                             (letter == '.' && text.substr(0, at).ends_with("www"));
      if (is_markup) safe += '\\';
      safe += letter;
    }
  }
  return safe;
}

std::string markdown_table(const ReportBlock& block) {
  if (block.rows.empty()) return "";
  std::string text = "\n|";
  std::string rule = "|";
  for (std::size_t column = 0; column < block.columns.size(); ++column) {
    text += " " + escape_markdown(block.columns[column]) + " |";
    rule += block.aligns_left(column) ? "---|" : "--:|";
  }
  text += "\n" + rule + "\n";
  for (const ReportRow& row : std::span(block.rows).first(std::min(block.rows.size(), kMaxMarkdownRows))) {
    text += "|";
    for (const StyledText& cell : row) {
      const char* stress = cell.style == Style::kBad || cell.style == Style::kBold ? "**" : "";
      text += fmt::format(" {0}{1}{0} |", stress, escape_markdown(cell.text));
    }
    text += "\n";
  }
  if (block.rows.size() > kMaxMarkdownRows)
    text += fmt::format("\n{} more rows are in the JSON.\n", block.rows.size() - kMaxMarkdownRows);
  return text;
}

std::string report_markdown(const Report& report) {
  std::string text = fmt::format("## {} {}: {}\n", report.verdict.text, escape_markdown(report.title),
                                 escape_markdown(report.summary));
  if (!report.settings.empty()) text += "\n" + escape_markdown(join(report.settings, ", ")) + "\n";
  for (const ReportBlock& block : report.blocks) {
    if (!block.is_in(kMarkdown)) continue;
    if (block.is_collapsed) {
      // No escaping is needed: the headings of collapsed blocks never contain a user's text.
      text += "\n<details><summary>" + block.heading + "</summary>\n";
    } else if (!block.heading.empty()) {
      text += "\n### " + escape_markdown(block.heading) + "\n";
    }
    text += markdown_table(block) + (block.notes.empty() ? "" : "\n");
    for (const ReportNote& note : block.notes)
      text += fmt::format("- {}{}\n", note.label.empty() ? "" : "**" + note.label + ":** ", escape_markdown(note.text));
    if (block.is_collapsed) text += "\n</details>\n";
  }
  return text;
}

}  // namespace

std::string render_markdown(const Result& result, const RenderOptions& /*options*/) {
  return join(to_strings(reports_of(result), report_markdown), "\n");
}

}  // namespace netplay
