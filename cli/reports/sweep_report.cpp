#include "cli/charts/charts.h"
#include "cli/reports/sweep_parts.h"
#include "harness/sweep/sweep.h"

namespace netplay {
namespace {

/// Choices that pass, but cannot be recommended because their cost could not be measured.
double unranked_count(const SweepResult& sweep) {
  if (!sweep.has_rules()) return 0;
  return as_number(std::ranges::count_if(
      sweep.choices, [](const SweepChoice& choice) { return choice.status == CellStatus::kPassed && !choice.cost; }));
}

std::string why_not_the_cheapest(const SweepChoice& best, const SweepResult& sweep) {
  const auto tick_rate = [](const SweepChoice& choice) {
    return choice.settings.find("tick_rate") != nullptr ? choice.settings.at("tick_rate") : Json();
  };
  std::string reason;
  for (const SweepChoice& choice : sweep.choices) {
    if (choice.status != CellStatus::kPassed || !choice.cost || choice.cost >= best.cost) continue;
    if (tick_rate(choice) != tick_rate(best))
      return ". Of the choices within 5% of the lowest cost, it has the lowest tick rate.";
    reason = ". Of the choices within 5% of the lowest cost, it is listed first.";
  }
  return reason;
}

std::string nothing_cheaper_text(const SweepResult& sweep) {
  const bool rates_set_the_cost = sweep.cost.metric.starts_with("host_bandwidth") &&
                                  (sweep.vary.find("tick_rate") != nullptr || sweep.vary.find("send_rate") != nullptr);
  return rates_set_the_cost ? "no cheaper choice fails; try lower rates" : "no cheaper choice fails";
}

std::string tightest_text(const SweepChoice& choice) {
  if (!choice.tightest) return "";
  const std::string condition = settings_text(choice.tightest->condition.value_or(SweptSettings()));
  // If the failure is a finding, its reason is already printed under "Findings".
  return fmt::format("{}{}{}", printable(choice.tightest->rule), condition.empty() ? "" : " under " + condition,
                     choice.tightest->reason ? "" : ": " + expectation_outcome(*choice.tightest));
}

bool has_one_seed(const SweepResult& sweep) { return sweep.has_rules() && sweep.scenario["repeat"] == 1; }

/// The highest value of a measure among a choice's cells, which is its value in the worst condition.
Number worst_of(const Measure& measure, const SweepChoice& choice, const SweepResult& sweep) {
  Number worst;
  for (const SweepCell& cell : sweep.cells)
    if (belongs_to(cell, choice)) worst = std::max(worst, cell.value_of(measure));
  return worst;
}

/// The report's headline, such as "launch with tick_rate=30 send_rate=20".
std::string sweep_summary(const SweepResult& sweep) {
  if (const double desyncs = as_number(std::ranges::count_if(sweep.cells, &SweepCell::has_desync)); desyncs > 0)
    return "the peers went out of sync in " + counted(desyncs, "cell") + "; find the cause with netplay check";
  if (!sweep.has_rules()) return "no expectations, so nothing is recommended; add one with --expect";
  if (const std::optional<SweepChoice>& best = sweep.recommended) {
    std::string doubt = best->uncertain ? " (uncertain)" : "";
    if (has_one_seed(sweep)) doubt = " (from one seed)";
    SweptSettings chosen = best->settings;
    SweptSettings conditions;
    for (const std::string& path : sweep.varied_conditions()) conditions.add(path, chosen.at(path));
    std::erase_if(chosen, [&](const auto& setting) { return conditions.find(setting.first) != nullptr; });
    if (chosen.empty() && conditions.empty()) return "the expectations pass in every condition" + doubt;
    if (conditions.empty()) return "launch with " + settings_text(chosen) + doubt;
    if (!sweep.varies_only_conditions())
      return fmt::format("{} passes with {}, a condition that you cannot choose{}", settings_text(chosen),
                         settings_text(conditions), doubt);
    return fmt::format("the expectations pass in {} of {}{}",
                       std::ranges::count(sweep.choices, CellStatus::kPassed, &SweepChoice::status),
                       counted(as_number(sweep.choices.size()), "condition"), doubt);
  }
  if (unranked_count(sweep) > 0)
    return setting_text(sweep.cost.metric) + " could not be measured, so nothing is recommended";
  if (sweep.vary.empty())
    return fmt::format("the expectations pass in only {} of {}",
                       std::ranges::count(sweep.cells, CellStatus::kPassed, &SweepCell::status),
                       counted(as_number(sweep.cells.size()), "condition"));
  return "no choice meets every expectation in every condition";
}

/// A choice's settings as text. If the sweep has only --across, its one choice is "the settings as given".
std::string choice_text(const SweepChoice& choice) {
  return choice.settings.empty() ? "the settings as given" : settings_text(choice.settings);
}

std::string short_delay_text(const SweepResult& sweep) {
  const ShortDelay& delay = *sweep.short_delay;
  std::string text = fmt::format(
      "{} fails only rules that a longer interpolation.delay helps. The delay is a fixed time, which covers under two "
      "snapshots at that rate.",
      choice_text(delay.choice));
  if (delay.tried.empty()) return text + " To try a longer one, add --vary interpolation.delay=A,B.";
  for (SweepChoice tried : delay.tried) {
    std::erase_if(tried.settings, [&](const auto& setting) { return has_item(delay.choice.settings, setting); });
    if (tried.status == CellStatus::kPassed)
      text += fmt::format(" With {} it passes{}, at {}.", choice_text(tried), tried.uncertain ? " (uncertain)" : "",
                          human(tried.cost, sweep.cost.unit));
    else
      text += fmt::format(" With {} it {}.", choice_text(tried),
                          tried.tightest ? "fails " + tightest_text(tried) : "crashes");
  }
  return text;
}

/// Notes on the recommended choice, its smallest margin, and why the next cheaper choice fails.
ReportBlock advice_block(const SweepResult& sweep) {
  ReportBlock block;
  const auto priced = [&](const SweepChoice& choice) {
    return fmt::format("{}, at {}", choice_text(choice), human(choice.cost, sweep.cost.unit));
  };
  const auto failing = [&](const SweepChoice& choice) { return priced(choice) + ", fails " + tightest_text(choice); };
  if (const std::optional<SweepChoice>& best = sweep.recommended; best && !sweep.varies_only_conditions()) {
    block.notes.push_back({"Recommended", priced(*best) + why_not_the_cheapest(*best, sweep)});
    block.notes.push_back({"Closest to failing", tightest_text(*best)});
    block.notes.push_back(
        {"Next cheaper", sweep.next_cheaper ? failing(*sweep.next_cheaper) : nothing_cheaper_text(sweep)});
  }
  if (sweep.short_delay) block.notes.push_back({"Longer delay", short_delay_text(sweep)});
  if (const std::string assumed = assumption_text(sweep); !assumed.empty())
    block.notes.push_back({"Assumed", assumed, false, Style::kWarning});
  if (const std::vector<std::string> conditions = sweep.varied_conditions(); sweep.has_rules() && !conditions.empty()) {
    block.notes.push_back(
        {"Not a choice", fmt::format("You cannot choose {} for your players. Use --across to require a pass at every "
                                     "value, or netplay breakpoint to find where the rules fail.",
                                     printable(join(conditions, " or ")))});
  }
  if (has_one_seed(sweep))
    block.notes.push_back(
        {"One seed", "Other seeds may change the answer. --repeat auto adds seeds until it is clear."});
  if (sweep.nearest) block.notes.push_back({"Closest to passing", failing(*sweep.nearest)});
  if (const double unranked = unranked_count(sweep); unranked > 0) {
    block.notes.push_back(
        {"Not ranked", fmt::format("{} passed, but {} could not be measured; --minimize a metric that every cell has",
                                   counted(unranked, "choice"), setting_text(sweep.cost.metric))});
  }
  return block;
}

/// A table of the Pareto front: the choices that no other beats on both bandwidth (for peers, cost) and quality.
ReportBlock trade_off_block(const SweepResult& sweep) {
  const SweepDefinition::Ranking& quality = *sweep.quality;
  const SweepDefinition::Ranking traded = sweep.trade_off_cost();
  ReportBlock block{
      .heading = fmt::format("Best trade-offs between {} and quality", sweep.has_peers ? "cost" : "bandwidth"),
      .alignment = "lrrl",
      .columns = {"Choice", setting_text(traded.metric), setting_text(quality.metric), ""}};
  if (sweep.vary.empty() || sweep.varies_only_conditions()) return block;
  for (const SweepChoice& choice : sweep.trade_off) {
    block.rows.push_back({choice_text(choice), human(choice.trade_off_cost_in(sweep), traded.unit),
                          human(choice.quality, quality.unit), choice_mark(choice, sweep)});
  }
  return block;
}

/// A table that compares the recommended choice with the most expensive one that passes.
ReportBlock versus_most_expensive_block(const SweepResult& sweep) {
  if (!sweep.recommended || !sweep.most_expensive || sweep.varies_only_conditions()) return {};
  const SweepChoice& best = *sweep.recommended;
  const SweepChoice& top = *sweep.most_expensive;
  ReportBlock block{
      .heading = "Compared with the most expensive choice that passes",
      .alignment = "lr",
      .columns = {"Metric", "Recommended", "Most expensive"},
      .rows = {{setting_text(sweep.cost.metric), human(best.cost, sweep.cost.unit), human(top.cost, sweep.cost.unit)}},
      .notes = {{"Most expensive", settings_text(top.settings) +
                                       (top.is_cut_short ? ", which was cut short, so its figures are rough" : "")}}};
  using enum Statistic;
  const std::vector<Measure> shown{{"host_bandwidth", kMean, "kbit/s"},
                                   {"input_to_screen", kMean, "ms"},
                                   {"input_response", kMean, "ms"},
                                   {"input_delay", kMean, "ms"},
                                   {"prediction_error", kP99, "m"},
                                   {"correction_distance", kValue, "m/min"},
                                   {"remote_correction_distance", kValue, "m/min"},
                                   {"rollback_depth", kMean, "ticks"},
                                   {"update_age", kP99, "ms"},
                                   {"frames_unbuffered", kValue, "%"}};
  for (const Measure& measure : shown) {
    const Number own = worst_of(measure, best, sweep);
    // With a host, input_response is only the wait for the next frame, so it is the same for every choice.
    if (!own || measure.name() == sweep.cost.metric || (measure.figure == "input_response" && !sweep.has_peers))
      continue;
    block.rows.push_back(
        {measure.name(), human(own, measure.unit), human(worst_of(measure, top, sweep), measure.unit)});
  }
  return block;
}

std::vector<std::string> sweep_settings(const SweepResult& sweep) {
  const ResolvedScenario& scenario = sweep.scenario;
  if (sweep.cells.empty()) throw InputError("it lacks its cells");
  std::vector<double> seeds;
  for (const SweepCell& cell : sweep.cells)
    if (cell.seeds) seeds.push_back(*cell.seeds);
  if (seeds.empty()) seeds.push_back(scenario["repeat"].number());
  const auto [fewest, most] = std::ranges::minmax(seeds);
  std::vector<std::string> parts{
      counted(as_number(sweep.cells.size()), "cell"),
      (fewest < most ? fmt::format("{} to ", fewest) : "") + counted(most, "seed") + " each"};
  const auto is_fixed = [&](std::string_view path) {
    return sweep.vary.find(path) == nullptr && sweep.across.find(path) == nullptr;
  };
  if (is_fixed("duration")) parts.push_back(setting_text(scenario["duration"]) + " per run");
  if (const std::size_t phases = scenario["phases"].items().size(); phases > 0)
    parts.push_back(counted(as_number(phases), "phase"));
  else if (is_fixed("players"))
    parts.push_back(counted(scenario["players"].number(), "player"));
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

/// The heading of the choices. Pass `shows_captions` if they show `choice_caption`, and not always their cost.
std::string cost_heading(const SweepResult& sweep, bool shows_captions) {
  const bool any_fails = std::ranges::count(sweep.choices, CellStatus::kFailed, &SweepChoice::status) > 0;
  return fmt::format("Cost ({}){}{}", setting_text(sweep.cost.metric),
                     sweep.across.empty() ? "" : " in the worst condition",
                     shows_captions && any_fails ? ", or the rule that fails" : "");
}

/// A sweep with only --across has one choice, so it shows a row for each condition instead.
ReportBlock conditions_block(const SweepResult& sweep) {
  ReportBlock block{.heading = "Each condition",
                    .alignment = "llrrl",
                    .columns = {"", "Condition", setting_text(sweep.cost.metric), setting_text(sweep.quality->metric),
                                sweep.has_rules() ? "Expectation with the least margin" : ""}};
  for (std::size_t index = 0; index < sweep.cells.size(); ++index) {
    const SweepChoice alone = condition_alone(sweep, index);
    block.rows.push_back({choice_mark(alone, sweep), settings_text(alone.settings), human(alone.cost, sweep.cost.unit),
                          human(alone.quality, sweep.quality->unit), tightest_value(alone)});
  }
  return block;
}

ReportBlock best_by_condition_block(const SweepResult& sweep) {
  ReportBlock block{.heading = "The best choice for each condition",
                    .alignment = "llr",
                    .columns = {"Condition", "Choice", setting_text(sweep.cost.metric)}};
  for (const auto& [condition, best] : sweep.by_condition) {
    block.rows.push_back({settings_text(condition), StyledText("none passes", Style::kBad), ""});
    if (best)
      block.rows.back() = {settings_text(condition), choice_text(*best) + (best->uncertain ? " (uncertain)" : ""),
                           human(best->cost, sweep.cost.unit)};
  }
  return block;
}

ReportBlock choices_block(const SweepResult& sweep) {
  const ChoiceGrid grid(sweep);
  const bool is_list = grid.rows.size() == 1 || min_grid_width(grid, sweep) > kReportColumns;
  ReportBlock block{.shown_in = kTerminal | kMarkdown, .heading = cost_heading(sweep, !is_list)};
  const std::vector<SweepChoice>& choices = sweep.choices;
  const auto cell_of = [&](const SweepChoice& choice, const std::string& caption) {
    StyledText cell = choice_mark(choice, sweep);
    cell.text = std::string(trim(fmt::format("{:<5} {}", cell.text, caption)));
    return cell;
  };
  if (is_list) {
    block.columns = {"Choice", "Cost", sweep.has_rules() ? "Expectation with the least margin" : ""};
    for (const SweepChoice& choice : choices)
      block.rows.push_back({choice_text(choice),
                            cell_of(choice, was_played(choice.status) ? human(choice.cost, sweep.cost.unit) : ""),
                            tightest_value(choice)});
  } else {
    block.columns = {""};
    for (const std::string& column : grid.columns) block.columns.push_back(grid.column_setting + "=" + column);
    for (std::size_t index = 0; index < choices.size(); ++index) {
      if (index % grid.columns.size() == 0) block.rows.push_back({grid.rows[index / grid.columns.size()]});
      block.rows.back().push_back(cell_of(choices[index], choice_caption(choices[index], sweep)));
    }
  }
  return block;
}

ReportBlock grid_block(const SweepResult& sweep) {
  ReportBlock block = sweep.vary.empty() ? conditions_block(sweep) : choices_block(sweep);
  const std::string remedy =
      sweep.max_seeds ? fmt::format(". Without a *, even {} seeds left it open, and a longer --duration may settle it",
                                    *sweep.max_seeds)
                      : "; --repeat auto adds seeds to settle it";
  const bool stays_in_doubt =
      std::ranges::any_of(sweep.choices, [](const SweepChoice& each) { return each.uncertain && !each.is_cut_short; });
  if (std::ranges::any_of(sweep.choices, &SweepChoice::uncertain))
    block.notes.push_back(
        {"Uncertain", "? marks a verdict that other seeds could reverse" + (stays_in_doubt ? remedy : "")});
  if (const double count = as_number(std::ranges::count_if(sweep.cells, &SweepCell::is_cut_short)); count > 0)
    block.notes.push_back(
        {"Cut short",
         fmt::format(
             "{} stopped after 1 or 2 seeds, because of a sure failure or a higher cost. * marks their choices.",
             counted(count, "cell"))});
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
                    .columns = {"", "Settings", sweep.has_peers ? "Cost" : "Host", "Why"},
                    .is_collapsed = true};
  for (const SweepCell& cell : sweep.cells) {
    std::vector<std::string> reasons;
    if (!was_played(cell.status)) reasons.push_back(printable(cell.reason));
    if (cell.is_cut_short) reasons.emplace_back("cut short");
    for (const Finding& finding : cell.findings)
      if (finding.fails) reasons.push_back(printable(finding.kind));
    for (const Expectation& rule : cell.expectations)
      if (!rule.passed || (rule.uncertain && !cell.is_cut_short))
        reasons.push_back(printable(rule.rule) + ": " + expectation_outcome(rule));
    block.rows.push_back({cell_mark(cell.status, false, sweep), settings_text(cell.settings),
                          was_played(cell.status) ? human(sweep.has_peers ? cell.cost : cell.host_kbit_per_second,
                                                          sweep.trade_off_cost().unit)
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
  ReportBlock block{.heading = "Host CPU time", .alignment = "lr", .columns = {"Cell", "Per tick", "Matches per core"}};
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
  ReportBlock heat_map =
      chart_block("Choices", escape_markup(cost_heading(sweep, true)), [&] { return heat_map_chart(sweep); });
  if (!grid.is_in(kPage)) heat_map.notes = grid.notes;
  Report report{overall_verdict(sweep.passed, sweep.has_rules() && !sweep.varies_only_conditions()),
                setting_text(sweep.scenario.name()),
                sweep_summary(sweep),
                sweep_settings(sweep),
                {overview_block(sweep),
                 {.notes = clock_notes(sweep.clock, sweep.scenario), .spacing = ReportBlock::Spacing::kNone},
                 grid,
                 findings_block(sweep),
                 advice_block(sweep),
                 best_by_condition_block(sweep),
                 versus_most_expensive_block(sweep),
                 heat_map,
                 chart_block("Trade-off", "lower and further left is better", [&] { return trade_off_chart(sweep); }),
                 trade_off_block(sweep),
                 launch_block(sweep),
                 cpu_block(sweep),
                 cells_block(sweep)}};
  if (const std::size_t crashes = crashes_in(sweep.cells).size(); crashes > 0)
    report.summary = counted(as_number(crashes), "cell") + " crashed; of the rest, " + report.summary;
  return report;
}

Report report_of(const ShardResult& shard) {
  ReportBlock cells{.columns = {"Cell", "Status"}};
  for (const SweepCell& cell : shard.cells)
    cells.rows.push_back({settings_text(cell.settings), std::string(name_of(cell.status))});
  return {overall_verdict(crashes_in(shard.cells).empty(), false),
          setting_text(shard.sweep.scenario.name()),
          fmt::format("shard {}/{}; join all shards with netplay merge to get the verdict", shard.shard.index,
                      shard.shard.count),
          {},
          {cells}};
}

}  // namespace netplay
