// Runs and suites, as reports.

#include <fmt/core.h>

#include <algorithm>

#include "cli/phrases/run_facts.h"
#include "cli/phrases/units.h"
#include "cli/reports/report.h"
#include "netem/base/error.h"
#include "netem/text/text.h"

namespace netplay {
namespace {

ReportRow expectation_row(const Json& rule) {
  const std::string& unit = rule["unit"].text();
  ReportRow row{verdict_mark(rule["passed"].flag(), rule["uncertain"] == Json(true)), printable(rule["rule"].text()),
                human(rule["value"], unit), margin_of(rule) + (rule["uncertain"] == Json(true) ? ", uncertain" : "")};
  if (rule.has("interval")) row.emplace_back(interval_text(rule["interval"], unit));
  return row;
}

ReportBlock expectations_block(const Json& run) {
  ReportBlock block{.alignment = "llrl", .head = {"", "Expectation", "Value", "Margin"}};
  if (run.has("intervals")) block.head.emplace_back("95% interval");
  for (const Json& rule : run["expectations"].items()) block.rows.push_back(expectation_row(rule));
  const Json& scenario = run["scenario"];
  if (scenario["description"].is_text() && !trim(scenario["description"].text()).empty())
    block.notes.push_back({"About", setting_text(scenario["description"])});
  const std::string round_trip = round_trip_as_asked(scenario["link"]);
  block.notes.push_back({"Round trip", (round_trip.empty() ? "" : round_trip + " as asked; ") +
                                           round_trip_as_measured(run) + " as it turned out"});
  for (const auto& [label, direction] : {std::pair{"Link down", "down"}, {"Link up", "up"}}) {
    block.notes.push_back(
        {label, fmt::format("{}; measured {}", link_as_asked(link_keys_of(scenario["link"], direction)),
                            link_as_measured(run["link"][direction]))});
  }
  const std::vector<Json>& groups = scenario["bots"].items();
  for (std::size_t group = 0; group < groups.size(); ++group) {
    const Json& own = groups[group]["link"];
    if (own.is_null() || own == scenario["link"]) continue;
    block.notes.push_back({fmt::format("Group {}", group), "has its own link, " + link_both_ways(own)});
  }
  if (run.has("timing")) block.notes.push_back({"Host", timing_text(run["timing"])});
  for (const std::string& caveat : caveats_of(run)) block.notes.push_back({"Note", caveat});
  for (const Json& finding : run["findings"].items()) block.notes.push_back({"Try", printable(finding["text"].text())});
  return block;
}

ReportBlock metrics_block(const Json& run) {
  ReportBlock block{
      .heading = "All metrics", .alignment = "lr", .head = {"Metric", "Mean or value"}, .is_detail = true};
  if (run.has("intervals")) block.head.emplace_back("Its 95% interval");
  block.head.insert(block.head.end(), {"p50", "p95", "p99", "max"});
  const auto add = [&](const std::string& name, const Json& figure) {
    const bool single = figure.has("value");
    const std::string& unit = figure["unit"].text();
    if (figure[single ? "value" : "mean"].is_null()) return;
    ReportRow& row =
        block.rows.emplace_back(ReportRow{printable(name), human(figure[single ? "value" : "mean"], unit)});
    if (run.has("intervals")) row.emplace_back(interval_text(run["intervals"][single ? name : name + ".mean"], unit));
    for (const char* statistic : {"p50", "p95", "p99", "max"})
      row.emplace_back(single ? "" : human(figure[statistic], unit));
  };
  for (const auto& [name, figure] : run["metrics"].members()) add(name, figure);
  for (const auto& [name, figure] : run["game"].members()) add("game." + name, figure);
  for (const auto& [name, message] : run["messages"].members())
    add("messages." + name + ".latency", message["latency"]);
  return block;
}

}  // namespace

ReportCell overall_verdict(const Json& result, bool has_rules) {
  if (!result["passed"].flag()) return {"FAIL", Ink::kBad};
  if (possibly_worse_count(result["comparison"]) > 0) return {"PASS?", Ink::kWarning};
  return {has_rules || result.has("comparison") ? "PASS" : "DONE", Ink::kGood};
}

Report run_report(const Json& run) {
  return {overall_verdict(run, !run["expectations"].items().empty()),
          setting_text(run["scenario"]["name"]),
          verdict_summary(run),
          settings_summary(run["scenario"]),
          {expectations_block(run), metrics_block(run)}};
}

Report suite_report(const Json& suite) {
  ReportBlock runs{.alignment = "lllr",
                   .head = {"", "Scenario", "Expectations", "prediction p99", "remote p99", "down mean"}};
  ReportBlock rules{.heading = "Failed or uncertain", .head = {"", "Scenario", "Expectation", "Value"}};
  std::size_t failed = 0;
  bool judged = false;
  for (const Json& run : suite["results"].items()) {
    const std::string name = setting_text(run["scenario"]["name"]);
    const Json& metrics = run["metrics"];
    failed += run["passed"].flag() ? 0U : 1U;
    runs.rows.push_back({verdict_mark(run["passed"].flag(), false), name, verdict_summary(run),
                         human(metrics["prediction_error"]["p99"], "m"), human(metrics["remote_error"]["p99"], "m"),
                         human(metrics["down_bandwidth"]["mean"], "kbit/s")});
    if (run.has("timing")) runs.notes.push_back({"Host", name + ": " + timing_text(run["timing"])});
    for (const Json& rule : run["expectations"].items()) {
      judged = true;
      const bool uncertain = rule["uncertain"] == Json(true);
      if (rule["passed"].flag() && !uncertain) continue;
      rules.rows.push_back({verdict_mark(rule["passed"].flag(), uncertain), name, printable(rule["rule"].text()),
                            expectation_outcome(rule)});
    }
  }
  for (const Crash& crash : crashes_in(suite)) {
    runs.rows.push_back({{"CRASH", Ink::kBad}, crash.name, "", "", "", ""});
    runs.notes.push_back({"Crashed", crash.name + ": " + crash.reason, true});
    ++failed;
  }
  if (runs.rows.empty()) throw InputError("it lacks its results");
  const std::string all = counted(static_cast<double>(runs.rows.size()), "scenario");
  const std::string summary = failed == 0 ? all + " passed" : fmt::format("{} of {} failed", failed, all);
  return {overall_verdict(suite, judged), "suite", summary + baseline_summary(suite), {}, {runs, rules}};
}

}  // namespace netplay
