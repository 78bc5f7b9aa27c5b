#include <thread>

#include "netem/os/thread_pool.h"
#include "tests/support/program.h"

namespace netplay {
namespace {

TEST(ThreadPool, CollectInOrderWithFewWaiting) {
  std::vector<std::size_t> collected;
  std::atomic<std::size_t> done{0};
  ThreadPool(4).run_in_order(200, [&](std::size_t index) -> ThreadPool::Collect {
    EXPECT_LT(index, done + 8);
    if (index % 50 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(5));
    return [&, index] {
      collected.push_back(index);
      ++done;
    };
  });
  EXPECT_EQ(collected.size(), 200U);
  EXPECT_TRUE(std::is_sorted(collected.begin(), collected.end()));
}

TEST(ThreadPool, TheLowestFailureIsThrownEvenIfItComesLast) {
  const auto task = [](std::size_t index) {
    if (index == 1) std::this_thread::sleep_for(std::chrono::milliseconds(20));
    if (index >= 1) throw OutsideError(std::to_string(index));
  };
  EXPECT_THAT([&] { ThreadPool(4).run(50, task); }, testing::ThrowsMessage<OutsideError>(testing::StrEq("1")));
}

}  // namespace

}  // namespace netplay
