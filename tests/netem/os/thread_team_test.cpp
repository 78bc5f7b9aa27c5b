#include "netem/os/thread_team.h"

#include "tests/support/program.h"

namespace netplay {
namespace {

TEST(ThreadTeam, WorksOnEachItemOnceInEveryRound) {
  for (const unsigned threads : {1U, 3U, 40U}) {
    ThreadTeam team(threads, 10);
    std::vector<int> visits(10);
    for (int round = 0; round < 200; ++round) team.for_each_item([&](std::uint32_t item) { ++visits[item]; });
    EXPECT_THAT(visits, testing::Each(200)) << threads;
  }
}

TEST(ThreadTeam, WorksOnEachOfManySlicesOnceAndSaysOnWhichThread) {
  ThreadTeam team(3, 1000);
  ASSERT_GT(team.slice_count(), team.thread_count());
  std::vector<int> visits(1000);
  std::vector<std::thread::id> threads(team.thread_count());
  for (int round = 0; round < 200; ++round) {
    team.for_each_slice([&](Slice slice) {
      for (std::uint32_t item = slice.first; item < slice.end; ++item) ++visits[item];
      const std::thread::id before = std::exchange(threads.at(slice.thread), std::this_thread::get_id());
      EXPECT_THAT(before, testing::AnyOf(std::thread::id(), std::this_thread::get_id()));
    });
  }
  EXPECT_THAT(visits, testing::Each(200));
}

TEST(ThreadTeam, SlicesGiveTheirValuesInTheOrderOfTheItems) {
  ThreadTeam team(3, 7);
  PerSlice<std::vector<std::uint32_t>> lists(team);
  team.for_each_item([&](std::uint32_t item) { lists.of(item).push_back(item); });
  std::vector<std::vector<std::uint32_t>> all;
  lists.for_each([&](const std::vector<std::uint32_t>& list) { all.push_back(list); });
  EXPECT_EQ(all, (std::vector<std::vector<std::uint32_t>>{{0, 1, 2}, {3, 4, 5}, {6}}));
}

TEST(ThreadTeam, ThrowsTheFailureOfTheFirstItemAndThenWorksAgain) {
  ThreadTeam team(4, 8);
  const auto fail_from_three = [](std::uint32_t item) {
    if (item >= 3) throw std::runtime_error(std::to_string(item));
  };
  EXPECT_THAT([&] { team.for_each_item(fail_from_three); }, testing::ThrowsMessage<std::runtime_error>("3"));
  std::atomic<std::uint32_t> sum{0};
  team.for_each_item([&](std::uint32_t item) { sum += item; });
  EXPECT_EQ(sum, 28U);
}

}  // namespace
}  // namespace netplay
