#include "tests/support/own_game.h"

namespace netplay {
namespace {

using testing::HasSubstr;

class Peers : public OwnGameTest {
 protected:
  static constexpr const char* kTwo = "--set authority=peers --players 2 --link perfect --set bots.0.behavior=random ";

  static double of_peer(const Json& result, std::size_t peer, const std::string& name) {
    return figure(result["clients"].items()[peer], name);
  }

  /// Expects the finding, and gives the result with its advice taken.
  static Json with_advice(const std::string& flags, const std::string& kind) {
    const Json finding = json(flags)["findings"].items().at(0);
    EXPECT_EQ(finding["kind"], kind) << flags;
    std::string advised = flags;
    for (const auto& [path, value] : finding["set"].members())
      advised += fmt::format(" --set '{}={}'", path, as_typed(value));
    return json(advised);
  }
};

TEST_F(Peers, TimeSyncSlowsTheFastClockAndEvensTheRollbacks) {
  const std::string flags = std::string(kTwo) + R"(--rtt 200ms --set 'rollback.window=30 ticks' )" +
                            R"(--set 'bots=[{"behavior":"random","clock_skew":"2%"},{"behavior":"random"}]' )";
  const Json unsynced = json(flags + "--set rollback.time_sync=false");
  EXPECT_EQ(of_peer(unsynced, 0, "rollback_depth.max"), 30);
  const Json synced = with_advice(flags + "--set rollback.time_sync=false", "one_sided_rollback");
  // The link is 6 ticks, and a lead is cured once it is 3, with a tick more for phase and one for the average's lag.
  EXPECT_LE(of_peer(synced, 0, "rollback_depth.max"), 6 + 3 + 2);
  EXPECT_NEAR(of_peer(synced, 0, "ticks_stalled"), 100 * (1 - 1 / 1.02), 0.15);
  EXPECT_EQ(of_peer(synced, 1, "ticks_stalled"), 0);
  EXPECT_NEAR(figure(synced, "game_speed"), 100, 0.15);
}

TEST_F(Peers, TimeSyncDoesNotTakeALongLinkForALead) {
  EXPECT_EQ(
      figure(json(std::string(kTwo) + "--duration 20s --set warmup=20s --rtt 10s --set 'rollback.window=1000 ticks'"),
             "game_speed"),
      100);
}

TEST_F(Peers, ATableOfBothFamiliesHasTheColumnsOfEach) {
  for (const char* command : {"pitch pitch-rollback", "pitch-rollback pitch", "sweep --vary authority=host,peers",
                              "sweep --vary authority=peers,host"}) {
    const Outcome table = netplay(fmt::format("{} --duration 2s --format csv", command));
    EXPECT_THAT(table.out, testing::AllOf(HasSubstr("ticks_stalled"), HasSubstr("frames_unbuffered"))) << command;
  }
}

TEST_F(Peers, APairHasTheWorseOfItsTwoLinks) {
  const Json result = play(R"({"authority": "peers", "players": 3, "duration": "5min", "link": "perfect", "bots": [
      {"link": {"rtt": "20ms", "loss": "10%"}}, {"link": {"rtt": "100ms"}}, {"link": {"rtt": "40ms"}}]})");
  EXPECT_NEAR(of_peer(result, 1, "rtt.mean"), 100, 0.2);
  EXPECT_NEAR(of_peer(result, 2, "rtt.min"), 40, 0.2);
  EXPECT_NEAR(result.at_path("link.up.delay.min").number(), 20, 0.01);
  // Two of the three pairs lose packets.
  EXPECT_NEAR(result.at_path("link.up.dropped.loss").number() / result.at_path("link.up.sent").number(), 0.2 / 3,
              0.004);
  EXPECT_EQ(figure(result, "up_packet_rate.mean"), 2 * 60);
  EXPECT_EQ(figure(result, "down_packet_rate.mean"), 2 * 60);
}

