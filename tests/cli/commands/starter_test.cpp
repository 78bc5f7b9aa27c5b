#include "tests/support/own_game.h"

namespace netplay {
namespace {

using GameStarter = OwnGameTest;

// tests/checks/languages.sh does the same for the languages that need a runtime.
TEST_F(GameStarter, BuildsAndPlaysAsItSays) {
  const Outcome outcome = shell("netplay init --game C 'my game' | sed -n 's/^  //p' > steps && . ./steps");
  EXPECT_EQ(outcome.code, 0) << outcome.err;
  EXPECT_THAT(outcome.out, testing::HasSubstr("game.speed"));
}

TEST_F(GameStarter, WritesNothingIfAFileIsInTheWay) {
  write("tsconfig.json", "mine");
  expect_refused("init --game typescript", {"tsconfig.json already exists"});
  EXPECT_EQ(read("tsconfig.json"), "mine");
  EXPECT_FALSE(is_file("package.json") || is_folder("netplay"));
  expect_refused("init --game csharp tsconfig.json", {"tsconfig.json already exists"});
  expect_refused("init --game rust", {"c, csharp or typescript"});
}

TEST_F(GameStarter, ItsSourceIsNoGameUntilItIsBuilt) {
  expect_exit(0, "init --game csharp");
  expect_exit(0, "init --game typescript");
  expect_exit(2, "--game Hovercraft.cs", {"build it, and name the .dll"});
  expect_exit(2, "--game hovercraft.ts", {"build it, and name the .js"});
}

}  // namespace
}  // namespace netplay
