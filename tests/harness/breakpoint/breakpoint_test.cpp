#include "harness/breakpoint/breakpoint.h"

#include "harness/result/result.h"
#include "tests/support/own_game.h"

namespace netplay {
namespace {

using testing::HasSubstr;

/// Searches players from 1 to 100, where a made-up game fails as `fails` says for the players and the seed.
BreakpointResult search_on(unsigned cores, const std::function<bool(std::uint32_t, std::uint64_t)>& fails) {
  BreakpointSearch search({.overrides = {{"expect", "rtt.mean < 1s", "--expect"}}}, {{"players", "1..100", "--range"}},
                          find_builtin_game);
  const auto play = [&](const Scenario& scenario, unsigned /*cores*/) {
    RunResult run;
    run.expectations.emplace_back().passed = !fails(scenario.player_count(), scenario.seed);
    return run;
  };
  return search.run([&](const char*, std::size_t, double, const auto& task) { task(0, {play, cores}); });
}

BreakingPoint search_players(const std::function<bool(std::uint32_t, std::uint64_t)>& fails) {
  const BreakpointResult result = search_on(1, fails);
  EXPECT_EQ(result_json(search_on(4, fails)), result_json(result));
  return result.ranges.at(0);
}

TEST(BreakpointSearch, IgnoresARunThatWasPlayedAheadAndNotNeeded) {
  // The scan tries 1, 10, 20, 30, 40 and so on, and stops at 20. Six cores play as far as 50 at once.
  std::atomic<int> beyond{0};
  const BreakpointResult result = search_on(6, [&](std::uint32_t players, std::uint64_t) {
    beyond += players >= 30 ? 1 : 0;
    if (players >= 40) throw InputError("too many players");
    if (players >= 30) throw OutsideError("the game crashed");
    return players > 15;
  });
  EXPECT_EQ(beyond, 3);
  EXPECT_EQ(result.ranges.at(0).fails_at, 16);
  EXPECT_TRUE(result.passed && result.crashed.empty());
}

TEST(BreakpointSearch, FindsEveryEdgeExactly) {
  for (std::uint32_t most = 1; most < 100; most += 7) {
    const BreakingPoint point = search_players([&](std::uint32_t players, std::uint64_t) { return players > most; });
    EXPECT_EQ(point.holds_at, most);
    EXPECT_EQ(point.fails_at, most + 1);
    EXPECT_FALSE(point.blurred);
  }
}

TEST(BreakpointSearch, FindsAFailureThatPassesAgainLater) {
  EXPECT_EQ(search_players([](std::uint32_t players, std::uint64_t) { return players > 22 && players < 35; }).fails_at,
            23);
}

TEST(BreakpointSearch, WidensTheBracketUntilTheSeedsAgree) {
  constexpr std::array<std::uint32_t, 5> kMostBySeed{0, 50, 43, 61, 52};
  const BreakingPoint point =
      search_players([&](std::uint32_t players, std::uint64_t seed) { return players > kMostBySeed.at(seed); });
  EXPECT_EQ(point.holds_at, 43);
  EXPECT_EQ(point.fails_at, 62);
  EXPECT_TRUE(point.blurred);
}

TEST(BreakpointSearch, AFreshSeedThatFailsSpoilsAPassAndIsNamed) {
  const BreakingPoint late =
      search_players([](std::uint32_t players, std::uint64_t seed) { return seed == 3 && players > 80; });
  EXPECT_EQ(late.fails_at, 81);
  EXPECT_EQ(late.set.at("seed"), "3");
  EXPECT_TRUE(late.blurred);
  EXPECT_FALSE(search_players([](std::uint32_t, std::uint64_t seed) { return seed == 4; }).holds_at);
}

using Breakpoints = OwnGameTest;

TEST_F(Breakpoints, OneCopyOfACommandIsLostAsOftenAsItsPacket) {
  const Json point =
      json("breakpoint --players 2 --set inputs.redundancy=1 --expect 'inputs_lost < 10%' --range link.loss=0..40%")
          ["ranges"]
              .items()
              .at(0);
  // 7,200 commands give a share to 0.35 points.
  EXPECT_NEAR(point["holds_at"].number(), 9.5, 1);
  EXPECT_NEAR(point["fails_at"].number(), 10.5, 1);
  EXPECT_EQ(point["unit"], "%");
  EXPECT_EQ(point["rule"], "inputs_lost < 10%");
}

TEST_F(Breakpoints, ARangeMayRunDownwardInAnyUnit) {
  const auto point = [](const std::string& flags) {
    return json("breakpoint --players 2 --duration 3s " + flags)["ranges"].items().at(0);
  };
  // Snapshots 50 ms apart need a buffer as long.
  const Json buffer = point("--link perfect --expect 'frames_unbuffered < 1%' --range interpolation.delay=0.2s..0ms");
  EXPECT_NEAR(buffer["holds_at"].number(), 50, 2);
  EXPECT_EQ(buffer["fails_at"].number(), buffer["holds_at"].number() - 2);
  // Lockstep at full speed needs a delay that spans the link's 6 ticks, and one more when out of phase.
  const Json delay = point(
      "--preset lockstep --link perfect --rtt 195ms --expect 'game_speed > 99%' --range 'rollback.input_delay=12 "
      "ticks..0'");
  EXPECT_NEAR(delay["holds_at"].number(), 6.5, 0.5);
  EXPECT_EQ(delay["unit"], "ticks");
  EXPECT_EQ(point("--expect 'rtt.mean < 1s' --range game.Move_Speed=1m/s..9m/s")["setting"], "game.move_speed");
  EXPECT_EQ(point("--expect 'rtt.mean < 1s' --range warmup=1s..2s")["to"], 2000);
}

TEST_F(Breakpoints, ItsCommandPlaysTheFailure) {
  const std::string out =
      netplay("breakpoint --seed 9 --duration 5s --expect 'frames_unbuffered < 2%' --range link.loss=0%..50%").out;
  const std::string_view mark = "Repeat: netplay ";
  EXPECT_EQ(netplay(std::string(trim(out.substr(out.find(mark) + mark.size())))).code, 1) << out;
}

TEST_F(Breakpoints, TwoRangesGiveTheRegionAndTheProfiles) {
  const std::string flags =
      "breakpoint --players 2 --duration 2s --link perfect --expect 'view_lag.mean < 201ms' "
      "--range interpolation.delay=50ms..250ms --range link.rtt=0ms..400ms ";
  const Json result = json(flags + "--out a.json --out a.html --out a.csv --out a.xml --out a.md");
  // The lag is the buffer and half the round trip.
  ASSERT_EQ(result["region"].items().size(), 11U);
  for (const Json& edge : result["region"].items())
    EXPECT_NEAR(edge["holds_at"].number(), 2 * (201 - edge["x"].number()) - 1, 1.1);
  for (const Json& profile : result["profiles"].items()) {
    if (std::abs(profile["y"].number() - 200) < 30) continue;
    EXPECT_EQ(profile["passed"], profile["y"].number() < 200) << profile["name"].text();
  }
  EXPECT_THAT(read("a.html"), testing::AllOf(HasSubstr("The region that passes"), HasSubstr(">wifi<")));
  EXPECT_EQ(netplay("report a.json --format html").out, read("a.html"));
  EXPECT_EQ(netplay(flags + "--json --jobs 1").out, read("a.json"));
}

TEST_F(Breakpoints, ALinksFlagsGoOverEachProfile) {
  const Json result = json(
      "breakpoint --players 1 --duration 3s --bandwidth 9kbit/s --expect 'inputs_lost < 5%' "
      "--range link.loss=0%..9% --range link.rtt=0..1s",
      1);
  ASSERT_FALSE(result["profiles"].items().empty());
  for (const Json& profile : result["profiles"].items()) EXPECT_EQ(profile["rule"], "inputs_lost < 5%");
}

TEST_F(Breakpoints, ACrashIsAFailureAndExitsThree) {
  const Json result = result_of(
      "breakpoint --game ./libfaulty.so --duration 1s --set game.fault=crash --expect 'rtt.mean < 1s' "
      "--range game.at_tick=1000..0",
      3);
  // The run has 180 ticks, with its warm-up.
  EXPECT_NEAR(result["ranges"].items().at(0)["fails_at"].number(), 180, 10);
  EXPECT_FALSE(result["crashed"].items().empty());
}

TEST_F(Breakpoints, WhatCannotBeSearchedIsRefusedByName) {
  expect_refused("breakpoint --range link.loss=0%..9%", {"--expect"});
  for (const auto& [flags, cause] :
       std::vector<std::pair<std::string, std::string>>{{"", "--range"},
                                                        {"--range link.loss=5%", "FROM..TO"},
                                                        {"--range link.loss=5%..5%", "same"},
                                                        {"--range link.los=0%..5%", "loss"},
                                                        {"--range link.profile=wifi..4g", "not a number"},
                                                        {"--range link.rtt=1..2s", "is ambiguous"},
                                                        {"--range 'interpolation.delay=9 ticks..5ms'", "is ambiguous"},
                                                        {"--range players=2..9000", "4096"},
                                                        {"--range seed=1..9", "--seed"},
                                                        {"--range game.sise=1..2", "game.sise"},
                                                        {"--range link.rtt=0..1s --delay 5ms", "--delay"},
                                                        {"--range players=1..2 --range Players=3..4", "twice"},
                                                        {"--range players=2..20 --preset ggpo", "16"}})
    expect_refused("breakpoint --expect 'rtt.mean < 1s' " + flags, {cause});
}

}  // namespace
}  // namespace netplay
