// Decides which cells of a sweep need more than their first seed.

#include "harness/sweep/ranking.h"
#include "harness/sweep/sweep.h"

namespace netplay {
namespace {

constexpr double kEndless = std::numeric_limits<double>::infinity();

/// What is known so far of one choice. A shard may have only some of its cells.
struct Prospect {
  std::vector<std::size_t> cut_cells{};
  std::size_t cell_count = 0;
  bool passes = true, is_out = false, is_uncertain = false;
  double cost = -kEndless;          ///< The highest that was measured.
  double settled_cost = -kEndless;  ///< The same, among the cells that have all their seeds.
  double cost_noise = 0, tick_hz = 0;
};

double least_margin(const SweepCell& cell) {
  double least = kEndless;
  for (const Expectation& rule : cell.verdicts()) least = std::min(least, relative_margin(rule));
  return least;
}

bool misses_by_far(const Expectation& rule) { return relative_margin(rule) < -constant("clear_miss") / 100; }

// Two seeds can agree by chance, so their confidence interval is believed only far from the limit.
bool is_sure_failure(const SweepCell& cell) {
  if (cell.status == CellStatus::kPassed) return false;
  if (!cell.is_cut_short) return true;
  return std::ranges::any_of(cell.verdicts(),
                             [&](const Expectation& rule) {
                               return surely_fails(rule) && (cell.seeds == 1U || misses_by_far(rule));
                             }) ||
         std::ranges::all_of(cell.verdicts(), &Expectation::passed);  // Then a finding or a crash failed it.
}

std::vector<Prospect> prospects_of(std::span<const std::size_t> numbers, std::span<const SweepCell> cells,
                                   std::size_t conditions) {
  std::vector<Prospect> prospects;
  for (std::size_t index = 0; index < cells.size(); ++index) {
    if (index == 0 || numbers[index] / conditions != numbers[index - 1] / conditions) prospects.emplace_back();
    Prospect& choice = prospects.back();
    const SweepCell& cell = cells[index];
    ++choice.cell_count;
    choice.passes &= cell.status == CellStatus::kPassed;
    choice.is_out |= is_sure_failure(cell);
    choice.is_uncertain |= !cell.is_cut_short && is_verdict_uncertain(cell.verdicts());
    if (cell.is_cut_short) choice.cut_cells.push_back(index);
    choice.cost = std::max(choice.cost, cell.cost.value_or(-kEndless));
    if (!cell.is_cut_short) choice.settled_cost = std::max(choice.settled_cost, cell.cost.value_or(-kEndless));
    choice.cost_noise = std::max(choice.cost_noise, cell.cost_noise);
    if (const Json* hz = cell.settings.find("tick_rate")) choice.tick_hz = std::max(choice.tick_hz, hz->number());
  }
  return prospects;
}

/// Of the choices that surely pass, or that pass their first seed, the one that would be recommended.
const Prospect* leader_among(const std::vector<Prospect>& prospects, std::size_t conditions, double equal_ratio) {
  const auto passes = [&](const Prospect& each) {
    return each.passes && !each.is_uncertain && each.cell_count == conditions && each.cost > -kEndless;
  };
  return with_lowest_tick_rate(prospects, among_cheapest(prospects, passes, equal_ratio));
}

bool may_cost_at_most(const Prospect& choice, const Prospect& leader, double ratio) {
  return std::max(choice.settled_cost, choice.cost - leader.cost_noise) <= leader.cost * ratio;
}

std::vector<std::size_t> unsettled_among(const std::vector<Prospect>& prospects, std::span<const SweepCell> cells,
                                         const Prospect* leader, double equal_ratio, bool is_shard) {
  // A higher tick rate wins only if it is clearly cheaper. But its cost also decides which others count as equal, and
  // so whether a lower tick rate wins. A shard must assume that another has such a choice.
  const auto has_lower_tick_rate = [&](const Prospect& other) {
    return !other.is_out && other.tick_hz < leader->tick_hz && may_cost_at_most(other, *leader, equal_ratio);
  };
  const bool has_lowest_rate = leader != nullptr && !is_shard && std::ranges::none_of(prospects, has_lower_tick_rate);
  std::vector<std::size_t> indexes;
  for (const Prospect& choice : prospects) {
    if (choice.is_out || choice.cut_cells.empty()) continue;
    const double ratio = has_lowest_rate && choice.tick_hz > leader->tick_hz ? 1 / equal_ratio : equal_ratio;
    if (leader != nullptr && &choice != leader && !may_cost_at_most(choice, *leader, ratio)) continue;
    // One condition that fails or costs too much is enough, so the worst goes first.
    if (!choice.passes)
      indexes.push_back(
          std::ranges::min(choice.cut_cells, {}, [&](std::size_t at) { return least_margin(cells[at]); }));
    else if (leader != nullptr && &choice != leader)
      indexes.push_back(std::ranges::max(choice.cut_cells, {}, [&](std::size_t at) { return cells[at].cost; }));
    else
      std::ranges::copy(choice.cut_cells, std::back_inserter(indexes));
  }
  return indexes;
}

}  // namespace

bool may_fail_on_two_seeds(const SweepCell& cell) {
  return cell.seeds == 1U && cell.is_large && std::ranges::any_of(cell.verdicts(), misses_by_far);
}

std::vector<std::size_t> cells_to_settle(const SweepDefinition& definition, std::span<const std::size_t> numbers,
                                         std::span<const SweepCell> cells) {
  const std::size_t conditions = combination_count(definition.across);
  const double equal_ratio = 1 + definition.cost.equal_within_percent.value_or(0) / 100;
  const bool is_shard = cells.size() < combination_count(definition.vary) * conditions;
  const std::vector<Prospect> prospects = prospects_of(numbers, cells, conditions);
  const Prospect* leader = leader_among(prospects, conditions, equal_ratio);
  std::vector<std::size_t> indexes = unsettled_among(prospects, cells, leader, equal_ratio, is_shard);
  if (!indexes.empty()) return indexes;

  // Then the best choice for each condition. Beside a recommendation, it is not worth large runs of all its rivals.
  const bool skips_rivals = leader != nullptr && std::ranges::any_of(cells, &SweepCell::is_large);
  std::vector<Prospect> alone = prospects_of(numbers, cells, 1);
  std::vector<std::vector<Prospect>> by_condition(conditions);
  for (std::size_t index = 0; index < alone.size(); ++index)
    by_condition[numbers[index] % conditions].push_back(std::move(alone[index]));
  for (const std::vector<Prospect>& rivals : by_condition) {
    const Prospect* best = leader_among(rivals, 1, equal_ratio);
    const std::vector<std::size_t> more =
        skips_rivals && best != nullptr ? best->cut_cells : unsettled_among(rivals, cells, best, equal_ratio, is_shard);
    indexes.insert(indexes.end(), more.begin(), more.end());
  }
  return indexes;
}

}  // namespace netplay
