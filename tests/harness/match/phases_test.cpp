#include "tests/support/program.h"

namespace netplay {
namespace {

using testing::HasSubstr;

class Phases : public ProgramTest {
 protected:
  void SetUp() override {
    ProgramTest::SetUp();
    write("match.json", R"({"duration": 4, "link": {"rtt": 40, "jitter": 0}, "phases": [
      {"name": "lobby", "for": "1min", "set": {"players": 12, "link": {"rtt": 200}}},
      {"name": "duel", "for": "9min", "set": {"players": 2, "tick_rate": 30, "duration": 8}}]})");
  }
};

TEST_F(Phases, EachIsTheRunThatItsSettingsGive) {
  const Json match = json("match.json");
  EXPECT_EQ(match.at_path("phases.lobby.metrics"), json("--duration 4 --players 12 --rtt 200 --jitter 0")["metrics"]);
  EXPECT_EQ(match.at_path("phases.duel.metrics"),
            json("--duration 8 --players 2 --rtt 40 --jitter 0 --tick-rate 30")["metrics"]);
  EXPECT_EQ(match.at_path("phases.duel.metrics"), json("match.json --phase duel")["metrics"]);
  write("saved.json", write_json(match));
  EXPECT_EQ(json("saved.json"), match);
}

TEST_F(Phases, AClientsFiguresAreWeightedByPlayerMinutesAndTheHostsByMinutes) {
  const Json match = json("match.json");
  const auto in = [&](const char* phase, const char* name) { return figure(match["phases"].child(phase), name); };
  EXPECT_NEAR(figure(match, "rtt.mean"), (12 * 200 + 18 * 40) / 30.0, 1);
  EXPECT_NEAR(figure(match, "rtt.p50"), 40, 1);
  EXPECT_NEAR(figure(match, "rtt.p95"), 200, 2);
  EXPECT_EQ(figure(match, "rtt.count"), in("lobby", "rtt.count") + in("duel", "rtt.count"));
  EXPECT_NEAR(figure(match, "host_bandwidth.mean"),
              0.1 * in("lobby", "host_bandwidth.mean") + 0.9 * in("duel", "host_bandwidth.mean"), 0.01);
}

TEST_F(Phases, OneFailingPhaseFailsTheMatchInEveryForm) {
  // The weighted mean is 104 ms.
  const std::string failing = "match.json --expect 'rtt.mean < 150ms'";
  const Outcome run = netplay(failing + " --out r.json --out r.xml --out r.html --out r.md --out r.csv");
  EXPECT_EQ(run.code, 1);
  EXPECT_THAT(run.out, HasSubstr("the worst phase is lobby"));
  EXPECT_THAT(read("r.xml"), has_match("match/lobby\" tests=\"1\" failures=\"1\""));
  for (const char* file : {"r.html", "r.md", "r.csv"}) EXPECT_THAT(read(file), HasSubstr("lobby")) << file;
  EXPECT_THAT(netplay("report r.json").out, testing::StartsWith("FAIL"));
  EXPECT_EQ(json("sweep " + failing + " --send-rate 10,20", 1).at_path("nearest.tightest.phase"), "lobby");
  EXPECT_EQ(json("breakpoint " + failing + " --range link.loss=0%..1%", 1).at_path("ranges.0.expectation.phase"),
            "lobby");
  json("match.json --expect 'rtt.mean < 1s' --set phases.duel.set.game.move_speed=0 --set bots=wander", 1);
}

TEST_F(Phases, APhasesOwnRulesReplaceTheScenariosButNotTheFlags) {
  const std::string own = "match.json --set 'expect=rtt.mean < 50ms' --set 'phases.lobby.set.expect=rtt.mean < 250ms' ";
  json(own);
  write("saved.json", write_json(json(own + "--expect 'rtt.max < 100ms'", 1)));
  json("saved.json", 1);
}

TEST_F(Phases, AShortPhaseCannotHideARegression) {
  const std::string brief = "match.json --set phases.lobby.for=1s ";
  netplay(brief + "--out old.json");
  json(brief + "--baseline old.json");
  const Json worse = json(brief + "--baseline old.json --set phases.lobby.set.link.rtt=300ms", 1);
  for (const Json& change : worse.at_path("comparison.changes").items())
    EXPECT_TRUE(change["verdict"] == "same" || change["scenario"] == "match/lobby");
}