TEST_F(Peers, AllWaitForOneThatIsCutOffOrFrozen) {
  for (const char* event : {R"("type":"outage","direction":"up")", R"("type":"hitch")"}) {
    const Json result = json(fmt::format(
        R"({}--set players=3 --duration 10s --set 'events=[{{"at":2,"for":3,"players":[1],{}}}]')", kTwo, event));
    // The window's 8 ticks are played meanwhile.
    EXPECT_NEAR(figure(result, "game_speed"), 70, 1.5) << event;
    EXPECT_NEAR(of_peer(result, 0, "down_silence.max"), 3000, 35) << event;
    EXPECT_EQ(result["findings"].items().at(0)["kind"], "cut_off") << event;
  }
}

TEST_F(Peers, AGameThatStandsStillPassesNoRule) {
  for (const char* rule :
       {"rollback_depth.max <= 8", "rollback_rate < 1", "desyncs <= 0", "correction_distance < 1", "game_speed > 0%"})
    json(fmt::format("{}--loss 100% --duration 3s --expect '{}'", kTwo, rule), 1);
}

TEST_F(Peers, SizeGivesThePacketOfInputsThatAlwaysChange) {
  write("busy.json", R"({"authority": "peers", "players": 3, "tick_rate": 50, "game": "pitch", "duration": 5,
      "link": {"profile": "perfect", "rtt": "80ms"}, "bots": [{"script": [
      {"for": 0.02, "input": {"move_x": 1, "move_z": 1, "boost": 1}}, {"for": 0.02}]}]})");
  const Json size = json("size busy.json");
  // 4 ticks of round trip, and 1 until the other sends. Each input has a flag, a mask of 3 and 17 bits.
  EXPECT_EQ(size.at_path("input.count"), 5);
  EXPECT_EQ(size.at_path("input.bits_each"), 21);
  const Json run = json("busy.json");
  EXPECT_NEAR(figure(run, "up_packet_size.mean"), size["packet_bytes"].number(), 1);
  EXPECT_NEAR(figure(run, "up_bandwidth.mean"), size.at_path("total_bits_per_second.client.all").number() / 1000, 1);
}

TEST_F(Peers, AdviceCuresWhatItNames) {
  const std::string two = kTwo;
  for (const std::string& flags :
       {two + "--rtt 400ms", two + "--rtt 150ms --set rollback.window=0", two + "--rtt 100ms --loss 5% --burst 150ms",
        two + "--rtt 100ms --loss 5% --transport tcp"})
    EXPECT_GT(figure(with_advice(flags, "stalls"), "game_speed"), figure(json(flags), "game_speed") + 1) << flags;
  EXPECT_EQ(figure(with_advice(two + "--rtt 400ms", "stalls"), "game_speed"), 100);
  EXPECT_LE(figure(with_advice(two + "--rtt 220ms", "deep_rollbacks"), "rollback_depth.mean"), 100 / (1000.0 / 60));
  EXPECT_LT(figure(with_advice(two + "--set players=6 --bandwidth 64kbit/s", "saturated_link"), "up_bandwidth.max"),
            64);
  // Six peers each send 5 x 60 packets a second, with 28 B of headers each: over 67 kbit/s.
  const std::string event =
      R"(--set players=6 --set 'events=[{"at": "1s", "type": "link", "link": {"bandwidth": "64kbit/s"}}]')";
  EXPECT_LT(figure(with_advice(two + event, "saturated_link"), "up_bandwidth.max"), 64);
  // A window of 7 ticks needs 60 / 7 packets a second. To three peers, their 28 B of headers alone are over 5 kbit/s.
  const Json hopeless = json("--preset ggpo --duration 10s --bandwidth 5kbit/s").at_path("findings.saturated_link");
  EXPECT_THAT(hopeless["set"].members(), testing::IsEmpty());
  // A link that is only just too slow stalls the peers, which lowers their mean traffic to below its capacity.
  const Json tight = json(R"(--set authority=peers --duration 20s --set )"
                          R"('events=[{"at": "5s", "type": "link", "link": {"bandwidth": "100kbit/s"}}]')");
  EXPECT_LT(figure(tight, "game_speed"), 50);
  EXPECT_EQ(tight["findings"].items().at(0)["kind"], "saturated_link");
  EXPECT_THAT(json("--preset ggpo --link wifi")["findings"].items(), testing::IsEmpty());
}

