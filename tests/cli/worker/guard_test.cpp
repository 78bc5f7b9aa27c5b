#include <thread>

#include "cli/loader/game_library.h"
#include "cli/runner/runner.h"
#include "cli/worker/worker.h"
#include "tests/support/own_game.h"

namespace netplay {
namespace {

using GameGuard = OwnGameTest;

const std::string kFaultyRun = "--game ./libfaulty.so --duration 1s --set game.fault=";

std::string repeat_command_in(const std::string& message) {
  const std::string_view mark = "debugger): ";
  EXPECT_THAT(message, testing::HasSubstr(mark));
  return message.substr(message.find(mark) + mark.size());
}

/// Prints "gone" once the hung process has ended. It may remain in /proc as a zombie, so its state is checked.
const std::string kSayWhenGone = R"sh(
    for _ in {1..500}; do
      grep -qs '^State:.[RS]' "/proc/$(sed -n 's/hanging in process //p' err)/status" || { echo gone; exit; }
      sleep 0.02
    done)sh";

TEST_F(GameGuard, NamesTheCallbackTheTickAndTheSeed) {
  for (const auto& [fault, what] : {std::pair{"crash", "SIGSEGV"},
                                    {"abort", "SIGABRT"},
                                    {"overflow", "SIGSEGV"},
                                    {"exit", "called exit()"},
                                    {"vanish", "called _exit()"},
                                    {"vanish_in_c99", "called _exit()"},
                                    {"quick_exit", "called quick_exit()"},
                                    {"hang --game-timeout 0.5s", "hung"}}) {
    // One run is played in the command's own watched process, and two in a worker.
    for (const std::string seeds : {"--seed 7 ", "--seed 7 --repeat 2 "}) {
      const Outcome outcome = expect_exit(3, seeds + kFaultyRun + fault, {what, "in step at tick 30, seed 7"});
      EXPECT_EQ(outcome.out, "");
    }
  }
  for (const char* repeat : {"1", "2"})
    expect_exit(3, kFaultyRun + "killed --repeat " + repeat, {"killed by signal 9", "seed 1"});
  expect_exit(3, kFaultyRun + "none --players 9", {"create_world returned no world"});
}

TEST_F(GameGuard, TheCommandThatItGivesRepeatsTheOneSeedThatFailed) {
  write("my game.json", R"({"game": {"name": "libfaulty.so", "fault": "crash", "only_seed": 3}, "repeat": 4})");
  const Outcome first = expect_exit(3, "'my game.json' --allow-game libfaulty.so --duration 1s", {"tick 30, seed 3"});
  const std::string command = repeat_command_in(first.err);
  EXPECT_THAT(command, testing::StartsWith("netplay 'my game.json' "));
  EXPECT_THAT(command, testing::HasSubstr("--seed 3"));
  EXPECT_THAT(shell(command).err, testing::HasSubstr("in step at tick 30, seed 3"));
}

TEST_F(GameGuard, TheCommandForALoneRunRepeatsIt) {
  const std::string command = repeat_command_in(expect_exit(3, kFaultyRun + "crash --set game.at_tick=12").err);
  EXPECT_THAT(shell(command).err, testing::HasSubstr("in step at tick 12, seed 1"));
}

TEST_F(GameGuard, TheCommandForASuiteFolderNamesTheFile) {
  write("suite/bad.json", R"({"game": {"name": "../libfaulty.so", "fault": "crash"}, "duration": "1s"})");
  write("suite/good.json", R"({"duration": "1s"})");
  const std::string command = repeat_command_in(expect_exit(3, "suite --allow-game libfaulty.so").err);
  EXPECT_THAT(command, testing::StartsWith("netplay suite/bad.json "));
  EXPECT_THAT(shell(command).err, testing::HasSubstr("in step at tick 30"));
}

TEST_F(GameGuard, TheOtherCellsOfASweepReportWhenOneCrashes) {
  const Json sweep = result_of("sweep --game ./libfaulty.so --duration 1s --vary game.fault=crash,none", 3);
  EXPECT_EQ(sweep["cells"].items().at(0)["status"].text(), "crashed");
  EXPECT_EQ(sweep["cells"].items().at(1)["status"].text(), "passed");
  EXPECT_GT(sweep["cells"].items().at(1)["host_kbit_per_second"].number(), 0);
}

TEST_F(GameGuard, GivesNoFiguresOnceTheRoundingModeIsChanged) {
  for (const char* flags : {"", " --repeat 2", " --in-process"})
    EXPECT_EQ(expect_exit(3, kFaultyRun + "rounding_mode" + flags, {"rounding mode"}).out, "");
  expect_exit(1, "check " + kFaultyRun + "rounding_mode", {"rounding mode"});
}

TEST_F(GameGuard, NoStateLeaksBetweenCellsInAWorker) {
  const std::string cells = " --jobs 1 --duration 1s --vary frame_rate=30,60,90 --set game.fault=";
  const std::string alone = expect_exit(0, kFaultyRun + "census").err;
  ASSERT_THAT(alone, testing::HasSubstr("worlds, drew"));
  EXPECT_EQ(expect_exit(0, "sweep --game ./libfaulty.so" + cells + "census").err, alone + alone + alone);
}

TEST_F(GameGuard, TheCommandForACrashStaysOnOneLine) {
  write("suite/a.json", R"({"game": {"fault": "crash"}})");
  for (const std::string command : {"sweep --vary game.fault=crash,none", "suite"}) {
    EXPECT_THAT(expect_exit(3, command + " --game ./libfaulty.so --duration 1s").out,
                has_match("Crashed[^\n]*netplay [^\n]*libfaulty.so[^\n]*\n"));
  }
}

// A sweep's flags hold lists, and a cell has settings that no flag spells out.
TEST_F(GameGuard, TheCommandForACellPlaysThatCell) {
  write("base.json", R"({"duration": "1s", "bots": [{"count": 1}, {"count": 1, "link": {"rtt": "200ms"}}]})");
  const Arguments sweep{{"base.json"}, {{"--game", {"./libfaulty.so"}}, {"--tick-rate", {"30,60"}}}};
  for (const Override& varied : {Override{"game.at_tick", "3", "--vary"}, {"link.profile", "4g", "--across"}}) {
    const Scenario cell = load_scenario(
        {.scenario = "base.json",
         .overrides = {{"game.name", "./libfaulty.so", "--game"}, {"tick_rate", "30", "--tick-rate"}, varied}},
        game_finder(sweep));
    const std::string command = command_for_one_run(cell, 1, sweep);
    EXPECT_EQ(parse_json(shell(command + " --json").out, command)["scenario"], cell.resolved) << command;
  }
}

TEST_F(GameGuard, NamesAFailureInDescribeAndInACheck) {
  expect_exit(3, "--game ./libfaulty.so --set game.describe_fault=crash", {"SIGSEGV", "in describe"});
  expect_exit(3, "--game ./libfaulty.so --set game.describe_fault=hang --game-timeout 0.5s", {"hung", "in describe"});
  expect_exit(3, "check " + kFaultyRun + "crash", {"SIGSEGV", "in step at tick 30, seed 1"});
}

// A game that exits with code 0 before any result is written would otherwise pass in CI.
TEST_F(GameGuard, AGameIsWatchedHoweverItIsNamed) {
  write("s.json", R"({"game": {"name": "libfaulty.so", "fault": "vanish"}, "duration": 1})");
  for (const std::string& command : std::vector<std::string>{
           "s.json --allow-game libfaulty.so", "check " + kFaultyRun + "vanish", "--realtime " + kFaultyRun + "vanish",
           "--set game.name=./libfaulty.so --set game.fault=vanish",
           R"(--set 'game={"name": "./libfaulty.so", "fault": "vanish"}')"})
    expect_exit(3, command, {"called _exit() in step at tick 30"});
}

TEST_F(GameGuard, AWatchedProcessEndsWithItsParent) {
  write("kill.sh", R"sh(netplay "$@" 2>err &
    until grep -qs 'hanging in' err || ! kill -0 $!; do sleep 0.02; done
    kill -KILL $!)sh" + kSayWhenGone);
  EXPECT_EQ(shell("bash kill.sh --game-timeout 1h --repeat 2 " + kFaultyRun + "hang").out, "gone\n");
}

TEST_F(GameGuard, AWatchedRunOutlivesAHangUpUnderNohupAndNeedsNoStandardInput) {
  write("hang-up.sh", R"sh(set -m
    nohup netplay --game ./libarena.so --realtime --duration 1s --set warmup=0.5 --out run.pcap >/dev/null 2>&1 &
    until [[ $(echo run.pcap*) != 'run.pcap*' ]] || ! kill -0 $!; do sleep 0.02; done
    kill -HUP -- -$!; wait $!; echo $?)sh");
  EXPECT_EQ(shell("bash hang-up.sh").out, "0\n");
  for (const std::string closing : {"<&-", "2>&-", "--repeat 2 <&-"})
    expect_exit(0, "--game ./libarena.so --duration 1s " + closing, {"DONE"});
  expect_exit(3, "--game ./libarena.so --duration 1s >&-", {"standard output"});
}

TEST_F(GameGuard, InProcessLeavesTheCrashToADebugger) {
  EXPECT_EQ(shell("ulimit -c 0; netplay --in-process " + kFaultyRun + "abort; echo $?").out, "134\n");
}

TEST_F(GameGuard, AFailureLeavesOutputsAsTheyWere) {
  write("out/run.replay", "before");
  expect_exit(3, "--out out/run.replay --out out/result.json " + kFaultyRun + "crash");
  expect_exit(3, "--out out/run.replay --repeat 2 " + kFaultyRun + "crash");
  expect_exit(3, "--out out/run.replay --out out/run.pcap " + kFaultyRun + "crash");
  expect_exit(3, "--out out/run.replay --realtime " + kFaultyRun + "crash");
  expect_exit(3, "--out out/run.replay --out out/run.pcap " + kFaultyRun + "killed");
  EXPECT_EQ(shell("ls out; cat out/*").out, "run.replay\nbefore");
}

// Without the interrupt, the game would hang for two minutes and then pass.
TEST_F(GameGuard, AnInterruptEndsAHungGame) {
  write("interrupt.sh", R"sh(rm -f err
    netplay "$@" >/dev/null 2>err &
    until grep -qs 'hanging in' err || ! kill -0 $!; do sleep 0.02; done
    kill -INT $!; wait $!; echo $?)sh" +
                            kSayWhenGone);
  for (const char* command : {"run", "run --repeat 2", "check"}) {
    EXPECT_EQ(shell(std::string("bash interrupt.sh ") + command + " --game-timeout 1h " + kFaultyRun + "hang").out,
              "130\ngone\n")
        << command;
  }
}

// The test program starts no workers, so the two runs must take turns in one process.
TEST_F(GameGuard, TwoThreadsNeverShareAGame) {
  const Arguments arguments;
  const Scenario scenario = load_scenario({.overrides = {{"game.name", "./libfaulty.so", "--game"},
                                                         {"game.fault", "shared", "--set"},
                                                         {"duration", "10s", "--duration"}}},
                                          game_finder(arguments));
  const Console console;
  Runner player(arguments, console);
  std::atomic<int> inside = 0;
  std::atomic<bool> overlapped = false;
  PlayOptions options;
  options.on_progress = [&](double /*fraction*/) {
    if (++inside > 1) overlapped = true;
    std::this_thread::sleep_for(std::chrono::microseconds(1));
    --inside;
  };
  std::thread other([&] { player.play(scenario, options); });
  player.play(scenario, options);
  other.join();
  EXPECT_FALSE(overlapped);
}

}  // namespace
}  // namespace netplay