TEST_F(Phases, TheBillIsThatOfAWholeMatch) {
  const Json match = json("match.json");
  const Json launch =
      json("sweep match.json --send-rate 20 --expect 'rtt.mean < 1s' --ccu 100 --price-per-gb 1")["launch"];
  const double bytes = 600 * 125 * figure(match, "host_bandwidth.mean");
  EXPECT_NEAR(launch["bytes_per_match"].number(), bytes, 1e-4 * bytes);
  // A match has 12 + 18 player-minutes, and a month 730 hours.
  EXPECT_NEAR(launch["bytes_per_month"].number(), bytes * 2 * 730 * 100, 1e-4 * bytes * 2 * 730 * 100);
  EXPECT_EQ(launch["peak_host_kbit_per_second"], figure(match["phases"].child("lobby"), "host_bandwidth.max"));
}

TEST_F(Phases, AdviceReachesASettingThatAPhaseGives) {
  const Json finding = finding_of(json("match.json --set phases.duel.set.interpolation.delay=0ms"), "thin_buffer");
  EXPECT_EQ(finding["phase"], "duel");
  EXPECT_TRUE(finding["set"].has("phases.duel.set.interpolation.delay"));
}

TEST_F(Phases, WhatWouldNotBePlayedIsRefused) {
  expect_refused("match.json --players 8", {"--players", "lobby, duel", "phases.lobby.set.players"});
  EXPECT_THAT(netplay("match.json --rtt 10ms").err, HasSubstr("--rtt is overridden in the phase lobby"));
  expect_refused("match.json --set phases.duel.set.seed=2", {"phases[1]", "seed", "whole match"});
  expect_refused("match.json --set phases.duel.set.playrs=2", {"playrs", "players"});
  expect_refused("match.json --set phases.duel.name=Lobby", {"already a phase"});
  expect_refused("match.json --phase end", {"no phase", "lobby"});
  expect_refused("match.json --out run.pcap", {"--phase"});
  expect_refused("inspect match.json --client 0 --at 1s", {"--phase lobby"});
}

TEST_F(Phases, AFileInAPhaseIsFoundBesideTheScenarioAndSavedWithoutItsFolder) {
  write("sub/slow.json", R"({"delay": 100})");
  write("sub/m.json", R"({"duration": 2, "phases": {"name": "a", "for": 60, "set": {"link.profile": "slow.json"}}})");
  const Json match = json("sub/m.json");
  EXPECT_NEAR(figure(match, "rtt.mean"), 200, 1);
  EXPECT_THAT(write_json_line(match), testing::Not(HasSubstr("sub/slow")));
}

using GroupRules = ProgramTest;

TEST_F(GroupRules, JudgeOnlyTheClientsOfThatGroup) {
  write(
      "s.json",
      R"({"duration": 3, "link": {"jitter": 0}, "bots": [{"count": 3, "link": {"rtt": 20}}, {"link": {"rtt": 300}}]})");
  const Json rules = json(
      "s.json --repeat 2 --expect 'bots.0.rtt.mean < 25' --expect 'bots[1].rtt.mean > 295' "
      "--expect 'bots.0.worst_client.rtt.max < 25' --expect 'worst_client.bots.1.rtt.max < 305'")["expectations"];
  for (const Json& rule : rules.items()) EXPECT_EQ(rule["uncertain"], false) << rule["rule"].text();
  EXPECT_EQ(rules.at_path("3.client"), 3);
  json("s.json --expect 'bots.1.rtt.mean < 100'", 1);
  json("sweep s.json --send-rate 20,30 --expect 'bots.1.rtt.mean < 100'", 1);
  json("s.json --players 2 --expect 'bots.0.rtt.mean < 25'");
  expect_refused("s.json --players 2 --expect 'bots.1.rtt.mean < 100'", {"bots.1", "none of the 2 players"});
  expect_refused("s.json --expect 'bots.2.rtt.mean < 100'", {"bots.2", "0 to 1"});
  expect_refused("s.json --expect 'bots.rtt.mean < 100'", {"number of a group"});
  expect_refused("s.json --expect 'bots.0.host_bandwidth.mean < 100'", {"without bots.N"});
}

}  // namespace
}  // namespace netplay