TEST_F(Peers, ADesyncIsNamedAndFailsAnyRun) {
  const std::string flags = std::string(kTwo) + "--rtt 100ms --duration 3s --set game.fault=undeclared --game ";
  // A table of version 1 ends before save_world, so the counter that the game hides is not rolled back.
  const Json result = result_of(flags + "./libfirst_version.so --expect 'game_speed > 0'", 1);
  EXPECT_EQ(figure(result, "desyncs"), 2);
  EXPECT_THAT(result["findings"].items().at(0)["text"].text(),
              has_match("peer . at tick [0-9]+ of seed 1, in walker 1, field charge, which is [0-9]+ and should be"));
  EXPECT_EQ(figure(result_of(flags + "./libfirst_version.so --repeat 3", 1), "desyncs"), 6);
  expect_exit(1, flags + "./libfirst_version.so --expect 'desyncs <= 5'", {"broken by desync"});
  expect_exit(0, flags + "./libfirst_version.so --set accept=desync");
  expect_exit(0, "sweep " + flags + "./libfirst_version.so --set accept=desync --expect 'game_speed > 0'");
  // Enough delay never rolls back, and so only hides it.
  expect_exit(1, "sweep " + flags + "./libfirst_version.so --expect 'game_speed > 0'", {"out of sync"});
  EXPECT_EQ(figure(result_of(flags + "./libfirst_version.so --set rollback.window=0"), "desyncs"), 0);
  EXPECT_EQ(figure(result_of(flags + "./libfaulty.so"), "desyncs"), 0);
  expect_exit(1, "check " + flags + "./libfirst_version.so", {"field charge"});
  expect_exit(0, "check " + flags + "./libfaulty.so");
  // Chance parts even peers that never roll back, at the first tick that draws it.
  const Json drawn = result_of(flags + "./libfaulty.so --set game.fault=rand --set rollback.window=0", 1);
  EXPECT_THAT(drawn["findings"].items().at(0)["text"].text(), HasSubstr("at tick 30 of seed 1"));
}

TEST_F(Peers, EntitiesThatComeAndGoRollBackAndTheRunLogReplays) {
  const Json result =
      result_of(std::string(kTwo) + "--rtt 200ms --duration 10s --game ./libgallery.so --out run.replay");
  EXPECT_EQ(figure(result, "desyncs"), 0);
  // The game measures each player's command once, however often the peers replay it.
  EXPECT_NEAR(result.at_path("game.stride.count").number(), 2 * 600, 2);
  expect_exit(0, "check --replay run.replay --game ./libgallery.so", {"simulates the same"});
}

TEST_F(Peers, TimingIsOfTheDeepestRollback) {
  const Json result = json(std::string(kTwo) + "--rtt 100ms --duration 5s --frame-rate 50 --timing");
  const Json& deepest = result.at_path("timing.deepest_rollback");
  EXPECT_EQ(deepest["ticks"], figure(result, "rollback_depth.max"));
  EXPECT_EQ(deepest["frame_ms"], 20);
  EXPECT_EQ(deepest["fits_in_frame"], deepest["cpu_ms"].number() <= 20);
}

