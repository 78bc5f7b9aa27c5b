#include "cli/charts/charts.h"
#include "cli/reports/sweep_advice.h"

namespace netplay {
namespace {

std::vector<std::string> sweep_settings(const SweepResult& sweep) {
  const ResolvedScenario& scenario = sweep.scenario;
  if (sweep.cells.empty()) throw InputError("it lacks its cells");
  std::vector<std::string> parts{counted(static_cast<double>(sweep.cells.size()), "cell"),
                                 counted(scenario["repeat"].number(), "seed") + " each"};
  const std::uint32_t most_seeds = std::ranges::max_element(sweep.cells, {}, &SweepCell::seeds)->seeds.value_or(0);
  if (most_seeds > scenario["repeat"].number())
    parts.back() = fmt::format("{} to {} seeds each", scenario["repeat"].number(), most_seeds);
  const auto is_fixed = [&](std::string_view path) {
    return sweep.vary.find(path) == nullptr && sweep.across.find(path) == nullptr;
  };
  if (is_fixed("duration")) parts.push_back(setting_text(scenario["duration"]) + " per run");
  if (is_fixed("players")) parts.push_back(counted(scenario["players"].number(), "player"));
  for (const auto& [path, values] : sweep.across)
    parts.push_back(fmt::format("across {}={}", printable(path), join(to_strings(values, setting_text), ",")));
  return parts;
}

/// The terminal columns that the grid layout needs, given that a row's label can wrap between its settings.
std::size_t min_grid_width(const ChoiceGrid& grid, const SweepResult& sweep) {
  std::size_t cell = 0;
  for (const std::string& column : grid.columns) cell = std::max(cell, grid.column_setting.size() + column.size());
  for (const SweepChoice& choice : sweep.choices) cell = std::max(cell, choice_caption(choice, sweep).size());
  std::size_t label = 0;
  for (const std::string& row : grid.rows)
    for (const std::string_view word : split(row, ' ')) label = std::max(label, word.size());
  return 2 + label + grid.columns.size() * (cell + 8);
}

/// The rule with the smallest margin, and its value. The margin itself is left out, to keep table rows short.
std::string tightest_value(const SweepChoice& choice) {
  if (!choice.tightest) return "";
  const Expectation& rule = *choice.tightest;
  return printable(rule.rule) + (rule.reason ? "" : ": " + human(rule.value, rule.unit));
}

ReportBlock grid_block(const SweepResult& sweep) {
  const ChoiceGrid grid(sweep);
  const bool has_conditions = !sweep.across.empty();
  ReportBlock block{.shown_in = kTerminal | kMarkdown,
                    .heading = "Each choice's " + setting_text(sweep.cost.metric) +
                               (has_conditions ? ", in the worst condition" : "")};
  if (std::ranges::count(sweep.choices, CellStatus::kFailed, &SweepChoice::status) > 0)
    block.heading += ", or the rule that fails";
  const std::vector<SweepChoice>& choices = sweep.choices;
  const auto cell_of = [&](const SweepChoice& choice, const std::string& caption) {
    StyledText cell = choice_mark(choice, sweep);
    cell.text = std::string(trim(fmt::format("{:<5} {}", cell.text, caption)));
    return cell;
  };
  if (grid.rows.size() == 1 || min_grid_width(grid, sweep) > kReportColumns) {
    block.column_titles = {"Choice", "Cost", sweep.has_rules() ? "Expectation with the least margin" : ""};
    for (const SweepChoice& choice : choices)
      block.rows.push_back({choice_text(choice),
                            cell_of(choice, was_played(choice.status) ? human(choice.cost, sweep.cost.unit) : ""),
                            tightest_value(choice)});
  } else {
    block.column_titles = {""};
    for (const std::string& column : grid.columns) block.column_titles.push_back(grid.column_setting + "=" + column);
    for (std::size_t index = 0; index < choices.size(); ++index) {
      if (index % grid.columns.size() == 0) block.rows.push_back({grid.rows[index / grid.columns.size()]});
      block.rows.back().push_back(cell_of(choices[index], choice_caption(choices[index], sweep)));
    }
  }
  if (std::ranges::any_of(choices, &SweepChoice::uncertain))
    block.notes.push_back(
        {"Uncertain",
         "? marks a verdict that other seeds could reverse" +
             std::string(sweep.most_seeds ? fmt::format(", even after {} seeds; a longer --duration may settle it",
                                                        *sweep.most_seeds)
                                          : "; --repeat auto adds seeds to settle it")});
  if (const auto first = std::ranges::find(sweep.cells, CellStatus::kSkipped, &SweepCell::status);
      first != sweep.cells.end()) {
    const double count = as_number(std::ranges::count(sweep.cells, CellStatus::kSkipped, &SweepCell::status));
    block.notes.push_back({"Skipped", fmt::format("{}{} {}", counted(count, "impossible cell"),
                                                  count > 1 ? ". The first:" : ":", printable(first->reason))});
  }
  for (const Crash& crash : crashes_in(sweep.cells))
    block.notes.push_back({"Crashed", crash.name + ": " + crash.reason, true});
  return block;
}

ReportBlock cells_block(const SweepResult& sweep) {
  ReportBlock block{.shown_in = kDocuments,
                    .heading = "Every cell",
                    .alignment = "llrl",
                    .column_titles = {"", "Settings", sweep.has_peers ? "Cost" : "Host", "Why"},
                    .is_collapsed = true};
  for (const SweepCell& cell : sweep.cells) {
    std::vector<std::string> reasons;
    if (!was_played(cell.status)) reasons.push_back(printable(cell.reason));
    for (const Finding& finding : cell.findings)
      if (finding.fails) reasons.push_back(printable(finding.kind));
    for (const Expectation& rule : cell.expectations)
      if (!rule.passed || rule.uncertain) reasons.push_back(printable(rule.rule) + ": " + expectation_outcome(rule));
    block.rows.push_back({cell_mark(cell.status, false, sweep), settings_text(cell.settings),
                          was_played(cell.status)
                              ? human(sweep.has_peers ? cell.cost : cell.host_kbit_per_second, sweep.traded().unit)
                              : "-",
                          join(reasons, "; ")});
  }
  return block;
}

/// Lists each kind of finding once, with the text from the first cell that has it.
ReportBlock findings_block(const SweepResult& sweep) {
  Named<std::vector<std::pair<const SweepCell*, const Finding*>>> by_kind;
  for (const SweepCell& cell : sweep.cells)
    for (const Finding& finding : cell.findings) by_kind.slot(finding.kind).emplace_back(&cell, &finding);
  ReportBlock block{.heading = "Findings"};
  for (const auto& [kind, found] : by_kind) {
    const std::string others = found.size() > 1 ? " and " + counted(as_number(found.size() - 1), "other cell") : "";
    block.notes.push_back(finding_note(*found[0].second, settings_text(found[0].first->settings) + others));
  }
  return block;
}

ReportBlock cpu_block(const SweepResult& sweep) {
  ReportBlock block{
      .heading = "Host CPU time", .alignment = "lr", .column_titles = {"Cell", "Per tick", "Matches per core"}};
  for (const SweepCell& cell : sweep.cells) {
    if (!cell.timing) continue;
    if (cell.timing->deepest_rollback) {
      block.heading = "CPU time";
      block.notes.push_back({settings_text(cell.settings), timing_text(*cell.timing)});
      continue;
    }
    block.rows.push_back({settings_text(cell.settings), human(cell.timing->host_cpu_ms_per_tick, "ms"),
                          human(cell.timing->matches_per_core, "")});
  }
  return block;
}

}  // namespace

Report report_of(const SweepResult& sweep) {
  const ReportBlock grid = grid_block(sweep);
  ReportBlock heat_map = chart_block("Choices", escape_markup(grid.heading), [&] { return heat_map_chart(sweep); });
  heat_map.notes = grid.notes;
  Report report{{sweep.has_rules() && !sweep.varies_only_conditions() ? "PASS" : "DONE", TextStyle::kGood},
                setting_text(sweep.scenario.name()),
                sweep_summary(sweep),
                sweep_settings(sweep),
                {grid, findings_block(sweep), advice_block(sweep), versus_most_expensive_block(sweep), heat_map,
                 chart_block("Trade-off", "lower and further left is better", [&] { return trade_off_chart(sweep); }),
                 trade_off_block(sweep), launch_block(sweep), cpu_block(sweep), cells_block(sweep)}};
  if (!sweep.passed) report.verdict = {"FAIL", TextStyle::kBad};
  if (const std::size_t crashes = crashes_in(sweep.cells).size(); crashes > 0)
    report.summary = counted(static_cast<double>(crashes), "cell") + " crashed; of the rest, " + report.summary;
  return report;
}

Report report_of(const ShardResult& shard) {
  ReportBlock cells{.column_titles = {"Cell", "Status"}};
  for (const SweepCell& cell : shard.cells)
    cells.rows.push_back({settings_text(cell.settings), std::string(name_of(cell.status))});
  return {crashes_in(shard.cells).empty() ? StyledText("DONE", TextStyle::kGood) : StyledText("FAIL", TextStyle::kBad),
          setting_text(shard.sweep.scenario.name()),
          fmt::format("shard {}/{}; join all shards with netplay merge to get the verdict", shard.shard.index,
                      shard.shard.count),
          {},
          {cells}};
}

}  // namespace netplay
