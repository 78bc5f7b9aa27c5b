#include "tests/support/own_game.h"

namespace netplay {
namespace {

using GameLoading = OwnGameTest;

TEST_F(GameLoading, SaysWhatIsWrongWithALibrary) {
  write("text.so", std::string(200, 'x'));
  write("short.so", read("libfaulty.so").substr(0, 5000));
  write("folder.so/file", "");
  expect_exit(2, "--game ./missing.so", {"missing.so", "no such file"});
  expect_exit(2, "--game ./text.so", {"text.so", "not a shared library"});
  expect_exit(2, "--game ./short.so", {"short.so", "cut short"});
  expect_exit(2, "--game ./folder.so", {"is a folder"});
  expect_exit(2, "--game ./libno_entry.so", {"lacks the entry point netplay_game_entry"});
  expect_exit(2, "--game ./libnewer.so", {"version 99", "newer"});
  expect_exit(2, "--game faulty", {"not a game", "./libmygame.so"});
}

TEST_F(GameLoading, ABareFileNameIsInTheWorkingFolder) { expect_exit(0, "--game libfaulty.so --duration 1s"); }

TEST_F(GameLoading, AFileCannotLoadCodeUnasked) {
  write("game.json", R"({"game": "./libfaulty.so", "duration": "1s"})");
  write("child.json", R"({"extends": "game.json"})");
  write("--game", read("game.json"));
  expect_exit(0, "game.json --allow-game libfaulty.so --out result.json --out run.replay");
  for (const std::string arguments : {"game.json", "child.json", "result.json", "check game.json", "-- --game",
                                      "game.json --allow-game libgallery.so", "game.json --set game.at_tick=1",
                                      "check --replay run.replay", "size game.json"}) {
    const Outcome outcome = shell("FAULTY_ANNOUNCES=1 netplay " + arguments);
    EXPECT_EQ(outcome.code, 2) << arguments;
    EXPECT_THAT(outcome.err, testing::HasSubstr("--allow-game")) << arguments;
    EXPECT_THAT(outcome.out + outcome.err, testing::Not(testing::HasSubstr("faulty is loaded"))) << arguments;
  }
  EXPECT_THAT(shell("FAULTY_ANNOUNCES=1 netplay game.json --game ./libfaulty.so").err,
              testing::HasSubstr("faulty is loaded"));
}

TEST_F(GameLoading, APathInAScenarioIsRelativeToItsFile) {
  write("team/base.json", R"({"game": {"name": "lib/game.so"}, "duration": "1s"})");
  write("team/lib/game.so", read("libhovercraft.so"));
  write("mine.json", R"({"extends": "team/base.json"})");
  const Json result = result_of("mine.json --allow-game team/lib/game.so --out team/result.json");
  EXPECT_EQ(result["scenario"]["game"]["name"].text(), "./game.so");
  EXPECT_EQ(result_of("team/result.json --allow-game team/lib/game.so"), result);
}

TEST_F(GameLoading, WhatIsSavedDoesNotSayWhereALibraryIs) {
  for (const char* folder : {"private/a", "private/b"}) write(folder + std::string("/game.so"), read("libfaulty.so"));
  write("work/good.json", R"({"duration": "1s"})");
  write("work/bad.json", R"({"duration": "1s", "game": {"fault": "crash"}})");
  const std::string library = absolute_path("private/a/game.so", "");
  const auto in_work = [](const std::string& arguments) { return shell("cd work && netplay " + arguments); };
  EXPECT_EQ(in_work("good.json --out o-run.json --out o.replay --out o-run.html --game " + library).code, 0);
  const Outcome suite =
      in_work("good.json bad.json --out o.json --out o.md --out o.xml --out o.html --game " + library);
  EXPECT_THAT(suite.err, testing::HasSubstr("--game " + library));
  EXPECT_EQ(in_work("sweep bad.json --shard 1/1 --out o-shard.json --vary game.name=" + library + "," +
                    absolute_path("private/b/game.so", ""))
                .code,
            3);
  EXPECT_EQ(shell("ls work/o* | wc -l; grep -l private work/o*").out, "8\n");
  EXPECT_EQ(in_work("o-run.json --allow-game " + library).code, 0);
  EXPECT_EQ(in_work("check --replay o.replay --allow-game " + library).code, 0);
  EXPECT_THAT(in_work("o-run.json --allow-game ../libfaulty.so").err, testing::HasSubstr("--allow-game"));
}

TEST_F(GameLoading, AnOutputCannotReplaceTheLibrary) {
  write("game.json", read("libfaulty.so"));
  expect_exit(2, "--game ./game.json --out game.json", {"would be lost"});
}

TEST_F(GameLoading, TheArenaGivesTheSameFiguresBuiltInLoadedAndInAWorker) {
  const std::string flags = "battle --duration 3s --players 4 --loss 5% --repeat 2";
  const Json built_in = result_of(flags, shell("netplay " + flags).code);
  for (const char* way : {" --game ./libarena.so", " --game ./libarena.so --in-process"}) {
    Json loaded = result_of(flags + way, built_in["passed"].flag() ? 0 : 1);
    loaded.slot("scenario").slot("game").set("name", "arena");
    EXPECT_EQ(loaded, built_in) << way;
  }
}

TEST_F(GameLoading, WhatAGamePrintsStaysOutOfTheResult) {
  for (const std::string way : {"", " --in-process"}) {
    const Outcome outcome =
        shell("FAULTY_ANNOUNCES=1 netplay --game ./libfaulty.so --set game.fault=chatter --duration 1s --json" + way);
    EXPECT_EQ(parse_json(outcome.out, "the result")["kind"], Json("run"));
    for (const char* line : {"chatter from describe", "chatter from step", "is loaded", "is unloaded"})
      EXPECT_THAT(outcome.err, testing::HasSubstr(line)) << way;
  }
}

}  // namespace
}  // namespace netplay