TEST_F(Peers, ASweepRecommendsTheLeastDelay) {
  // One way is 5.4 ticks, so that either phase has a peer for which it is 6 or 7.
  const std::string flags =
      std::string("sweep ") + kTwo + "--rtt 180ms --duration 10s --expect 'rollback_depth.max <= 2' ";
  const double deepest = figure(json(std::string(kTwo) + "--rtt 180ms --duration 10s"), "rollback_depth.max");
  const Json sweep = json(flags);
  EXPECT_EQ(sweep["recommended"]["settings"]["rollback.input_delay"], fmt::format("{} ticks", deepest - 2));
  EXPECT_TRUE(sweep["launch"].is_null());
  EXPECT_EQ(json(flags + "--across link.jitter=0ms")["recommended"]["settings"], sweep["recommended"]["settings"]);
  EXPECT_EQ(json(flags + "--vary rollback.input_delay=200ms,100ms,0")["recommended"]["cost"], 100);
  const Json mixed =
      json("sweep --game pitch --duration 3s --vary authority=host,peers --expect 'prediction_error.p50 < 1m'");
  EXPECT_EQ(mixed["cost"]["metric"], "down_bandwidth.mean");
  expect_refused(flags + "--ccu 5", {"--ccu", "no host"});
  expect_refused(flags + "--minimize view_lag", {"view_lag", "peers"});
}

TEST_F(Peers, ComparisonsJudgeThemAndCrossFamilies) {
  json(std::string(kTwo) + "--rtt 100ms --duration 10s --repeat 5 --out old.json");
  const Outcome worse = netplay(std::string(kTwo) + "--rtt 400ms --duration 10s --repeat 5 --baseline old.json");
  EXPECT_EQ(worse.code, 1);
  EXPECT_THAT(worse.out, testing::AllOf(HasSubstr("game_speed"), HasSubstr("rollback_depth.mean")));
  json("--players 2 --duration 10s --repeat 5 --out host.json");
  const Json across = json("compare old.json host.json", 1);
  for (const Json& change : across["changes"].items())
    EXPECT_NE(change["verdict"], "unmeasured") << change["metric"].text();
}

TEST_F(Peers, WhatMeansNothingUnderAFamilyIsRefusedByName) {
  for (const std::string setting :
       {"send_rate=20", "inputs.redundancy=2", "interpolation.delay=100ms", "snapshots.delta=false",
        "prediction.others=repeat", "prediction.enabled=false", "lag_compensation.enabled=true",
        "host.bandwidth=1Mbit/s", "player.priority=2", R"(entities=[{"kind":"drone"}])",
        R"(messages=[{"name":"chat","size":9}])", "players=1", "players=17"})
    expect_refused("--preset ggpo --set '" + setting + "'", {setting.substr(0, setting.find('=')), "authority"});
  expect_refused(R"(--preset ggpo --set 'events=[{"at":1,"type":"join"}]')", {"join", "authority"});
  expect_refused("--preset ggpo --set bots.0.claim_offset=5ms", {"claim_offset", "authority"});
  expect_refused("--preset ggpo --set rollback.window=8", {"rollback.window", "2 ticks"});
  expect_refused("--preset ggpo --input-rate 90", {"input_rate", "tick_rate"});
  expect_refused("--preset ggpo --out run.log", {".log", "peers"});
  for (const std::string name : {"view_lag.mean", "input_delay.mean", "entities.player.remote_error.max",
                                 "worst_kind.missing", "correction_causes.code"})
    expect_refused("--preset ggpo --expect '" + name + " < 1'", {name.substr(0, name.rfind('.')), "peers"});
  expect_refused("--set 'rollback.window=4 ticks'", {"rollback.window", "authority"});
  expect_refused("--expect 'desyncs <= 0'", {"desyncs", "peers"});
  expect_refused("--set prediction.decay=1s", {"prediction.decay", "prediction.others"});
  expect_refused("--preset fika --set prediction.others=repeat", {"prediction.others", "authority"});
  expect_refused("--expect 'remote_correction_size.max < 1'", {"remote_correction_size", "prediction.others"});
  expect_refused("--set prediction.others=repeat --expect 'view_lag.max < 1'", {"view_lag", "prediction.others"});
}

}  // namespace
}  // namespace netplay
