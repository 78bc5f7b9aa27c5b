#include "cli/reports/sweep_advice.h"

namespace netplay {
namespace {

/// Choices that pass, but cannot be recommended because their cost could not be measured.
double unranked_count(const SweepResult& sweep) {
  if (!sweep.has_rules()) return 0;
  return static_cast<double>(std::ranges::count_if(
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

}  // namespace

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
  return "no choice meets every expectation in every condition";
}

std::string choice_text(const SweepChoice& choice) {
  return choice.settings.empty() ? "the settings as given" : settings_text(choice.settings);
}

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

ReportBlock trade_off_block(const SweepResult& sweep) {
  const SweepDefinition::Ranking& quality = *sweep.quality;
  const SweepDefinition::Ranking traded = sweep.traded();
  ReportBlock block{
      .heading = fmt::format("Best trade-offs between {} and quality", sweep.has_peers ? "cost" : "bandwidth"),
      .alignment = "lrrl",
      .column_titles = {"Choice", setting_text(traded.metric), setting_text(quality.metric), ""}};
  if (sweep.varies_only_conditions()) return block;
  for (const SweepChoice& choice : sweep.trade_off) {
    block.rows.push_back({choice_text(choice), human(choice.traded_in(sweep), traded.unit),
                          human(choice.quality, quality.unit), choice_mark(choice, sweep)});
  }
  return block;
}

ReportBlock launch_block(const SweepResult& sweep) {
  ReportBlock block{.heading = "Host egress at launch"};
  if (!sweep.launch || sweep.varies_only_conditions()) return block;
  const LaunchCosts& launch = *sweep.launch;
  block.notes.push_back(
      {"Per match", fmt::format("{}, which is {} over the scenario's duration, or {} per hour",
                                human(launch.host_kbit_per_second, "kbit/s"), human(launch.bytes_per_match, "B"),
                                human(launch.bytes_per_match_hour, "B"))});
  const auto costing = [&](Number cost) {
    if (!cost) return std::string();
    const double price = *cost;
    return fmt::format(", costing {} at {} per GB",
                       price < 1 || price >= 100 ? human_number(price) : fmt::format("{:.2f}", price),
                       setting_text(sweep.price_per_gb));
  };
  block.notes.push_back(
      {"Per player-hour", human(launch.bytes_per_player_hour, "B") + costing(launch.price_per_player_hour)});
  if (launch.bytes_per_month) {
    block.notes.push_back(
        {"Per month", fmt::format("{} for {} online{}", human(launch.bytes_per_month, "B"),
                                  counted(sweep.ccu.value_or(0), "player"), costing(launch.price_per_month))});
  }
  if (launch.timing) block.notes.push_back({"Host", timing_text(*launch.timing)});
  return block;
}

ReportBlock versus_most_expensive_block(const SweepResult& sweep) {
  if (!sweep.recommended || !sweep.dearest || sweep.varies_only_conditions()) return {};
  const SweepChoice& best = *sweep.recommended;
  const SweepChoice& top = *sweep.dearest;
  ReportBlock block{
      .heading = "Compared with the most expensive choice that passes",
      .alignment = "lr",
      .column_titles = {"Metric", "Recommended", "Most expensive"},
      .rows = {{setting_text(sweep.cost.metric), human(best.cost, sweep.cost.unit), human(top.cost, sweep.cost.unit)}},
      .notes = {{"Most expensive", settings_text(top.settings)}}};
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

}  // namespace netplay
