// The HTML report: one self-contained file, which can be read in full with JavaScript turned off.

#include "cli/charts/svg.h"
#include "cli/formats/formats.h"
#include "cli/reports/report.h"
#include "harness/scenario/builtin.h"

namespace netplay {

/// The files in cli/formats/page, which the build compiles in.
std::span<const EmbeddedFile> page_files();

namespace {

constexpr std::size_t kMaxNoteBytes = 50'000;

std::string html_table(const ReportBlock& block) {
  if (block.rows.empty()) return "";
  const auto cell = [&](std::string_view tag, std::size_t column, const StyledText& shown) {
    const std::string classes(trim(std::string(css_class(shown.style)) + (block.aligns_left(column) ? "" : " right")));
    return fmt::format("<{0}{1}>{2}</{0}>", tag, classes.empty() ? "" : " class=\"" + classes + "\"",
                       escape_markup(shown.text));
  };
  std::string html = "<div class=\"scroll\"><table><tr>";
  for (std::size_t column = 0; column < block.columns.size(); ++column)
    html += cell("th", column, block.columns[column]);
  std::size_t shown = 0;
  for (; shown < block.rows.size() && html.size() < block.max_html_bytes; ++shown) {
    html += "</tr>\n<tr>";
    for (std::size_t column = 0; column < block.rows[shown].size(); ++column)
      html += cell("td", column, block.rows[shown][column]);
  }
  html += "</tr></table></div>\n";
  if (shown < block.rows.size()) html += fmt::format("<p>{} more rows are in the JSON.</p>", block.rows.size() - shown);
  return html;
}

std::string html_notes(const std::vector<ReportNote>& notes) {
  std::string html;
  for (const ReportNote& note : notes) {
    if (html.size() > kMaxNoteBytes) return "<dl>" + html + "</dl><p>More are in the JSON.</p>";
    html += fmt::format("<dt>{}</dt><dd>{}</dd>\n", escape_markup(note.label), escape_markup(note.text));
  }
  return html.empty() ? html : "<dl>" + html + "</dl>\n";
}

std::string html_block(const ReportBlock& block) {
  const std::string heading = escape_markup(block.heading);
  const std::string body = (block.chart ? block.chart() : html_table(block)) + html_notes(block.notes);
  if (block.chart)
    return body.empty() ? ""
                        : fmt::format("<h2>{} <small>{}</small></h2>\n<div class=\"scroll\">{}</div>", heading,
                                      block.subtitle, body);
  if (block.is_collapsed) return fmt::format("<details><summary>{}</summary>{}</details>\n", heading, body);
  return heading.empty() ? body : "<h2>" + heading + "</h2>" + body;
}

std::string html_header(const Report& report) {
  return fmt::format(
      "<header><h1><span class=\"verdict {}\">{}</span> {}</h1><p class=\"summary\">{}</p><p>{}</p></header>\n",
      css_class(report.verdict.style), report.verdict.text, escape_markup(report.title), escape_markup(report.summary),
      escape_markup(join(report.settings, " · ")));
}

std::string html_report(const Report& report, bool follows_another) {
  std::string html =
      report.title.empty() && report.summary.empty() ? "" : (follows_another ? "<hr>" : "") + html_header(report);
  std::string details;
  for (const ReportBlock& block : report.blocks)
    (block.is_collapsed ? details : html) += block.is_in(kPage) ? html_block(block) : "";
  std::string scenarios;
  std::size_t left_out = 0;
  for (const auto& scenario : report.scenarios) {
    const bool has_room = scenarios.size() < report.target_scenario_bytes;
    const std::string drawn = has_room ? html_report(scenario(), true) : "";
    const bool fits = has_room && scenarios.size() + drawn.size() < report.max_scenario_bytes;
    scenarios += fits ? drawn : "";
    left_out += fits ? 0 : 1;
  }
  if (left_out > 0)
    scenarios += fmt::format("<p>{} more scenarios are not drawn, to keep the page small.</p>", left_out);
  return html + scenarios + details;
}

std::string page_source(std::string_view extension) {
  const auto source = [&](const EmbeddedFile& file) { return file.path.ends_with(extension) ? file.text : ""; };
  return join(to_strings(page_files(), source), "");
}

}  // namespace

std::string render_page(const Result& result, const RenderOptions& /*options*/) {
  const std::vector<Report> reports = reports_of(result);
  const Report& report = reports.at(0);
  std::string body;
  for (const Report& each : reports) body += html_report(each, !body.empty());
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>{} {} · netplay</title>
<style>
{}</style></head><body>
{}<footer>netplay {}</footer>
<script>
{}</script></body></html>
)",
                     report.verdict.text, escape_markup(report.title), page_source(".css"), body,
                     escape_markup(std::visit([](const auto& each) { return each.version; }, result)),
                     page_source(".js"));
}

}  // namespace netplay
