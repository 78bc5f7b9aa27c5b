#pragma once

// How a sweep picks one of its choices, both at its end and while it decides which need more seeds. A choice has a
// `cost` and a `tick_hz`.

#include <algorithm>
#include <utility>
#include <vector>

namespace netplay {

/// Returns the eligible choice with the smallest key, or null. In a tie, the first one wins.
template <typename Choice>
const Choice* min_choice(const std::vector<Choice>& choices, const auto& eligible, const auto& key) {
  const Choice* least = nullptr;
  for (const Choice& choice : choices)
    if (eligible(choice) && (least == nullptr || key(choice) < key(*least))) least = &choice;
  return least;
}

/// Returns a test of whether a choice is eligible, and costs at most `equal_ratio` times the least of those that are.
template <typename Choice>
auto among_cheapest(const std::vector<Choice>& choices, const auto& eligible, double equal_ratio) {
  const Choice* cheapest = min_choice(choices, eligible, [](const Choice& each) { return each.cost; });
  const double limit = cheapest == nullptr ? 0 : std::max(cheapest->cost, cheapest->cost * equal_ratio);
  return [eligible, limit](const Choice& choice) { return eligible(choice) && choice.cost <= limit; };
}

/// Among choices of nearly equal cost, the lowest tick rate wins, because it saves CPU time.
template <typename Choice>
const Choice* with_lowest_tick_rate(const std::vector<Choice>& choices, const auto& eligible) {
  return min_choice(choices, eligible, [](const Choice& each) { return std::pair(each.tick_hz, each.cost); });
}

}  // namespace netplay
