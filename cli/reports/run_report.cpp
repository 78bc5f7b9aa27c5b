// Runs and suites, as reports.

#include "cli/charts/charts.h"
#include "cli/reports/run_parts.h"
#include "netem/os/files.h"

namespace netplay {
namespace {

std::vector<std::string> netcode_summary(const ResolvedScenario& scenario) {
  const auto text = [&](std::string_view path) { return setting_text(scenario[path]); };
  std::vector<std::string> parts;
  if (!scenario["preset"].is_null()) parts.push_back("preset " + text("preset"));
  if (text("game.name") != "arena") parts.push_back("game " + file_name_of(text("game.name")));
  const bool has_peers = text("authority") == "peers";
  for (const std::string rate : {"tick", "send", "input"})
    if (!has_peers || rate != "send")
      parts.push_back(fmt::format("{} {} Hz", rate, exact_number(scenario[rate + "_rate"].number())));
  parts.push_back(exact_number(scenario["frame_rate"].number()) + " fps");
  if (has_peers) {
    parts.push_back("input delay " + text("rollback.input_delay"));
    parts.push_back(text("rollback.window").starts_with("0 ") || text("rollback.window") == "0ms"
                        ? "lockstep"
                        : "window " + text("rollback.window"));
    return parts;
  }
  if (const Json& others = scenario["prediction.others"]; others.is_text() && others.text() != "off")
    parts.push_back("others predicted by " + text("prediction.others"));
  const std::string floor = text("interpolation.min_delay");
  parts.push_back(fmt::format("buffer {}{}{}", text("interpolation.delay"),
                              floor == "0ms" ? "" : " (at least " + floor + ")",
                              text("interpolation.mode") == "adaptive" ? " + jitter" : ""));
  if (scenario["host.plays"] == Json(true)) parts.emplace_back("listen server");
  if (text("authority") == "client") parts.emplace_back("client authority");
  return parts;
}

std::vector<std::string> settings_summary(const RunResult& run) {
  const ResolvedScenario& scenario = run.scenario;
  const auto text = [&](std::string_view path) { return setting_text(scenario[path]); };
  std::vector<std::string> parts{counted(scenario["players"].number(), "player"), text("duration")};
  if (scenario["repeat"].number() > 1) parts.back() = text("repeat") + " runs of " + text("duration");
  if (!run.has_source(kHasPackets)) {
    parts.emplace_back("from logs");
    if (run["game_speed"].value) parts.push_back(fmt::format("peers at {} Hz", text("tick_rate")));
    return parts;
  }
  if (run.live) {
    parts.emplace_back("live");
    if (run.is_peer_to_peer()) parts.push_back(fmt::format("peers at {} Hz", text("tick_rate")));
    for (const auto& [path, value] : run.live->settings) parts.push_back(printable(path + " " + value));
  } else {
    std::ranges::copy(netcode_summary(scenario), std::back_inserter(parts));
  }
  parts.push_back(fmt::format("{}/IP{}",
                              run.live && run.live->protocol ? printable(*run.live->protocol) : text("transport.name"),
                              text("transport.ip")));
  if (!scenario["events"].items().empty())
    parts.push_back(counted(as_number(scenario["events"].items().size()), "event"));
  return parts;
}

std::string run_summary(const RunResult& run) {
  const std::string broken = failing_findings_summary(run.findings);
  const bool needs_no_rules = run.expectations.empty() && (run.comparison || !run.passed);
  std::string rest =
      (needs_no_rules ? "no expectations" : rules_summary(run.expectations)) + baseline_summary(run.comparison);
  if (const auto bugs = std::ranges::count_if(run.findings, &Finding::is_inferred); bugs > 0)
    rest += "; " + counted(as_number(bugs), "likely bug");
  if (broken.empty()) return rest;
  return run.passed ? broken + ", which would fail a run that has expectations" : broken + "; " + rest;
}

ReportBlock metrics_block(const RunResult& run) {
  ReportBlock block{.shown_in = kDocuments,
                    .heading = "All metrics",
                    .alignment = "lr",
                    .columns = {"Metric", "Mean or value"},
                    .is_collapsed = true};
  if (run.has_multiple_seeds) block.columns.emplace_back("95% interval");
  block.columns.insert(block.columns.end(), {"p50", "p95", "p99", "max"});
  const auto add = [&](const std::string& name, const Figure& figure) {
    const Statistic main = figure.is_single() ? Statistic::kValue : Statistic::kMean;
    if (!figure[main]) return;
    ReportRow& row = block.rows.emplace_back(ReportRow{printable(name), human(figure[main], figure.unit)});
    if (run.has_multiple_seeds) row.emplace_back(interval_text(run.interval_of({name, main}), figure.unit));
    for (const Number value : {figure.p50, figure.p95, figure.p99, figure.max})
      row.emplace_back(figure.is_single() ? "" : human(value, figure.unit));
  };
  for (const auto& [name, figure] : run.metrics) add(name, figure);
  for (const auto& [kind, figures] : run.entities)
    for (const char* name : {"prediction_error", "correction_size"})
      if (const Figure* figure = figures.find(name)) add(fmt::format("entities.{}.{}", kind, name), *figure);
  for (const auto& [field, figures] : run.fields) add("fields." + field + ".mispredicted", figures.at("mispredicted"));
  for (const auto& [name, figure] : run.game) add("game." + name, figure);
  for (const auto& [name, message] : run.messages)
    if (const Figure* latency = message.find("latency")) add("messages." + name + ".latency", *latency);
  return block;
}

ReportBlock clients_block(const RunResult& run) {
  using enum Statistic;
  std::vector<std::tuple<const char*, Metric, Statistic>> columns{
      {"Round trip", Metric("rtt"), kMean},
      {"Prediction p99", Metric("prediction_error"), kP99},
      {"Corrected", Metric("correction_distance"), kValue},
      {"Remote p99", Metric("remote_error"), kP99},
      {"Unbuffered", Metric("frames_unbuffered"), kValue},
      {"Others corrected", Metric("remote_correction_distance"), kValue},
      {"Rollback", Metric("rollback_depth"), kMean},
      {"Stalled", Metric("ticks_stalled"), kValue},
      {"Hits", Metric("hits_confirmed"), kValue},
      {"Down", Metric("down_bandwidth"), kMean},
      {"Up", Metric("up_bandwidth"), kMean}};
  std::erase_if(columns,
                [&](const auto& column) { return !run[std::get<Metric>(column)][std::get<Statistic>(column)]; });
  if (run.has("connections_opened")) {
    columns.insert(columns.end(), {{"Connections", Metric("connections_opened"), kValue},
                                   {"Closed", Metric("connections_closed"), kValue},
                                   {"Reset", Metric("connections_reset"), kValue}});
  }
  ReportBlock block{.shown_in = kPage, .heading = "Clients", .alignment = "lr", .columns = {"Client", "Group"}};
  for (const auto& [title, metric, statistic] : columns) block.columns.emplace_back(title);
  for (const ClientResult& client : run.clients) {
    const std::string name = std::to_string(client.id) + (client.player ? " (" + printable(*client.player) + ")" : "");
    ReportRow& row = block.rows.emplace_back(ReportRow{name, std::to_string(client.group)});
    for (const auto& [title, metric, statistic] : columns)
      row.emplace_back(human(client[metric][statistic], client[metric].unit));
  }
  return block;
}

/// Adds the rules to a report for a terminal, and returns them as a block for documents.
ReportBlock add_rules(Report& report, const RunResult& run, const std::vector<ReportNote>& notes) {
  ReportBlock judged{
      .shown_in = kDocuments, .alignment = "llrl", .columns = {"", "Expectation", "Value", "Margin"}, .notes = notes};
  if (const Json& about = run.scenario["description"]; about.is_text() && !trim(about.text()).empty())
    judged.notes.insert(judged.notes.begin(), {"About", setting_text(about)});
  if (run.parts()[0].has_multiple_seeds) judged.columns.emplace_back("95% interval");
  for (const Expectation& rule : run.expectations) {
    const std::string interval = interval_text(rule.interval, rule.unit);
    ReportRow& row = judged.rows.emplace_back(expectation_row(rule));
    report.rules.push_back(row);
    report.rules.back().insert(report.rules.back().end(),
                               {interval.empty() ? "" : "95%: " + interval, rule.uncertain ? "uncertain" : ""});
    if (rule.uncertain) row.back().text += ", uncertain";
    if (rule.has_multiple_seeds) row.emplace_back(interval);
  }
  return judged;
}

// A terminal shows the details of only the worst phase. The page shows every phase.
Report report_of_match(const RunResult& match) {
  const RunResult& worst = match.worst_part();
  Report report{overall_verdict(match.passed, !match.expectations.empty(), match.comparison),
                setting_text(match.scenario.name()),
                run_summary(match),
                {counted(as_number(match.phases.size()), "phase"), "each weighted by its length in a real match"}};
  ReportBlock phases = phases_block(match);
  for (const Finding& finding : match.findings) phases.notes.push_back(finding_note(finding));
  if (match.timing) phases.notes.push_back({"Busiest", timing_text(*match.timing)});
  ReportBlock whole = metrics_block(match);
  whole.heading = "All metrics of the whole match";
  const std::string heading = "The phase " + printable(worst.phase->name);
  report.summary += fmt::format("; the {} phase is {}", match.expectations.empty() ? "busiest" : "worst",
                                printable(worst.phase->name));
  report.blocks = {
      add_rules(report, match, {}), phases, whole,
      ReportBlock{.shown_in = kTerminal, .heading = heading, .notes = {{"", join(settings_summary(worst), ", ")}}}};
  RunResult details = worst;
  details.findings.clear();
  for (ReportBlock& block : report_of(details, false).blocks) {
    block.shown_in &= kTerminal;
    if (block.shown_in != 0) report.blocks.push_back(std::move(block));
  }
  for (const RunResult& each : match.phases)
    report.scenarios.insert(&each == &worst ? report.scenarios.begin() : report.scenarios.end(),
                            [&] { return report_of(each, false); });
  report.target_scenario_bytes = 500'000;
  report.max_scenario_bytes = 750'000;
  return report;
}

}  // namespace

Report report_of(const RunResult& run, bool has_page_to_itself) {
  if (!run.phases.empty()) return report_of_match(run);
  Report report{overall_verdict(run.passed, !run.expectations.empty(), run.comparison),
                setting_text(run.scenario.name()), run_summary(run), settings_summary(run)};
  const std::vector<ReportNote> links = link_notes(run);
  ReportBlock judged = add_rules(report, run, links);
  std::vector<ReportNote> words = explanation_notes(run);
  std::ranges::copy(warning_notes(run), std::back_inserter(words));
  std::ranges::copy(words, std::back_inserter(judged.notes));
  if (const std::optional<MomentPlace> place = run.worst_place())
    judged.notes.push_back({"Inspect", inspect_instruction(run, *place)});
  words.push_back({"Help", "netplay explain NAME describes any metric, cause or finding"});
  ReportBlock clients = clients_block(run);
  // This is enough for one row per client at the maximum player count.
  if (has_page_to_itself) clients.max_html_bytes = 1'400'000;
  using enum ReportBlock::Spacing;
  report.blocks.assign(
      {{.shown_in = kTerminal, .notes = links, .spacing = kNone},
       judged,
       main_metrics_block(run),
       kinds_block(run),
       groups_block(run),
       messages_block(run),
       {.shown_in = kTerminal, .notes = words, .spacing = kParagraph},
       chart_block("Timeline",
                   fmt::format("in steps of {} s{}", run.timeline.step_seconds,
                               run.has_multiple_seeds ? ", for the first seed" : ""),
                   [&run, has_page_to_itself] { return timelines_chart(run, has_page_to_itself); }),
       chart_block("Worst corrections", "",
                   [&run, has_page_to_itself] { return worst_moments_charts(run, has_page_to_itself); }),
       chart_block("Errors and delays", "", [&] { return distributions_chart(run); }),
       chart_block("Bytes", "by header and field", [&] { return bytes_chart(run); }),
       chart_block("Packet sizes", "against the limit", [&] { return packet_sizes_chart(run); }),
       clients,
       metrics_block(run)});
  return report;
}

Report report_of(const SuiteResult& suite) {
  ReportBlock runs{
      .alignment = "lllr",
      .columns = {"", "Scenario", "Expectations", "prediction p99", "remote p99", "to screen", "down mean"}};
  ReportBlock rules{.heading = "Failed or uncertain", .columns = {"", "Scenario", "Expectation", "Value"}};
  ReportBlock findings{.heading = "Findings"};
  Report report{.title = "suite", .target_scenario_bytes = 500'000, .max_scenario_bytes = 750'000};
  std::ptrdiff_t failed = 0;
  bool has_rules = false;
  for (const RunResult& run : suite.results) {
    const std::string name = setting_text(run.scenario.name());
    // Failed scenarios come first, since the HTML report may leave out the later ones.
    report.scenarios.insert(run.passed ? report.scenarios.end() : report.scenarios.begin() + failed++,
                            [&] { return report_of(run, false); });
    runs.rows.push_back({verdict_mark(run.passed, false), name, run_summary(run),
                         human(run["prediction_error"].p99, "m"), human(run["remote_error"].p99, "m"),
                         human(run["input_to_screen"].mean, "ms"), human(run["down_bandwidth"].mean, "kbit/s")});
    if (run.timing)
      runs.notes.push_back({run.timing->deepest_rollback ? "CPU" : "Host", name + ": " + timing_text(*run.timing)});
    for (const Finding& finding : run.findings) findings.notes.push_back(finding_note(finding, name));
    has_rules |= !run.expectations.empty();
    for (const Expectation& rule : run.expectations)
      if (!rule.passed || rule.uncertain)
        rules.rows.push_back(
            {verdict_mark(rule.passed, rule.uncertain), name, printable(rule.rule), expectation_outcome(rule)});
  }
  for (const Crash& crash : crashes_in(suite.crashed)) {
    runs.rows.push_back({{"CRASH", Style::kBad}, crash.name, "", "", "", "", ""});
    runs.notes.push_back({"Crashed", crash.name + ": " + crash.reason, true});
    ++failed;
  }
  if (runs.rows.empty()) throw InputError("it lacks its results");
  const std::string all = counted(as_number(runs.rows.size()), "scenario");
  report.verdict = overall_verdict(suite.passed, has_rules, suite.comparison);
  report.summary = (failed == 0 ? all + " passed" : fmt::format("{} of {} failed", failed, all)) +
                   baseline_summary(suite.comparison);
  // Failing findings come first, since the HTML report may cut a long list short.
  std::ranges::stable_partition(findings.notes, [](const ReportNote& note) { return note.style == Style::kBad; });
  report.blocks = {runs, rules, findings};
  return report;
}

}  // namespace netplay
