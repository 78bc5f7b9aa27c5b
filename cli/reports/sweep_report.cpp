#include <fmt/core.h>

#include <algorithm>

#include "cli/phrases/run_facts.h"
#include "cli/phrases/units.h"
#include "cli/reports/report.h"
#include "harness/result/saved_result.h"
#include "harness/sweep/recommend.h"

namespace netplay {
namespace {

bool sweep_judges(const Json& sweep) { return !sweep["scenario"]["expect"].items().empty(); }

std::string cost_text(const Json& holder, const Json& sweep) {
  return human(holder["cost"], sweep["cost"]["unit"].text());
}

/// Choices that pass, but cannot be recommended because their cost could not be measured.
double unranked_count(const Json& sweep) {
  if (!sweep_judges(sweep)) return 0;
  return static_cast<double>(std::ranges::count_if(sweep["choices"].items(), [](const Json& choice) {
    return choice["status"].text() == "passed" && choice["cost"].is_null();
  }));
}

std::string tightest_text(const Json& choice) {
  const Json& rule = choice["tightest"];
  const std::string condition = settings_text(rule["condition"]);
  return fmt::format("{}{}: {}", printable(rule["rule"].text()), condition.empty() ? "" : " under " + condition,
                     expectation_outcome(rule));
}

std::vector<std::string> sweep_settings(const Json& sweep) {
  const Json& scenario = sweep["scenario"];
  std::vector<std::string> parts{counted(static_cast<double>(sweep["cells"].items().size()), "cell"),
                                 counted(scenario["repeat"].number(), "seed") + " each"};
  const auto is_fixed = [&](std::string_view path) { return !sweep["vary"].has(path) && !sweep["across"].has(path); };
  if (is_fixed("duration")) parts.push_back(setting_text(scenario["duration"]) + " a run");
  if (is_fixed("players")) parts.push_back(counted(scenario["players"].number(), "player"));
  for (const auto& [path, values] : sweep["across"].members()) {
    std::vector<std::string> shown;
    for (const Json& value : values.items()) shown.push_back(setting_text(value));
    parts.push_back(fmt::format("across {}={}", printable(path), join(shown, ",")));
  }
  return parts;
}

ReportBlock grid_block(const Json& sweep) {
  const ChoiceGrid grid = choice_grid(sweep);
  const bool has_conditions = !sweep["across"].members().empty();
  ReportBlock block{.heading =
                        setting_text(sweep["cost"]["metric"]) + (has_conditions ? ", in the worst condition" : "")};
  const std::vector<Json>& choices = sweep["choices"].items();
  const auto cell_of = [&](const Json& choice) {
    ReportCell cell = choice_mark(choice, sweep);
    if (choice.has("cost")) cell.text = std::string(trim(fmt::format("{:<5} {}", cell.text, cost_text(choice, sweep))));
    return cell;
  };
  if (grid.rows.size() == 1 || grid.columns.size() > 8) {
    block.head = {"Choice", "Cost", sweep_judges(sweep) ? "Tightest expectation" : ""};
    for (const Json& choice : choices) {
      block.rows.push_back({settings_text(choice["settings"]), cell_of(choice),
                            choice["tightest"].is_null() ? "" : tightest_text(choice)});
    }
  } else {
    block.head = {""};
    for (const std::string& column : grid.columns) block.head.push_back(grid.column_setting + "=" + column);
    for (std::size_t index = 0; index < choices.size(); ++index) {
      if (index % grid.columns.size() == 0) block.rows.push_back({grid.rows[index / grid.columns.size()]});
      block.rows.back().push_back(cell_of(choices[index]));
    }
  }
  if (std::any_of(choices.begin(), choices.end(), [](const Json& choice) { return choice["uncertain"] == Json(true); }))
    block.notes.push_back({"Uncertain", "? marks a verdict that other seeds could turn; raise --repeat to settle it"});
  const std::vector<Json>& cells = sweep["cells"].items();
  const auto is_skipped = [](const Json& cell) { return cell["status"].text() == "skipped"; };
  if (const auto first = std::find_if(cells.begin(), cells.end(), is_skipped); first != cells.end()) {
    const auto count = static_cast<double>(std::count_if(first, cells.end(), is_skipped));
    block.notes.push_back(
        {"Skipped", fmt::format("{}{} {}", counted(count, "impossible cell"), count > 1 ? ". The first:" : ":",
                                printable((*first)["reason"].text()))});
  }
  for (const Crash& crash : crashes_in(sweep))
    block.notes.push_back({"Crashed", crash.name + ": " + crash.reason, true});
  return block;
}

std::string why_not_the_cheapest(const Json& sweep) {
  const Json& best = sweep["recommended"];
  std::string reason;
  for (const Json& choice : sweep["choices"].items()) {
    const bool undercuts = choice["status"].text() == "passed" && choice["cost"].is_number() &&
                           best["cost"].is_number() && choice["cost"].number() < best["cost"].number();
    if (!undercuts) continue;
    if (choice["settings"]["tick_rate"] != best["settings"]["tick_rate"])
      return ": the lowest tick rate within 5% of the cheapest";
    reason = ": the first listed within 5% of the cheapest";
  }
  return reason;
}

std::string nothing_cheaper_text(const Json& sweep) {
  const bool rates_set_the_cost = sweep["cost"]["metric"].text().starts_with("host_bandwidth") &&
                                  (sweep["vary"].has("tick_rate") || sweep["vary"].has("send_rate"));
  return rates_set_the_cost ? "no cheaper choice fails; try lower rates" : "no cheaper choice fails";
}

ReportBlock advice_block(const Json& sweep) {
  ReportBlock block;
  const auto priced = [&](const Json& choice) {
    return fmt::format("{}, at {}", settings_text(choice["settings"]), cost_text(choice, sweep));
  };
  if (const Json& best = sweep["recommended"]; !best.is_null()) {
    block.notes.push_back({"Recommended", priced(best) + why_not_the_cheapest(sweep)});
    block.notes.push_back({"Closest to failing", tightest_text(best)});
    const Json& cheaper = sweep["next_cheaper"];
    block.notes.push_back({"Next cheaper", cheaper.is_null() ? nothing_cheaper_text(sweep)
                                                             : priced(cheaper) + ", fails " + tightest_text(cheaper)});
  }
  if (const Json& nearest = sweep["nearest"]; !nearest.is_null())
    block.notes.push_back({"Nearest", priced(nearest) + ", fails " + tightest_text(nearest)});
  if (const double unranked = unranked_count(sweep); unranked > 0) {
    block.notes.push_back(
        {"Not ranked", fmt::format("{} passed, but with no {} to go by; --minimize a metric that every cell has",
                                   counted(unranked, "choice"), setting_text(sweep["cost"]["metric"]))});
  }
  return block;
}

ReportBlock trade_off_block(const Json& sweep) {
  const Json& quality = sweep["quality"];
  ReportBlock block{.heading = "Best trades of bandwidth for quality",
                    .alignment = "lrrl",
                    .head = {"Choice", "host_bandwidth.mean", setting_text(quality["metric"]), ""}};
  for (const Json& choice : sweep["trade_off"].items()) {
    block.rows.push_back({settings_text(choice["settings"]), human(choice["host_kbit_per_second"], "kbit/s"),
                          human(choice["quality"], quality["unit"].text()), choice_mark(choice, sweep)});
  }
  return block;
}

ReportBlock launch_block(const Json& sweep) {
  const Json& launch = sweep["launch"];
  ReportBlock block{.heading = "Host egress at launch"};
  if (launch.is_null()) return block;
  block.notes.push_back(
      {"A match",
       fmt::format("{}: {} in the scenario's length, {} an hour", human(launch["host_kbit_per_second"], "kbit/s"),
                   human(launch["bytes_per_match"], "B"), human(launch["bytes_per_match_hour"], "B"))});
  const auto costing = [&](std::string_view key) {
    if (!launch.has(key)) return std::string();
    const double price = launch[key].number();
    return fmt::format(", costing {} at {} a GB",
                       price < 1 || price >= 100 ? human_number(price) : fmt::format("{:.2f}", price),
                       setting_text(sweep["price_per_gb"]));
  };
  block.notes.push_back(
      {"A player-hour", human(launch["bytes_per_player_hour"], "B") + costing("price_per_player_hour")});
  if (launch.has("bytes_per_month")) {
    block.notes.push_back(
        {"A month", fmt::format("{} for {} online{}", human(launch["bytes_per_month"], "B"),
                                counted(sweep["ccu"].number(), "player"), costing("price_per_month"))});
  }
  if (launch.has("timing")) block.notes.push_back({"Host", timing_text(launch["timing"])});
  return block;
}

ReportBlock cells_block(const Json& sweep) {
  ReportBlock block{
      .heading = "Every cell", .alignment = "llrl", .head = {"", "Settings", "Host", "Why"}, .is_detail = true};
  for (const Json& cell : sweep["cells"].items()) {
    std::vector<std::string> reasons;
    if (cell.has("reason")) reasons.push_back(printable(cell["reason"].text()));
    for (const Json& rule : cell["expectations"].items()) {
      if (!rule["passed"].flag() || rule["uncertain"] == Json(true))
        reasons.push_back(printable(rule["rule"].text()) + ": " + expectation_outcome(rule));
    }
    block.rows.push_back({choice_mark(cell, sweep), settings_text(cell["settings"]),
                          human(cell["host_kbit_per_second"], "kbit/s"), join(reasons, "; ")});
  }
  return block;
}

ReportBlock cpu_block(const Json& sweep) {
  ReportBlock block{.heading = "Host CPU time", .alignment = "lr", .head = {"Cell", "A tick", "Matches a core"}};
  for (const Json& cell : sweep["cells"].items()) {
    if (!cell.has("timing")) continue;
    block.rows.push_back({settings_text(cell["settings"]), human(cell["timing"]["host_cpu_ms_per_tick"], "ms"),
                          human(cell["timing"]["matches_per_core"], "")});
  }
  return block;
}

}  // namespace

ChoiceGrid choice_grid(const Json& sweep) {
  const std::vector<JsonMember>& axes = sweep["vary"].members();
  if (combination_count(sweep["vary"]) != sweep["choices"].items().size()) throw InputError("it lacks its choices");
  if (axes.empty()) return {"", {""}, {""}};
  ChoiceGrid grid{printable(axes.back().key), {}, {}};
  for (const Json& value : axes.back().value.items()) grid.columns.push_back(setting_text(value));
  for (std::size_t first = 0; first < sweep["choices"].items().size(); first += grid.columns.size()) {
    Json settings = Json::object();
    for (const JsonMember& axis : std::span(axes).first(axes.size() - 1))
      settings.append(axis.key, item_at(sweep["choices"], first)["settings"][axis.key]);
    grid.rows.push_back(settings_text(settings));
  }
  return grid;
}

ReportCell choice_mark(const Json& choice, const Json& sweep) {
  const std::string& status = choice["status"].text();
  if (status == "skipped") return {"skipped", Ink::kDim};
  if (status == "crashed") return {"CRASH", Ink::kBad};
  if (!sweep_judges(sweep)) return "";
  const bool uncertain = choice["uncertain"] == Json(true);
  if (choice == sweep["recommended"]) return {uncertain ? "BEST?" : "BEST", Ink::kGood};
  return verdict_mark(status == "passed", uncertain);
}

Report sweep_report(const Json& sweep) {
  Report report{{sweep_judges(sweep) ? "PASS" : "DONE", Ink::kGood},
                setting_text(sweep["scenario"]["name"]),
                "no expectations, so nothing is recommended; add one with --expect",
                sweep_settings(sweep),
                {grid_block(sweep), advice_block(sweep), trade_off_block(sweep), launch_block(sweep), cpu_block(sweep),
                 cells_block(sweep)}};
  if (!sweep["passed"].flag()) report.verdict = {"FAIL", Ink::kBad};
  if (sweep_judges(sweep)) report.summary = "no choice meets every expectation in every condition";
  if (unranked_count(sweep) > 0)
    report.summary = setting_text(sweep["cost"]["metric"]) + " could not be measured, so nothing is recommended";
  if (const Json& best = sweep["recommended"]; !best.is_null())
    report.summary =
        "launch with " + settings_text(best["settings"]) + (best["uncertain"].flag() ? " (uncertain)" : "");
  if (const std::size_t crashes = crashes_in(sweep).size(); crashes > 0)
    report.summary = counted(static_cast<double>(crashes), "cell") + " crashed; of the rest, " + report.summary;
  return report;
}

Report shard_report(const Json& shard) {
  ReportBlock cells{.head = {"Cell", "Status"}};
  for (const Json& cell : shard["cells"].items())
    cells.rows.push_back({settings_text(cell["settings"]), setting_text(cell["status"])});
  return {crashes_in(shard).empty() ? ReportCell("DONE", Ink::kGood) : ReportCell("FAIL", Ink::kBad),
          setting_text(shard["sweep"]["scenario"]["name"]),
          fmt::format("shard {}/{}; netplay merge judges the whole sweep", shard["shard"]["index"].whole(),
                      shard["shard"]["count"].whole()),
          {},
          {cells}};
}

}  // namespace netplay
