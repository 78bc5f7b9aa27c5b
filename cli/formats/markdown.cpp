#include <cctype>

#include "cli/formats/formats.h"
#include "cli/reports/report.h"

namespace netplay {
namespace {

/// GitHub takes a comment of up to 65,536 characters.
constexpr std::size_t kMostMarkdownRows = 150;

/// Escapes what could be markup, a link or a mention, and leaves names such as view_lag and rules readable.
std::string markdown_text(std::string_view text) {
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
  for (std::size_t column = 0; column < block.head.size(); ++column) {
    text += " " + markdown_text(block.head[column]) + " |";
    rule += block.aligns_left(column) ? "---|" : "--:|";
  }
  text += "\n" + rule + "\n";
  for (const ReportRow& row : std::span(block.rows).first(std::min(block.rows.size(), kMostMarkdownRows))) {
    text += "|";
    for (const Inked& cell : row) {
      const char* stress = cell.ink == Ink::kBad || cell.ink == Ink::kBold ? "**" : "";
      text += fmt::format(" {0}{1}{0} |", stress, markdown_text(cell.text));
    }
    text += "\n";
  }
  if (block.rows.size() > kMostMarkdownRows)
    text += fmt::format("\n{} more rows are in the JSON.\n", block.rows.size() - kMostMarkdownRows);
  return text;
}

std::string report_markdown(const Report& report) {
  std::string text =
      fmt::format("## {} {}: {}\n", report.verdict.text, markdown_text(report.title), markdown_text(report.summary));
  if (!report.settings.empty()) text += "\n" + markdown_text(join(report.settings, ", ")) + "\n";
  for (const ReportBlock& block : report.blocks) {
    if (!block.is_in(kMarkdown)) continue;
    if (block.is_detail) {
      // These headings are our own, and hold no user's text.
      text += "\n<details><summary>" + block.heading + "</summary>\n";
    } else if (!block.heading.empty()) {
      text += "\n### " + markdown_text(block.heading) + "\n";
    }
    text += markdown_table(block) + (block.notes.empty() ? "" : "\n");
    for (const ReportNote& note : block.notes)
      text += fmt::format("- {}{}\n", note.label.empty() ? "" : "**" + note.label + ":** ", markdown_text(note.text));
    if (block.is_detail) text += "\n</details>\n";
  }
  return text;
}

}  // namespace

std::string render_markdown(const Result& result, const RenderOptions& /*options*/) {
  return join(to_strings(reports_of(result), report_markdown), "\n");
}

}  // namespace netplay
