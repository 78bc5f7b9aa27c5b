// Real games that are not one server with its clients on one protocol.

#include "tests/harness/live/roamer.h"
#include "tests/netem/real/loopback.h"

namespace netplay {
namespace {

using testing::HasSubstr;
using RealShapes = Roamer;

TEST_F(RealShapes, LockstepPeersRunAtTheSpeedThatTheirInputDelayAllows) {
  // Inputs that are 1 tick early allow 2 ticks in each 5 or 6, as they take 100 ms and are read at the next frame.
  const Json slow = result_of(live("--players 3 --rtt 200ms" + peers("delay=1")));
  EXPECT_GE(figure(slow, "game_speed"), 100.0 * 2 / 6 - 1);
  EXPECT_LE(figure(slow, "game_speed"), 100.0 * 2 / 5 + 1);
  EXPECT_NEAR(figure(slow, "ticks_stalled"), 100 - figure(slow, "game_speed"), 1e-6);
  EXPECT_TRUE(slow.at_path("metrics.rollback_depth.max").is_null());

  const Json full = result_of(live("--players 16 --duration 2s" + peers("depth=3")));
  EXPECT_NEAR(figure(full, "game_speed"), 100, 0.5);
  EXPECT_EQ(figure(full, "up_packet_rate.mean"), 15 * 50);
  EXPECT_EQ(figure(full, "rollback_depth.mean"), 3);
  EXPECT_NEAR(figure(full, "rollback_rate"), 5, 0.1);
  EXPECT_EQ(figure(full, "desyncs"), 0);
}

TEST_F(RealShapes, EachPairOfPeersHasALinkOfItsOwn) {
  const Json result = result_of(
      live("--players 3" + peers(), R"({"type": "outage", "at": 1, "for": 3, "players": [2], "direction": "down"})"));
  for (std::size_t peer = 0; peer < 3; ++peer)
    EXPECT_NEAR(figure(result["clients"].items().at(peer), "down_silence.max"), peer == 2 ? 3020 : 20, 0.01);
  EXPECT_NEAR(figure(result, "game_speed"), 50, 8);
}

TEST_F(RealShapes, ADesyncNamesItsTickAndThePeerThatDiffersLiveAndInSavedLogs) {
  const Json result = result_of(live("--players 3" + peers("desynced=0")), 1);
  EXPECT_THAT(finding_text(result, "desync"), has_match("at tick 150,.*'9223372036854776109' for peer 0"));
  EXPECT_EQ(figure(result, "desyncs"), 1);
  EXPECT_EQ(figure(result["clients"].items().at(0), "desyncs"), 1);
  const Json saved = result_of("measure logs/peer-*.log --tick-rate 50", 1);
  EXPECT_THAT(finding_text(saved, "desync"), HasSubstr("at tick 150,"));
  EXPECT_NEAR(figure(saved, "game_speed"), 100, 2);
  expect_exit(1, "check" + live(peers("desynced=0")).substr(4), {"FAIL", "at tick 150,"});
}

TEST_F(RealShapes, ChecksumsMustBeComparedUntilTheEnd) {
  for (const char* options : {"desynced=0 checksums_until=100", "desynced=0 offset=100000"})
    expect_exit(1, live(peers(options)), {"broken by unchecked_ticks"});
  expect_exit(1, "check" + live(peers("checksums_until=100")).substr(4), {"could not be compared"});
  // Two pairs that agree among themselves may still differ from each other.
  expect_exit(1, live("--players 4" + peers("offset=100000 alike=2")), {"broken by unchecked_ticks"});
}

TEST_F(RealShapes, PeersNeedNotAllTalkToEachOther) {
  const Json result = result_of(live("--players 3" + peers("star=1")));
  EXPECT_NEAR(figure(result, "game_speed"), 100, 0.5);
  EXPECT_EQ(figure(result["clients"].items().at(2), "up_packet_rate.mean"), 50);
}

TEST_F(RealShapes, APeerThatCatchesUpAfterAHitchHasStalledAllTheSame) {
  const Json result = result_of(live(peers("delay=100"), R"({"type": "hitch", "at": 1, "for": 1.5, "players": [1]})"));
  EXPECT_NEAR(figure(result, "game_speed"), 100, 0.5);
  EXPECT_NEAR(figure(result["clients"].items().at(1), "ticks_stalled"), 100 * 1.5 / 6, 0.5);
}

TEST_F(RealShapes, PeersThatTimeOutInAnothersHitchFail) {
  expect_exit(1, live(peers("timeout=1"), R"({"type": "hitch", "at": 4, "for": 1.5, "players": [1]})"),
              {"broken by client_gave_up"});
}

TEST_F(RealShapes, ChecksumsThatCouldShowNothingDoNotPassARule) {
  for (const char* options : {"checksum=none", "checksum=constant"})
    expect_exit(1, live("--expect 'desyncs <= 0'" + peers(options)), {"Not measured: desyncs"});
}

TEST_F(RealShapes, TicksThatWouldGiveAWrongSpeedFailTheRun) {
  EXPECT_THAT(finding_text(result_of(live(peers("every=2")), 1), "miscounted_ticks"), HasSubstr("skip"));
  std::string flags = peers();
  flags.replace(flags.find("50"), 2, "30");
  EXPECT_THAT(finding_text(result_of(live(flags), 1), "miscounted_ticks"), HasSubstr("50 `tick` probes a second"));
}

TEST_F(RealShapes, PeersThatKnowEachOtherByAddressDoNotSurviveARebind) {
  const Json result = result_of(live(peers(), R"({"type": "rebind", "at": 1, "players": [0]})"), 1);
  EXPECT_THAT(finding_text(result, "unserved_client"), has_match("reached peer [01] .* the rebind at 1 s"));
  EXPECT_LT(figure(result, "game_speed"), 25);
}

TEST_F(RealShapes, ASweepPassesEachInputDelayToPeersInTicks) {
  const Json sweep = result_of(
      "sweep --clock virtual --players 2 --duration 3s --link perfect --rtt 120ms --expect 'game_speed > 99%'"
      " --vary 'rollback.input_delay=1 tick,200ms'" +
      fmt::format(" --set tick_rate=50 --peer '{} peer {{player}} {{peers}} delay={{rollback.input_delay}}'",
                  program()));
  EXPECT_THAT(write_json(sweep["recommended"]["settings"]), HasSubstr("200ms"));
}

TEST_F(RealShapes, TcpAndUdpShareOneLinkAndOneAddress) {
  const Json result = result_of(live("--players 1 --protocol tcp,udp" + game("", "login=once")));
  EXPECT_EQ(notes("server", "accepted").at(0).at(0), notes("server", "player").at(0).at(1));
  EXPECT_NEAR(figure(result, "join_time.max"), 250, 0.01);
  // The login's SYN has 20 B of IP and 40 B of TCP. A command has 28 B of headers, and at most 6 B of text.
  EXPECT_EQ(result.at_path("metrics.up_packet_size.warmup"), Json(60));
  EXPECT_EQ(figure(result, "up_packet_size.max"), 34);
}

TEST_F(RealShapes, TheTrafficOfOneProtocolDoesNotHideThatTheOtherIsDead) {
  const auto command = [](const std::string& server_options) {
    return live("--protocol udp,tcp" + game("heartbeat=1 " + server_options, "login=once"));
  };
  expect_exit(0, command(""), {"PASS"});
  EXPECT_THAT(finding_text(result_of(command("answers_until=100"), 1), "unserved_client"), HasSubstr("UDP port"));
  EXPECT_THAT(finding_text(result_of(command("answers_until=0"), 1), "unserved_client"), HasSubstr("UDP port"));
}

TEST_F(RealShapes, AListenServersOwnPlayerCounts) {
  const Json result =
      result_of(live("--expect 'worst_client.up_silence.max < 1s' --expect 'worst_client.prediction_error.max < 1m'" +
                     game("host=me host_error=2")),
                1);
  const Json& host = result["clients"].items().at(2);
  EXPECT_EQ(host["host"], Json(true));
  EXPECT_EQ(figure(host, "prediction_error.min"), 2);
  EXPECT_EQ(result["expectations"].items().at(1)["passed"], Json(true));
  EXPECT_EQ(result["expectations"].items().at(2)["client"], Json(2));
}

TEST_F(RealShapes, AListenServersPlayerNeedsNoApplyProbesButMustNotHangOrShareAnId) {
  EXPECT_EQ(figure(result_of(live("--repeat 2" + game("host=me"))), "inputs_lost"), 0);
  EXPECT_THAT(finding_text(result_of(live(game("host=me host_hangs=100")), 1), "silent_client"),
              HasSubstr("the server's own player 'me'"));
  expect_exit(2, live(game("host=0")), {"another id"});
}

TEST_F(RealShapes, AServerThatIsStillStartingHasTheWarmUpToOpenItsPort) {
  const int port = LoopbackSocket().port();
  const Background late("late", fmt::format("sh -c 'sleep 1; exec {} server {} host=me'", program(), port));
  const Json result =
      result_of(live(fmt::format(" --duration 1s --set warmup=5s --clock real --to {} ", port) + client()));
  EXPECT_GT(figure(result, "down_packet_rate.mean"), 0);
}

TEST_F(RealShapes, AServerMayHaveAFixedPortOrBeRunningAlready) {
  const int port = LoopbackSocket().port();
  const std::string to = fmt::format(" --duration 1s --to {} ", port);
  const std::string server = fmt::format("{} server {}", program(), port);
  EXPECT_EQ(figure(result_of(live(to + "--repeat 2 --server '" + server + "'" + client())), "inputs_lost"), 0);
  expect_exit(3, live(to + "--clock real" + client()), {"nothing listens at"});

  const Background running("running", server + " host=me");
  running.await_line("predict");
  const Json result = result_of(live(to + "--clock real" + client()));
  EXPECT_GT(figure(result, "down_packet_rate.mean"), 0);
  EXPECT_GE(figure(result, "join_time.min"), 100);
  expect_exit(3, live(to + "--server '" + server + "'" + client()), {"already listens"});
  expect_exit(2, live(to + client()), {"cannot be on the virtual clock"});
  expect_exit(2, live(to + "--clock real" + client(), R"({"type": "hitch", "at": 0, "for": 1, "host": true})"),
              {"cannot freeze"});
}

TEST_F(RealShapes, WhatAShapeCannotHaveIsRefused) {
  expect_refused("live --peer a --server b", {"--peer and --server"});
  expect_refused("live --peer a --players 17", {"2 to 16"});
  expect_refused("live --peer a --protocol tcp", {"only over udp"});
  expect_refused("live --server a --client 'b {peers}'", {"{peers} is for --peer"});
  expect_refused(R"(live --peer a --set 'events=[{"type":"hitch","at":1,"for":1,"host":true}]')", {"no host"});
  expect_refused("live --to 7777 --client a --jobs 2", {"share the server's port"});
  write("peers.json", R"({"preset": "ggpo"})");
  expect_refused("live peers.json --server a --client b", {"--peer"});
}

}  // namespace
}  // namespace netplay
