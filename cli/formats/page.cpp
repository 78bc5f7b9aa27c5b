// One HTML file that loads nothing, and reads in full without its script.

#include <fmt/core.h>

#include <utility>

#include "cli/charts/charts.h"
#include "cli/phrases/markup.h"
#include "cli/phrases/units.h"
#include "cli/reports/report.h"
#include "harness/scenario/builtin.h"
#include "netem/text/text.h"

namespace netplay {

/// The files in cli/formats/page, which the build compiles in.
std::span<const EmbeddedFile> page_files();

namespace {

// A page stays under 2 MB: each table is cut at the first size, and no more scenarios are drawn past the second.
constexpr std::size_t kMostTableBytes = 200'000;
constexpr std::size_t kMostDrawnBytes = 500'000;
/// A run that has the page to itself has room for a row for each of the most players.
constexpr std::size_t kMostClientTableBytes = 1'400'000;

std::string_view ink_class(Ink ink) {
  constexpr std::array<std::string_view, 6> kClasses{"", "strong", "dim", "good", "bad", "warning"};
  return kClasses[static_cast<std::size_t>(ink)];
}

std::string html_table(const ReportBlock& block, std::size_t most_bytes) {
  if (block.rows.empty()) return "";
  const auto cell = [&](std::string_view tag, std::size_t column, const ReportCell& shown) {
    const std::string classes(trim(std::string(ink_class(shown.ink)) + (block.aligns_left(column) ? "" : " right")));
    return fmt::format("<{0}{1}>{2}</{0}>", tag, classes.empty() ? "" : " class=\"" + classes + "\"",
                       markup_text(shown.text));
  };
  std::string html = "<div class=\"scroll\"><table><tr>";
  for (std::size_t column = 0; column < block.head.size(); ++column) html += cell("th", column, block.head[column]);
  std::size_t shown = 0;
  for (; shown < block.rows.size() && html.size() < most_bytes; ++shown) {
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
    if (html.size() > kMostTableBytes / 4) return "<dl>" + html + "</dl><p>More are in the JSON.</p>";
    html += fmt::format("<dt>{}</dt><dd>{}</dd>\n", markup_text(note.label), markup_text(note.text));
  }
  return html.empty() ? html : "<dl>" + html + "</dl>\n";
}

std::string html_block(const ReportBlock& block, std::size_t most_bytes = kMostTableBytes) {
  if (block.empty()) return "";
  const std::string body = html_table(block, most_bytes) + html_notes(block.notes);
  if (block.is_detail)
    return fmt::format("<details><summary>{}</summary>{}</details>\n", markup_text(block.heading), body);
  return block.heading.empty() ? body : "<h2>" + markup_text(block.heading) + "</h2>" + body;
}

std::string html_blocks(const Report& report, bool details) {
  std::string html;
  for (const ReportBlock& block : report.blocks) html += block.is_detail == details ? html_block(block) : "";
  return html;
}

std::string html_header(const Report& report) {
  return fmt::format(
      "<header><h1><span class=\"verdict {}\">{}</span> {}</h1><p class=\"summary\">{}</p><p>{}</p></header>\n",
      ink_class(report.verdict.ink), report.verdict.text, markup_text(report.title), markup_text(report.summary),
      markup_text(join(report.settings, " · ")));
}

/// `note` is markup.
std::string html_section(std::string_view heading, std::string_view note, const std::string& chart) {
  return chart.empty() ? "" : fmt::format("<h2>{} <small>{}</small></h2>\n{}", markup_text(heading), note, chart);
}

ReportBlock clients_block(const Json& run) {
  ReportBlock block{.heading = "Clients", .alignment = "lr", .head = {"Client", "Group"}};
  constexpr auto kColumns = std::to_array<std::array<const char*, 3>>({{"Round trip", "rtt", "mean"},
                                                                       {"Prediction p99", "prediction_error", "p99"},
                                                                       {"Corrected", "correction_distance", "value"},
                                                                       {"Remote p99", "remote_error", "p99"},
                                                                       {"Unbuffered", "frames_unbuffered", "value"},
                                                                       {"Hits", "hits_confirmed", "value"},
                                                                       {"Down", "down_bandwidth", "mean"},
                                                                       {"Up", "up_bandwidth", "mean"}});
  for (const auto& column : kColumns) block.head.emplace_back(column[0]);
  for (const Json& client : run["clients"].items()) {
    ReportRow& row = block.rows.emplace_back(ReportRow{setting_text(client["id"]), setting_text(client["group"])});
    for (const auto& [title, metric, statistic] : kColumns)
      row.emplace_back(human(client["metrics"][metric][statistic], client["metrics"][metric]["unit"].text()));
  }
  return block;
}

std::string run_html(const Json& run, std::size_t client_table_bytes = kMostTableBytes) {
  const Report report = run_report(run);
  const std::string steps = fmt::format("in steps of {} s{}", run["timeline"]["step_seconds"].number(),
                                        run.has("runs") ? ", for the first seed" : "");
  return html_header(report) + html_blocks(report, false) +
         html_section("Timeline", steps, timeline_chart(run["timeline"])) +
         html_section("Worst corrections",
                      R"(from above: <span class="host">true</span>, <span class="predicted">predicted</span> and )"
                      R"(<span class="drawn">drawn</span> positions)",
                      worst_moments_charts(run)) +
         html_section("Errors and delays", "", distributions_chart(run)) +
         html_section("Bytes", "by header and field", bytes_chart(run)) +
         html_section("Packet sizes", "against the limit", packet_sizes_chart(run)) +
         html_block(clients_block(run), client_table_bytes) + html_blocks(report, true);
}

std::string suite_html(const Json& suite) {
  const Report report = suite_report(suite);
  std::string runs;
  std::size_t left_out = 0;
  for (const bool passed : {false, true}) {
    for (const Json& run : suite["results"].items()) {
      if (run["passed"].flag() != passed) continue;
      const std::string html = runs.size() < kMostDrawnBytes ? "<hr>" + run_html(run) : "";
      const bool fits = !html.empty() && runs.size() + html.size() < kMostDrawnBytes * 3 / 2;
      runs += fits ? html : "";
      left_out += fits ? 0 : 1;
    }
  }
  if (left_out > 0) runs += fmt::format("<p>{} more scenarios are not drawn, to keep the page small.</p>", left_out);
  return html_header(report) + html_blocks(report, false) + runs;
}

std::string sweep_html(const Json& sweep) {
  Report report = sweep_report(sweep);
  // The heat map takes the place of the first block's table.
  const ReportBlock grid = std::exchange(report.blocks[0], {});
  const ReportBlock advice = std::exchange(report.blocks[1], {});
  return html_header(report) + html_block(advice) +
         html_section("Choices", markup_text(grid.heading), heat_map_chart(sweep)) + html_notes(grid.notes) +
         html_section("Trade-off", "lower and further left is better", trade_off_chart(sweep)) +
         html_blocks(report, false) + html_blocks(report, true);
}

std::string comparison_html(const Json& comparison) {
  const Report report = comparison_report(comparison);
  const std::vector<Json>& pairs = comparison["pairs"].items();
  std::string charts;
  std::size_t pair = 0;
  for (; pair < pairs.size() && charts.size() < kMostDrawnBytes / 2; ++pair) {
    const std::string name = pairs.size() > 1 ? markup_text(pairs[pair]["name"].text()) + "; " : "";
    charts += html_section("Both sides", name + "those that moved come first", both_sides_chart(comparison, pair)) +
              html_section("Timelines", name + "the old is dashed",
                           timeline_chart(pairs[pair]["new"]["timeline"], pairs[pair]["old"]["timeline"]));
  }
  if (pair < pairs.size())
    charts += fmt::format("<p>{} more scenarios are not drawn, to keep the page small.</p>", pairs.size() - pair);
  return html_header(report) + html_blocks(report, false) + charts + html_blocks(report, true);
}

std::string body_html(const Json& result) {
  const std::string& kind = result["kind"].text();
  if (kind == "sweep") return sweep_html(result);
  if (kind == "compare") return comparison_html(result);
  return (kind == "suite" ? suite_html(result) : run_html(result, kMostClientTableBytes)) +
         (result.has("comparison") ? "<hr>" + comparison_html(result["comparison"]) : "");
}

std::string page_source(std::string_view ending) {
  std::string text;
  for (const EmbeddedFile& file : page_files()) text += file.path.ends_with(ending) ? file.text : "";
  return text;
}

}  // namespace

std::string result_page(const Json& result) {
  const Report report = report_of(result);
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
                     report.verdict.text, markup_text(report.title), page_source(".css"), body_html(result),
                     markup_text(result["netplay"].text()), page_source(".js"));
}

}  // namespace netplay
