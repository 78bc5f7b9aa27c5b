#include "harness/sweep/sweep.h"

#include <functional>
#include <tuple>

#include "harness/sweep/ranking.h"
#include "netem/base/sorted.h"

namespace netplay {
namespace {

constexpr double kHoursInMonth = 730;
constexpr double kBytesInKilobit = 125;
constexpr double kUnmeasuredCost = std::numeric_limits<double>::infinity();

/// A choice with the values that rank it. A cost or a quality that was not measured is infinite.
struct RankedChoice {
  std::span<const SweepCell> cells;
  SweepChoice shown{};
  double tick_hz = 0, send_hz = 0, cost = -kUnmeasuredCost, quality = 0;
  double trade_cost = 0;            ///< The cost that is weighed against `quality`.
  double margin = kUnmeasuredCost;  ///< The smallest `relative_margin` of any rule.

  bool passed() const { return shown.status == CellStatus::kPassed; }
  bool failed() const { return shown.status == CellStatus::kFailed; }
};

/// Chooses the default quality metric. More bandwidth buys fresher data, so that is update_age where it is measured.
/// remote_error would mislead, because it is 0 whenever every tick is sent, even at a very low tick rate.
Measure default_quality(const std::vector<SweepCell>& cells) {
  const auto all_have = [&](const auto& is_there) {
    return std::ranges::all_of(cells,
                               [&](const SweepCell& cell) { return !was_played(cell.status) || is_there(cell); });
  };
  if (all_have([](const SweepCell& cell) { return cell["update_age"].p99.has_value(); }))
    return {"update_age", Statistic::kP99, "ms"};
  // A real game's probes give neither update_age nor frames_unbuffered.
  if (all_have([](const SweepCell& cell) { return cell["view_lag"].p99 && !cell["frames_unbuffered"].value; }))
    return {"view_lag", Statistic::kP99, "ms"};
  // Without `draw` probes, that leaves the delay of commands.
  const auto lacks_frames = [](const SweepCell& cell) {
    return !cell["frames_unbuffered"].value && !cell["input_to_screen"].mean;
  };
  if (all_have(
          [&](const SweepCell& cell) { return cell["input_delay"].p99 && !cell["rtt"].mean && lacks_frames(cell); }))
    return {"input_delay", Statistic::kP99, "ms"};
  // If nothing remote moves, use stutter. If others are predicted, use their corrections, or in lockstep the stalls.
  for (const Metric metric :
       std::to_array<Metric>({"frames_unbuffered", "remote_correction_distance", "ticks_stalled"})) {
    const MetricInfo& info = metric.info();
    const auto lacks_jumps = [&](const SweepCell& cell) {
      return info.needs == kPredictsOthers && cell[metric].value == 0;
    };
    if (all_have([&](const SweepCell& cell) { return cell.has(metric); }) && !all_have(lacks_jumps))
      return {std::string(info.name), Statistic::kValue, std::string(info.unit)};
  }
  return {"input_to_screen", Statistic::kMean, "ms"};
}

void add_cell(RankedChoice& choice, const SweepCell& cell, const SweptLists& across, const Measure& usual,
              bool has_sure_failure) {
  if (const Json* hz = cell.settings.find("tick_rate")) choice.tick_hz = std::max(choice.tick_hz, hz->number());
  if (const Json* hz = cell.settings.find("send_rate")) choice.send_hz = std::max(choice.send_hz, hz->number());
  choice.cost = std::max(choice.cost, cell.cost.value_or(kUnmeasuredCost));
  choice.shown.host_kbit_per_second = std::max(choice.shown.host_kbit_per_second, cell.host_kbit_per_second);
  choice.quality =
      std::max(choice.quality, (cell.has_quality ? cell.quality : cell.value_of(usual)).value_or(kUnmeasuredCost));
  for (const Expectation& rule : cell.verdicts()) {
    // An uncertain miss may be far larger than the one that surely fails the choice.
    if (relative_margin(rule) >= choice.margin || (rule.uncertain && has_sure_failure)) continue;
    choice.margin = relative_margin(rule);
    SweptSettings& condition = choice.shown.tightest.emplace(rule).condition.emplace();
    for (const auto& [path, values] : across) condition.add(path, cell.settings.at(path));
  }
}

RankedChoice rank_choice(std::span<const SweepCell> cells, const SweptLists& across, const Measure& usual) {
  RankedChoice choice{cells};
  SweepChoice& shown = choice.shown;
  for (const auto& setting : cells[0].settings) {
    const auto shares_it = [&](const SweepCell& cell) { return has_item(cell.settings, setting); };
    if (across.find(setting.first) == nullptr && std::ranges::all_of(cells, shares_it))
      shown.settings.push_back(setting);
  }
  shown.status = std::ranges::max_element(cells, {}, &SweepCell::status)->status;
  if (!was_played(shown.status)) return choice;
  std::vector<Expectation> rules;
  for (const SweepCell& cell : cells) std::ranges::copy(cell.verdicts(), std::back_inserter(rules));
  const bool has_sure_failure = std::ranges::any_of(rules, surely_fails);
  for (const SweepCell& cell : cells) add_cell(choice, cell, across, usual, has_sure_failure);
  shown.is_cut_short = std::ranges::any_of(cells, &SweepCell::is_cut_short);
  shown.uncertain = is_verdict_uncertain(rules);
  shown.cost = if_finite(choice.cost);
  shown.quality = if_finite(choice.quality);
  return choice;
}

/// Values within 5% count as equal. Otherwise, noise would list nearly identical choices among the best trade-offs.
constexpr double kEqualRatio = 1.05;

bool is_cheaper(const RankedChoice* a, const RankedChoice* b) {
  return std::tie(a->trade_cost, a->quality) < std::tie(b->trade_cost, b->quality);
}

/// Returns the choices that no other beats on both cost and quality. Among nearly equal choices it keeps the
/// recommended one, or else the one with the lowest tick rate.
std::vector<RankedChoice*> pareto_front(std::vector<RankedChoice*> choices, const RankedChoice* recommended) {
  sort_stably(choices, is_cheaper);
  const auto rank = [&](const RankedChoice* choice) { return std::pair(choice != recommended, choice->tick_hz); };
  std::vector<RankedChoice*> best;
  double step = -1;
  for (RankedChoice* choice : choices) {
    const double best_quality = best.empty() ? kUnmeasuredCost : best.back()->quality;
    const bool is_better = choice->quality * kEqualRatio < best_quality;
    if (choice->trade_cost <= step * kEqualRatio) {
      const bool wins_tie = choice->quality <= best_quality * kEqualRatio && rank(choice) < rank(best.back());
      if (is_better || wins_tie) best.back() = choice;
    } else if (is_better) {
      best.push_back(choice);
      step = choice->trade_cost;
    }
  }
  return best;
}

/// Sets `best_trade`, and returns those choices and the recommended one, cheapest first. A failing choice never
/// displaces one that passes.
std::vector<SweepChoice> mark_best_trades(std::vector<RankedChoice>& choices, const RankedChoice* recommended) {
  std::vector<RankedChoice*> played;
  std::vector<RankedChoice*> passing;
  for (RankedChoice& choice : choices) {
    if (was_played(choice.shown.status)) played.push_back(&choice);
    if (choice.passed()) passing.push_back(&choice);
  }
  passing = pareto_front(passing, recommended);
  std::vector<RankedChoice*> best = passing;
  for (RankedChoice* choice : pareto_front(played, recommended)) {
    const auto is_as_good = [&](const RankedChoice* other) {
      return other->trade_cost <= choice->trade_cost * kEqualRatio && other->quality <= choice->quality * kEqualRatio;
    };
    if (choice->failed() && std::ranges::none_of(passing, is_as_good)) best.push_back(choice);
  }
  for (RankedChoice* choice : best) choice->shown.best_trade = true;
  std::ranges::copy_if(played, std::back_inserter(best),
                       [&](const RankedChoice* choice) { return choice == recommended && !choice->shown.best_trade; });
  sort_stably(best, is_cheaper);
  std::vector<SweepChoice> trades(best.size());
  std::ranges::transform(best, trades.begin(), &RankedChoice::shown);
  return trades;
}

const RankedChoice* cheapest_passing(const std::vector<RankedChoice>& choices, double equal_within) {
  const auto passes = [](const auto& choice) {
    return choice.passed() && choice.shown.tightest && choice.cost < kUnmeasuredCost;
  };
  if (equal_within == 0)
    return min_choice(choices, passes,
                      [](const auto& choice) { return std::pair(choice.cost, choice.shown.host_kbit_per_second); });
  const auto costs_alike = among_cheapest(choices, passes, 1 + equal_within);
  const RankedChoice* slowest = with_lowest_tick_rate(choices, costs_alike);
  if (slowest == nullptr) return nullptr;
  // At the same rates, such a small difference in cost is noise, so the choice that the user listed first wins.
  return &*std::ranges::find_if(choices, [&](const auto& choice) {
    return costs_alike(choice) && choice.tick_hz == slowest->tick_hz && choice.send_hz == slowest->send_hz;
  });
}

/// Among choices of nearly equal cost, the highest tick rate counts as the most expensive, because it costs CPU time.
const RankedChoice* most_expensive_passing(const std::vector<RankedChoice>& choices, double equal_within) {
  double greatest = -kUnmeasuredCost;
  const auto passes = [](const auto& choice) { return choice.passed() && choice.cost < kUnmeasuredCost; };
  for (const RankedChoice& choice : choices) greatest = passes(choice) ? std::max(greatest, choice.cost) : greatest;
  const auto is_near_top = [&](const auto& each) { return passes(each) && each.cost * (1 + equal_within) >= greatest; };
  return min_choice(choices, is_near_top, [](const auto& each) { return std::pair(-each.tick_hz, -each.cost); });
}

// Each figure is taken in the condition that is worst for it.
LaunchCosts launch_costs(const RankedChoice& choice, const SweepDefinition& sweep) {
  LaunchCosts launch;
  double match_bytes = 0;
  double player_kbit_per_s = 0;
  launch.phases = std::ranges::max_element(choice.cells, {}, &SweepCell::host_kbit_per_second)->phases;
  for (const SweepCell& cell : choice.cells) {
    match_bytes = std::max(match_bytes, cell.host_kbit_per_second * kBytesInKilobit * cell.seconds);
    // A listen server's own player is online too, and is sent nothing.
    const Number measured = cell.host_plays ? Number() : cell["down_bandwidth"].mean;
    player_kbit_per_s = std::max(player_kbit_per_s, measured.value_or(cell.host_kbit_per_second / cell.players));
    launch.peak_host_kbit_per_second = std::max(launch.peak_host_kbit_per_second, cell["host_bandwidth"].max);
    launch.joining_host_kbit_per_second = std::max(launch.joining_host_kbit_per_second, cell["host_bandwidth"].warmup);
    launch.peak_player_kbit_per_second = std::max(launch.peak_player_kbit_per_second, cell["down_bandwidth"].max);
    const Number matches = cell.timing ? cell.timing->matches_per_core : std::nullopt;
    if (matches && (!launch.timing || matches < launch.timing->matches_per_core)) launch.timing = cell.timing;
  }
  const double player_hour_bytes = player_kbit_per_s * kBytesInKilobit * 3600;
  const double month_bytes = player_hour_bytes * sweep.ccu.value_or(0) * kHoursInMonth;
  launch.host_kbit_per_second = choice.shown.host_kbit_per_second;
  launch.bytes_per_match = rounded(match_bytes);
  launch.bytes_per_match_hour = rounded(choice.shown.host_kbit_per_second * kBytesInKilobit * 3600);
  launch.bytes_per_player_hour = rounded(player_hour_bytes);
  if (sweep.price_per_gb) launch.price_per_player_hour = rounded(player_hour_bytes / 1e9 * *sweep.price_per_gb);
  if (sweep.ccu) launch.bytes_per_month = rounded(month_bytes);
  if (sweep.ccu && sweep.price_per_gb) launch.price_per_month = rounded(month_bytes / 1e9 * *sweep.price_per_gb);
  return launch;
}

std::vector<RankedChoice> rank_choices(const SweepDefinition& sweep, std::span<const SweepCell> cells,
                                       const Measure& usual) {
  const std::size_t conditions = combination_count(sweep.across);
  ensure(cells.size() == conditions * combination_count(sweep.vary), "a sweep has every cell");
  std::vector<RankedChoice> choices;
  for (std::size_t first = 0; first < cells.size(); first += conditions)
    choices.push_back(rank_choice(cells.subspan(first, conditions), sweep.across, usual));
  return choices;
}

double equal_within_of(const SweepDefinition& sweep) { return sweep.cost.equal_within_percent.value_or(0) / 100; }

std::vector<BestForCondition> best_by_condition(const SweepDefinition& sweep, const std::vector<RankedChoice>& choices,
                                                const Measure& usual) {
  std::vector<BestForCondition> best;
  if (choices.size() < 2 || choices[0].cells.size() < 2 || !sweep.has_rules() || sweep.varies_only_conditions())
    return best;
  for (std::size_t index = 0; index < choices[0].cells.size(); ++index) {
    std::vector<RankedChoice> alone;
    alone.reserve(choices.size());
    for (const RankedChoice& choice : choices)
      alone.push_back(rank_choice(choice.cells.subspan(index, 1), sweep.across, usual));
    BestForCondition& own = best.emplace_back();
    for (const auto& [path, values] : sweep.across) own.condition.add(path, choices[0].cells[index].settings.at(path));
    const RankedChoice* cheapest = cheapest_passing(alone, equal_within_of(sweep));
    if (cheapest == nullptr) continue;
    own.best = cheapest->shown;
    own.best->uncertain |= std::ranges::any_of(alone, [&](const RankedChoice& rival) {
      return rival.shown.is_cut_short && rival.shown.uncertain && !rival.passed() &&
             rival.cost <= cheapest->cost * (1 + equal_within_of(sweep));
    });
  }
  return best;
}

bool may_pass_with_longer_delay(const SweepCell& cell) {
  return !cell.longer_delays.empty() && fails_only_for_its_buffer(cell);
}

/// Of the choices that would be cheaper than the recommended one, the nearest that a longer delay may let pass.
const RankedChoice* held_back_by_delay(const SweepDefinition& sweep, const std::vector<RankedChoice>& choices) {
  const RankedChoice* best = cheapest_passing(choices, equal_within_of(sweep));
  const auto is_held_back = [&](const RankedChoice& choice) {
    return choice.failed() && (best == nullptr || choice.cost * (1 + equal_within_of(sweep)) < best->cost) &&
           std::ranges::all_of(choice.cells, may_pass_with_longer_delay);
  };
  return min_choice(choices, is_held_back,
                    [](const auto& choice) { return std::pair(-choice.send_hz, choice.tick_hz); });
}

ShortDelay short_delay_of(const RankedChoice& choice, const SweptLists& across, const Measure& usual) {
  ShortDelay outcome{choice.shown, {}};
  for (std::size_t index = 0; outcome.tried.empty() || outcome.tried.back().status != CellStatus::kPassed; ++index) {
    std::vector<SweepCell> cells;
    for (const SweepCell& cell : choice.cells)
      if (index < cell.with_longer_delays.size()) cells.push_back(cell.with_longer_delays[index]);
    if (cells.size() < choice.cells.size()) break;
    outcome.tried.push_back(rank_choice(cells, across, usual).shown);
  }
  return outcome;
}

}  // namespace

bool fails_only_for_its_buffer(const SweepCell& cell) {
  const auto is_about_buffer = [](const Expectation& rule) {
    return std::ranges::any_of(split(rule.metric, '.'), [](std::string_view key) {
      return is_listed(
          key, "frames_unbuffered frames_frozen remote_error remote_rotation_error rewind_error hits_confirmed");
    });
  };
  return was_played(cell.status) && std::ranges::all_of(cell.verdicts(), [&](const Expectation& rule) {
           return rule.passed || is_about_buffer(rule);
         });
}

std::vector<std::size_t> cells_to_retry(const SweepDefinition& definition, std::span<const SweepCell> cells,
                                        bool is_shard) {
  std::span<const SweepCell> candidates = definition.has_rules() ? cells : cells.first(0);
  if (!is_shard) {
    const std::vector<RankedChoice> choices = rank_choices(definition, cells, {"update_age", Statistic::kP99});
    const RankedChoice* choice = held_back_by_delay(definition, choices);
    candidates = choice != nullptr ? choice->cells : cells.first(0);
  }
  std::vector<std::size_t> indexes;
  for (const SweepCell& cell : candidates)
    if (may_pass_with_longer_delay(cell)) indexes.push_back(static_cast<std::size_t>(&cell - cells.data()));
  return indexes;
}

SweepChoice condition_alone(const SweepResult& sweep, std::size_t cell) {
  SweepChoice alone = rank_choice(std::span(sweep.cells).subspan(cell, 1), {}, default_quality(sweep.cells)).shown;
  std::erase_if(alone.settings, [&](const auto& setting) { return sweep.across.find(setting.first) == nullptr; });
  return alone;
}

SweepResult judge_sweep(const SweepDefinition& definition, std::vector<SweepCell> cells) {
  SweepResult sweep;
  static_cast<SweepDefinition&>(sweep) = definition;
  const Measure usual = default_quality(cells);
  sweep.is_quality_given = definition.quality.has_value();
  if (!sweep.quality) sweep.quality = {usual.name(), usual.unit};
  std::vector<RankedChoice> choices = rank_choices(sweep, cells, usual);
  for (RankedChoice& choice : choices) choice.trade_cost = choice.shown.trade_off_cost_in(sweep);

  const double equal_within = equal_within_of(sweep);
  const RankedChoice* best = cheapest_passing(choices, equal_within);
  sweep.trade_off = mark_best_trades(choices, best);
  if (best != nullptr) {
    sweep.recommended = best->shown;
    if (const RankedChoice* top = most_expensive_passing(choices, equal_within); top != nullptr && top != best)
      sweep.most_expensive = top->shown;
    if (!sweep.has_peers) sweep.launch = launch_costs(*best, sweep);
    const auto fails_for_less = [&](const auto& choice) { return choice.failed() && choice.cost < best->cost; };
    if (const RankedChoice* cheaper = min_choice(choices, fails_for_less, [](const auto& each) { return -each.cost; }))
      sweep.next_cheaper = cheaper->shown;
  }
  const auto by_smallest_miss = [](const auto& choice) { return std::pair(-choice.margin, choice.cost); };
  const RankedChoice* nearest = min_choice(choices, std::mem_fn(&RankedChoice::failed), by_smallest_miss);
  if (nearest != nullptr && std::ranges::none_of(choices, &RankedChoice::passed)) sweep.nearest = nearest->shown;
  sweep.passed = std::ranges::count(cells, CellStatus::kCrashed, &SweepCell::status) == 0 &&
                 std::ranges::none_of(cells, &SweepCell::has_desync) && (best != nullptr || !sweep.has_rules());
  for (const RankedChoice& choice : choices) sweep.choices.push_back(choice.shown);
  sweep.by_condition = best_by_condition(sweep, choices, usual);
  if (const RankedChoice* held_back = held_back_by_delay(sweep, choices))
    sweep.short_delay = short_delay_of(*held_back, sweep.across, usual);
  for (SweepCell& cell : cells) {
    cell.longer_delays.clear();
    cell.with_longer_delays.clear();
  }
  sweep.cells = std::move(cells);
  return sweep;
}

}  // namespace netplay
