// CSV has a row for each sweep cell, compared metric, breakpoint range, proxy client, or step of a run's timeline.

#include "cli/formats/formats.h"
#include "cli/phrases/verdicts.h"

namespace netplay {
namespace {

std::string csv_field(const Json& value) {
  if (value.is_null()) return "";
  if (!value.is_text())
    return value.is_number() || value.is_flag() ? write_json_line(value) : csv_field(write_json_line(value));
  std::string text = printable(value.text());
  // A leading ' stops a spreadsheet from running text as a formula. Some split cells at a semicolon even in quotes.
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

std::string csv_line(const std::vector<Json>& values) { return join(to_strings(values, csv_field), ",") + "\n"; }

/// The `findings` column, which is filled only in a scenario's first row.
std::string findings_field(const std::vector<Finding>& findings) {
  return join(to_strings(findings, finding_text), " ");
}

std::string timelines_csv(const std::vector<const RunResult*>& runs) {
  // Host and peer netcodes record different series, so a suite's columns are the union of its runs' series.
  Named<std::string> units;
  for (const RunResult* run : runs) {
    if (run->timeline.series.empty()) throw InputError("it lacks its timeline");
    for (const auto& [name, series] : run->timeline.series) units.slot(name) = series.unit;
  }
  std::vector<Json> head{"scenario", "seconds"};
  for (const auto& [name, unit] : units) head.emplace_back(name + " (" + unit + ")");
  head.emplace_back("findings");
  std::string text = csv_line(head);
  for (const RunResult* run : runs) {
    for (std::size_t step = 0; step < run->timeline.series[0].second.values.size(); ++step) {
      std::vector<Json> row{run->scenario.name(), as_number(step) * run->timeline.step_seconds};
      for (const auto& [name, unit] : units) {
        const Timeline::Series* series = run->timeline.series.find(name);
        if (series != nullptr && step >= series->values.size()) throw InputError("a list is shorter than it should be");
        row.emplace_back(series != nullptr ? series->values[step] : std::nullopt);
      }
      row.emplace_back(step == 0 ? findings_field(run->findings) : "");
      text += csv_line(row);
    }
  }
  return text;
}

std::string why_it_fails(const SweepCell& cell) {
  std::vector<std::string> failures;
  for (const Expectation& rule : cell.verdicts())
    if (!rule.passed) failures.push_back(rule.rule);
  return was_played(cell.status) ? join(failures, "; ") : cell.reason;
}

Named<Number> timing_columns(const SweepCell& cell) {
  if (!cell.timing) return {};
  if (const auto& deepest = cell.timing->deepest_rollback) return {{"deepest_rollback_cpu_ms", deepest->cpu_ms}};
  return {{"host_cpu_ms_per_tick", cell.timing->host_cpu_ms_per_tick},
          {"matches_per_core", cell.timing->matches_per_core}};
}

std::string sweep_csv(const SweepResult& sweep) {
  if (sweep.cells.empty()) throw InputError("it lacks its cells");
  SweptSettings paths;
  Named<Figure> figures;
  Named<bool> timings;
  for (const SweepCell& cell : sweep.cells) {
    for (const auto& [path, value] : cell.settings) paths.slot(path);
    for (const auto& [name, figure] : cell.metrics) figures.slot(name) = figure;
    for (const auto& [name, value] : timing_columns(cell)) timings.slot(name);
  }
  std::vector<Json> head;
  for (const auto& [path, value] : paths) head.emplace_back(path);
  head.insert(head.end(), {"status", "recommended", "reason"});
  for (const auto& [name, value] : timings) head.emplace_back(name);
  std::vector<Measure> measures;
  for (const auto& [name, figure] : figures) {
    using enum Statistic;
    for (const Statistic statistic : {kValue, kMean, kP50, kP95, kP99, kMax})
      if ((statistic == kValue) == figure.is_single())
        head.emplace_back(measures.emplace_back(Measure{name, statistic}).name() + " (" + figure.unit + ")");
  }
  if (sweep.max_seeds) head.insert(head.end(), {"seeds", "uncertain", "cut_short"});
  std::string text = csv_line(head);
  for (const SweepCell& cell : sweep.cells) {
    std::vector<Json> row;
    for (const auto& [path, value] : paths)
      row.push_back(cell.settings.find(path) != nullptr ? cell.settings.at(path) : Json());
    row.insert(row.end(),
               {name_of(cell.status), sweep.recommended && belongs_to(cell, *sweep.recommended), why_it_fails(cell)});
    Named<Number> own_timing = timing_columns(cell);
    for (const auto& [name, value] : timings) row.emplace_back(own_timing.slot(name));
    for (const Measure& measure : measures) row.emplace_back(cell.value_of(measure));
    if (sweep.max_seeds)
      row.insert(row.end(), {cell.seeds.value_or(0), is_verdict_uncertain(cell.verdicts()), cell.is_cut_short});
    text += csv_line(row);
  }
  return text;
}

std::string changes_csv(const Comparison& comparison) {
  std::string text = csv_line({"scenario", "metric", "unit", "old", "new", "change_percent", "tolerance_percent",
                               "verdict", "group", "findings"});
  Named<std::vector<Finding>> unwritten;
  for (const ComparedFinding& finding : comparison.findings) unwritten.slot(finding.scenario).push_back(finding);
  const auto take_findings = [&](const std::string& scenario) {
    return findings_field(std::exchange(unwritten.slot(scenario), {}));
  };
  for (const Change& change : comparison.changes) {
    text += csv_line({change.scenario, change.metric, change.unit, change.before, change.after, change.change_percent,
                      change.tolerance_percent, name_of(change.verdict), to_json(change.group),
                      take_findings(change.scenario)});
  }
  for (const std::string& scenario : comparison.only_new)
    if (const std::string findings = take_findings(scenario); !findings.empty())
      text += csv_line({scenario, {}, {}, {}, {}, {}, {}, {}, {}, findings});
  return text;
}

std::string clients_csv(const ProxyResult& result) {
  std::vector<Json> head{"client", "address"};
  std::vector<Measure> measures;
  for (const auto& [name, figure] : result.metrics) {
    const MetricInfo* metric = find_metric(name);
    if (metric == nullptr || !metric->per_client) continue;
    for (const Statistic statistic : {Statistic::kMean, Statistic::kP99, Statistic::kMax})
      head.emplace_back(measures.emplace_back(Measure{name, statistic}).name() + " (" + figure.unit + ")");
  }
  std::string text = csv_line(head);
  for (const ProxyClientResult& client : result.clients) {
    std::vector<Json> row{client.id, client.address};
    for (const Measure& measure : measures) row.emplace_back(client.value_of(measure));
    text += csv_line(row);
  }
  return text;
}

std::string ranges_csv(const BreakpointResult& search) {
  std::string text = csv_line({"setting", "unit", "from", "to", "holds_at", "fails_at", "blurred", "rule"});
  for (const BreakingPoint& point : search.ranges) {
    text += csv_line({point.setting, point.unit, point.from, point.to, point.holds_at, point.fails_at, point.blurred,
                      point.expectation ? point.expectation->rule : ""});
  }
  return text;
}

}  // namespace

std::string render_csv(const Result& result, const RenderOptions& /*options*/) {
  if (const auto* sweep = std::get_if<SweepResult>(&result)) return sweep_csv(*sweep);
  if (const auto* search = std::get_if<BreakpointResult>(&result)) return ranges_csv(*search);
  if (const auto* proxy = std::get_if<ProxyResult>(&result)) return clients_csv(*proxy);
  const auto* comparison = std::get_if<Comparison>(&result);
  return comparison != nullptr ? changes_csv(*comparison) : timelines_csv(parts_in(result));
}

}  // namespace netplay
