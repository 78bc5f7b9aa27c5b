#include "harness/check/run_log.h"

#include <sstream>

#include "harness/check/check.h"
#include "netem/base/error.h"
#include "tests/support/own_game.h"

namespace netplay {
namespace {

using RunLog = OwnGameTest;

GameVerdict replay_bytes(const std::string& bytes) {
  std::istringstream log(bytes);
  return check_replay(log, "the run log", find_builtin_game);
}

TEST_F(RunLog, ReplaysAllThatAHostDoesToItsWorld) {
  write("busy.json", R"({"duration": "8s", "repeat": 2, "link": {"loss": "10%"}, "inputs": {"on_starved": "repeat"},
    "game": {"size": "10m"}, "entities": [{"kind": "drone", "count": 3, "compensated": true}],
    "events": [{"at": "1s", "type": "leave", "players": [1]}, {"at": "2s", "type": "join", "players": [1]},
               {"at": "3s", "type": "displace", "by": [1, 0, 0]},
               {"at": "4s", "type": "stall", "for": "300ms", "direction": "up"}]})");
  for (const std::string flags : {"", " --set authority=client --set events=[]", " --set prediction.snap_state=false",
                                  " --set inputs.on_starved=wait --game ./libarena.so"}) {
    EXPECT_EQ(result_of("busy.json --out run.replay" + flags), result_of("busy.json" + flags)) << flags;
    // Two runs, each of 2 s of warm-up and 8 s, at 60 Hz.
    expect_exit(0, "check --replay run.replay --allow-game libarena.so", {"1,200 ticks"});
  }
}

TEST_F(RunLog, IsTheSameFromAWorkerAndInProcess) {
  const std::string run = "--game ./libgallery.so --set bots.0.behavior=marksman --duration 30s --out ";
  expect_exit(0, run + "worker.replay");
  expect_exit(0, run + "here.replay --in-process");
  EXPECT_TRUE(read("worker.replay") == read("here.replay"));
  expect_exit(0, "check --replay worker.replay --game ./libgallery.so", {"1,920 ticks"});
}

TEST_F(RunLog, NamesTheFirstTickAtWhichANewBuildDiffers) {
  expect_exit(0, "--game ./libfaulty.so --seed 5 --duration 2s --out run.replay");
  expect_exit(1, "check --replay run.replay --game ./libchanged.so", {"tick 100, seed 5"});
  expect_exit(1, "check --replay run.replay --game ./libredeclared.so", {"walker.charge", "0 to 200", "0 to 100"});
  expect_exit(2, "check --replay run.replay --game ./libgallery.so", {"game.describe_fault, which this game lacks"});
  expect_exit(2, "check --replay run.replay --game ./libfaulty.so --players 2", {"remove --players"});
}

TEST_F(RunLog, ADamagedLogIsNeverBlamedOnTheGame) {
  expect_exit(0, "--players 2 --tick-rate 10 --duration 1s --set warmup=0s --out run.replay");
  const std::string log = read("run.replay");
  EXPECT_EQ(replay_bytes(log).ticks, 10);
  for (std::size_t at = 0; at < log.size(); ++at) {
    std::string changed = log;
    changed[at] = static_cast<char>(changed[at] ^ (1 << (at % 8)));
    EXPECT_THROW(replay_bytes(changed), InputError) << "byte " << at;
    EXPECT_THROW(replay_bytes(log.substr(0, at)), InputError) << at << " bytes";
  }
  EXPECT_THROW(replay_bytes(log + "x"), InputError);
}

TEST_F(RunLog, SaysWhatIsWrongWithAFile) {
  write("result.replay", "{}");
  write("newer.replay", std::string("netplay run log\n\2\0\0\0", 20));
  expect_exit(2, "check --replay missing.replay", {"missing.replay", "no such file"});
  expect_exit(2, "check --replay result.replay", {"result.replay", "not a run log"});
  expect_exit(2, "check --replay newer.replay", {"version 2", "reads version 1"});
}

TEST(RunLogHash, IsFnv1a) {
  Fnv hash;
  hash.add("foobar");
  EXPECT_EQ(hash.value(), 0x85944171f73967e8U);
}

// Written from the manual, for a lone walker whose one command of 0.6 takes it 0.6 x 5 m/s x 0.25 s.
TEST_F(RunLog, ReadsALogWrittenFromTheManual) {
  const auto number = [](std::uint64_t value, unsigned size) {
    std::string bytes;
    for (unsigned at = 0; at < size; ++at) bytes += static_cast<char>(value >> (8 * at));
    return bytes;
  };
  const auto real = [&](double value) { return number(std::bit_cast<std::uint64_t>(value), 8); };
  const auto hash = [&](const std::string& bytes) {
    Fnv sum;
    sum.add(bytes);
    return number(sum.value(), 8);
  };
  const std::string setup = R"({"game": {"name": "./libfaulty.so"}, "players": 1, "tick_rate": 4, "snap_state": false,
    "declarations": ["input.move_x: float from -1 to 1 by 0.01", "walker: at most 1",
      "walker.position: vec3 from -1000 to 1000 by 0.001", "walker.charge: float from 0 to 100 by 0.01",
      "clock: at most 1", "clock.tick: uint from 0 to 16777215 by 1"]})";
  const std::string state = number(0, 4) + real(0.75) + real(0) + real(0) + real(0) + number(1, 4) + real(1);
  const std::string log = "netplay run log\n" + number(1, 4) + "S" + number(setup.size(), 4) + setup + "R" +
                          number(1, 8) + "J" + number(0, 4) + "C" + number(0, 4) + real(0.6) + "T" + hash(state) + "Z";
  write("run.replay", log + hash(log));
  expect_exit(0, "check --replay run.replay --allow-game libfaulty.so", {"1 tick"});
}

}  // namespace
}  // namespace netplay
