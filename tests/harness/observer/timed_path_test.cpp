#include "harness/observer/timed_path.h"

#include <gtest/gtest.h>

namespace netplay {
namespace {

// The nth point is at n metres, so a time halfway between two points is at a half.
TEST(TimedPath, FindsThePointsAboutATimeHoweverTheyAreSpaced) {
  const auto steady = [](Nanos nth) { return 10 * nth; };
  const auto slowing = [](Nanos nth) { return 2 * nth * nth; };
  const auto with_a_hitch = [](Nanos nth) { return 10 * nth + (nth > 3 ? 5000 : 0); };
  for (const auto time_of : {+steady, +slowing, +with_a_hitch}) {
    TimedPath path(kSecond);
    for (Nanos nth = 0; nth <= 100; ++nth) path.record(time_of(nth), {static_cast<double>(nth), 0, 0});
    for (Nanos nth = 0; nth < 100; ++nth) {
      const auto x_at = [&](Nanos time_ns) { return path.at(time_ns).value_or(TimedPath::Point()).position.x; };
      EXPECT_EQ(x_at(time_of(nth)), static_cast<double>(nth));
      EXPECT_EQ(x_at((time_of(nth) + time_of(nth + 1)) / 2), static_cast<double>(nth) + 0.5);
    }
    EXPECT_FALSE(path.at(-1));
    EXPECT_FALSE(path.at(time_of(100)));
  }
}

}  // namespace
}  // namespace netplay
