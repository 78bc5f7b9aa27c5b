#pragma once

#include <algorithm>
#include <functional>
#include <vector>

namespace netplay {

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
