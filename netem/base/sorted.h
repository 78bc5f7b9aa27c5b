#pragma once

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

namespace netplay {

/// The numbers below `count`, sorted stably.
std::vector<std::size_t> stable_order(std::size_t count,
                                      const std::function<bool(std::size_t, std::size_t)>& is_before);

/// Does what std::ranges::stable_sort does. That one is much code, which the build would compile again for each use.
template <typename Items, typename Less = std::less<>, typename Key = std::identity>
void sort_stably(Items& items, Less is_before = {}, Key key = {}) {
  auto* const first = items.data();
  const auto is_index_before = [&](std::size_t a, std::size_t b) {
    return is_before(std::invoke(key, first[a]), std::invoke(key, first[b]));
  };
  // Each cycle of the permutation is followed once, and then marked as done.
  std::vector<std::size_t> order = stable_order(items.size(), std::cref(is_index_before));
  for (std::size_t start = 0; start < order.size(); ++start) {
    std::size_t place = start;
    while (order[place] != start && order[place] != place) {
      std::swap(first[place], first[order[place]]);
      place = std::exchange(order[place], place);
    }
    order[place] = place;
  }
}

/// Adds `added` to `items`. Both are sorted by `key`, and an added item goes after those that have the same key.
/// Unlike std::inplace_merge, it needs no temporary buffer, and it moves the items between two added ones as one block.
template <typename Item>
void merge_into(std::vector<Item>& items, const std::vector<Item>& added, const auto& key) {
  items.insert(items.end(), added.begin(), added.end());
  Item* place = items.data() + items.size();
  Item* unmoved_end = place - added.size();
  for (auto item = added.rbegin(); item != added.rend(); ++item) {
    Item* const after = std::ranges::upper_bound(items.data(), unmoved_end, std::invoke(key, *item), {}, key);
    place = std::move_backward(after, unmoved_end, place);
    *--place = *item;
    unmoved_end = after;
  }
}

}  // namespace netplay
