// A sweep's cells, a comparison's changes, or the timeline of a run or of each in a suite.

#include "cli/formats/formats.h"

namespace netplay {
namespace {

std::string csv_field(const Json& value) {
  if (value.is_null()) return "";
  if (!value.is_text())
    return value.is_number() || value.is_flag() ? write_json_line(value) : csv_field(write_json_line(value));
  std::string text = printable(value.text());
  // A spreadsheet would run these as formulas. Some split at a semicolon whatever the quotes say.
  for (std::size_t at = text.size(); at-- > 0;) {
    if (std::string_view("=+-@").find(text[at]) == std::string_view::npos) continue;
    const std::size_t before = at == 0 ? std::string::npos : text.find_last_not_of(" \"", at - 1);
    if (before == std::string::npos || text[before] == ',' || text[before] == ';') text.insert(at, "'");
  }
  if (text.find_first_of(",;\"") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + "\"";
}

std::string csv_line(const std::vector<Json>& values) {
  std::vector<std::string> fields;
  fields.reserve(values.size());
  for (const Json& value : values) fields.push_back(csv_field(value));
  return join(fields, ",") + "\n";
}

std::string timelines_csv(std::span<const RunResult> runs) {
  std::vector<Json> head{"scenario", "seconds"};
  if (runs.empty()) return csv_line(head);
  const Named<Timeline::Series>& columns = runs[0].timeline.series;
  if (columns.empty()) throw InputError("it lacks its timeline");
  for (const auto& [name, series] : columns) head.emplace_back(name + " (" + series.unit + ")");
  std::string text = csv_line(head);
  for (const RunResult& run : runs) {
    for (std::size_t step = 0; step < run.timeline.series.at(columns[0].first).values.size(); ++step) {
      std::vector<Json> row{run.scenario.name(), as_number(step) * run.timeline.step_seconds};
      for (const auto& column : columns) {
        const std::vector<Number>& values = run.timeline.series.at(column.first).values;
        if (step >= values.size()) throw InputError("a list is shorter than it should be");
        row.emplace_back(values[step]);
      }
      text += csv_line(row);
    }
  }
  return text;
}

std::string why_it_fails(const SweepCell& cell) {
  std::vector<std::string> failures;
  for (const Expectation& rule : cell.expectations)
    if (!rule.passed) failures.push_back(rule.rule);
  return was_played(cell.status) ? join(failures, "; ") : cell.reason;
}

std::string sweep_csv(const SweepResult& sweep) {
  if (sweep.cells.empty()) throw InputError("it lacks its cells");
  const auto played = std::ranges::find_if(sweep.cells, was_played, &SweepCell::status);
  const SweepCell& model = played == sweep.cells.end() ? sweep.cells[0] : *played;
  std::vector<Json> head;
  for (const auto& [path, value] : model.settings) head.emplace_back(path);
  head.insert(head.end(), {"status", "recommended", "reason"});
  if (model.timing) head.insert(head.end(), {"host_cpu_ms_per_tick", "matches_per_core"});
  std::vector<Measure> measures;
  for (const auto& [name, figure] : model.metrics) {
    using enum Statistic;
    for (const Statistic statistic : {kValue, kMean, kP50, kP95, kP99, kMax})
      if ((statistic == kValue) == figure.is_single())
        head.emplace_back(measures.emplace_back(Measure{name, statistic}).name() + " (" + figure.unit + ")");
  }
  std::string text = csv_line(head);
  for (const SweepCell& cell : sweep.cells) {
    std::vector<Json> row;
    for (const auto& [path, value] : model.settings)
      row.push_back(cell.settings.find(path) != nullptr ? cell.settings.at(path) : Json());
    row.insert(row.end(),
               {name_of(cell.status), sweep.recommended && belongs_to(cell, *sweep.recommended), why_it_fails(cell)});
    const Timing timing = cell.timing.value_or(Timing());
    if (model.timing) row.insert(row.end(), {timing.host_cpu_ms_per_tick, timing.matches_per_core});
    for (const Measure& measure : measures) row.emplace_back(cell.value_of(measure));
    text += csv_line(row);
  }
  return text;
}

std::string changes_csv(const Comparison& comparison) {
  std::string text =
      csv_line({"scenario", "metric", "unit", "old", "new", "change_percent", "tolerance_percent", "verdict", "group"});
  for (const Change& change : comparison.changes) {
    text += csv_line({change.scenario, change.metric, change.unit, change.before, change.after, change.change_percent,
                      change.tolerance_percent, name_of(change.verdict), to_json(change.group)});
  }
  return text;
}

}  // namespace

std::string render_csv(const Result& result, const RenderOptions& /*options*/) {
  if (const auto* sweep = std::get_if<SweepResult>(&result)) return sweep_csv(*sweep);
  const auto* comparison = std::get_if<Comparison>(&result);
  return comparison != nullptr ? changes_csv(*comparison) : timelines_csv(runs_in(result));
}

}  // namespace netplay
