#include "netem/base/sorted.h"

#include <gmock/gmock.h>

#include "netem/base/random.h"

namespace netplay {
namespace {

using Item = std::pair<std::uint64_t, int>;  // A key, and a number that tells equal keys apart.

std::vector<Item> random_items(Random& random, int first_number) {
  std::vector<Item> items(random.below(30));
  for (Item& item : items) item = {random.below(8), first_number++};
  return items;
}

TEST(Sorted, SortsAndMergesAsTheStandardLibraryDoes) {
  Random random(1);
  for (int round = 0; round < 500; ++round) {
    std::vector<Item> items = random_items(random, 0);
    std::vector<Item> wanted = items;
    sort_stably(items, {}, &Item::first);
    std::ranges::stable_sort(wanted, {}, &Item::first);
    ASSERT_EQ(items, wanted);

    std::vector<Item> added = random_items(random, 100);
    std::ranges::sort(added);
    wanted.insert(wanted.end(), added.begin(), added.end());
    std::ranges::sort(wanted);
    merge_into(items, added, &Item::first);
    ASSERT_EQ(items, wanted);
  }
}

}  // namespace
}  // namespace netplay
