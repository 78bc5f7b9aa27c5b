// Host hitches, rebinds, narrow MTUs and peers that leave, in simulated runs.

#include "tests/support/program.h"

namespace netplay {
namespace {

using testing::HasSubstr;

class ConnectionEvents : public ProgramTest {
 protected:
  /// 20 s at 50 ticks and 25 snapshots a second, with a round trip of 100 ms and no loss.
  static Json hosted(const std::string& events, const std::string& flags = "") {
    return play(fmt::format(R"({{"players": 2, "duration": 20, "tick_rate": 50, "send_rate": 25,
                                 "link": {{"profile": "perfect", "rtt": 100}}, "events": [{}]}})",
                            events),
                flags);
  }
  static Json among_peers(const std::string& events, const std::string& flags = "", int code = 0) {
    return play(fmt::format(R"({{"preset": "ggrs", "players": 3, "duration": 20, "expect": ["desyncs <= 0"],
                                 "link": {{"profile": "perfect", "rtt": 100}}, "events": [{}]}})",
                            events),
                flags, code);
  }
  static double of_client(const Json& result, std::size_t client, const std::string& name) {
    return figure(result["clients"].items().at(client), name);
  }
};

TEST_F(ConnectionEvents, AFrozenHostSendsAndReadsNothingAndThenCatchesUp) {
  const Json result =
      hosted(R"({"type": "hitch", "at": 5, "for": 1, "host": true})", "--set inputs.queue_commands=100");
  EXPECT_EQ(figure(result, "down_silence.max"), 1000 + 40);
  EXPECT_NEAR(figure(result, "up_silence.max"), 1010, 10);
  EXPECT_EQ(figure(result, "snapshot_size.count"), 2 * 20 * 25);
  EXPECT_EQ(figure(result, "inputs_lost"), 0);
  EXPECT_EQ(result.at_path("counts.samples_unmeasured"), Json(0));
}

TEST_F(ConnectionEvents, AfterARebindTheSnapshotsOfOneRoundTripAreLost) {
  const Json result = hosted(R"({"type": "rebind", "at": 5, "players": [1]})");
  // Those are the ones sent from 50 ms before the rebind until a new packet arrives, 50 to 70 ms after it.
  EXPECT_EQ(result.at_path("link.down.dropped.old_address"), Json(3));
  EXPECT_EQ(of_client(result, 1, "down_silence.max"), 4 * 40);
  EXPECT_EQ(of_client(result, 0, "down_silence.max"), 40);
  EXPECT_EQ(of_client(result, 1, "recovery_time.max"), 80 + 50);
  EXPECT_EQ(of_client(result, 0, "recovery_time.max"), 0);
}

TEST_F(ConnectionEvents, ARebindOverTcpMakesThePlayerJoinAgain) {
  const Json result = hosted(R"({"type": "rebind", "at": 5, "players": [1]})", "--transport websocket");
  EXPECT_NEAR(of_client(result, 1, "recovery_time.max"), of_client(result, 1, "join_time.max"), 40);
}

TEST_F(ConnectionEvents, AJoinWaitsForASnapshotAndThenForItsCommandsToFillTheQueue) {
  // The first command is made within a tick of the snapshot, and the second one fills the queue a tick later.
  const double wait_ms = of_client(hosted(R"({"type": "join", "at": 5, "players": [1]})"), 1, "join_time.max");
  EXPECT_GE(wait_ms, 50 + 20 + 50);
  EXPECT_LE(wait_ms, 50 + 20 + 20 + 50 + 20);
}

TEST_F(ConnectionEvents, OverlappingInterruptionsHaveOneRecoveryAndAnEndlessOneHasNone) {
  const Json result = hosted(
      R"({"type": "outage", "at": 5, "for": 2, "players": [0]}, {"type": "stall", "at": 6, "for": 2, "players": [0]},
                                {"type": "hitch", "at": 7.5, "for": 1, "host": true}, {"type": "outage", "at": 15, "players": [1]})");
  EXPECT_EQ(of_client(result, 0, "recovery_time.count"), 1);
  EXPECT_LT(of_client(result, 0, "recovery_time.max"), 500);
  EXPECT_TRUE(result["clients"].items().at(1).at_path("metrics.recovery_time.max").is_null());
}

TEST_F(ConnectionEvents, TheAdviceForANarrowMtuMakesEveryPacketFit) {
  const std::string crowd = R"(--set link.mtu=576 --set 'entities=[{"kind":"npc","count":100,"motion":"wander"}]' )";
  for (const std::string transport : {"udp", "enet", "webrtc"}) {
    const Json finding = finding_of(hosted("", crowd + "--transport " + transport), "over_mtu");
    const Json cured = hosted("", fmt::format("{}--transport {} --set transport.max_payload={}", crowd, transport,
                                              finding["set"]["transport.max_payload"].number()));
    EXPECT_LE(figure(cured, "down_packet_size.max"), 576) << transport;
    EXPECT_GE(figure(cured, "down_packet_size.max"), 570) << transport;
  }
}

TEST_F(ConnectionEvents, TcpFitsItsSegmentsToTheMtuThatTheLinkHasWhenItConnects) {
  const std::string crowd = R"(--transport websocket --set 'entities=[{"kind":"npc","count":100,"motion":"wander"}]')";
  const Json clamped = hosted("", crowd + " --set link.mtu=576");
  EXPECT_EQ(figure(clamped, "down_packet_size.max"), 576);
  EXPECT_EQ(figure(clamped, "snapshots_lost"), 0);
  const Json narrowed = hosted(R"({"type": "link", "at": 5, "link": {"mtu": 576}})", crowd);
  EXPECT_EQ(finding_of(narrowed, "over_mtu")["set"]["transport.max_payload"], Json(576 - 40));
}

TEST_F(ConnectionEvents, PeersPlayOnInSyncWhenOneLeaves) {
  for (const char* flags : {"", "--preset lockstep --set 'rollback.input_delay=5 ticks'", "--game pitch"}) {
    const Json result = among_peers(R"({"type": "leave", "at": 5, "players": [1]})", flags);
    for (std::size_t peer = 0; peer < 3; ++peer) EXPECT_NEAR(of_client(result, peer, "game_speed"), 100, 0.5) << flags;
    EXPECT_NEAR(of_client(result, 1, "prediction_error.count"), 5 * 60, 8);
    EXPECT_NEAR(of_client(result, 2, "prediction_error.count"), 20 * 60, 8);
    EXPECT_EQ(of_client(result, 0, "up_packet_rate.mean"), (5 * 120 + 15 * 60) / 20);
  }
  among_peers(R"({"type": "leave", "at": 5, "players": [0]}, {"type": "leave", "at": 9, "players": [2]})",
              "--loss 20% --repeat 20");
}

TEST_F(ConnectionEvents, ThePeerThatIsCutOffIsDroppedAfterTheTimeout) {
  for (const char* event : {R"("type": "outage", "for": 5)", R"("type": "outage", "direction": "down")",
                            R"("type": "hitch", "for": 5)", R"("type": "rebind")"}) {
    for (const char* flags : {"--players 3", "--players 2"}) {
      const Json result = among_peers(fmt::format(R"({{{}, "at": 5, "players": [1]}})", event), flags, 1);
      EXPECT_THAT(result["findings"].items().at(0)["text"].text(), HasSubstr("Peer 1 was dropped")) << event << flags;
      // The others wait for the 2 s of the timeout, less the few ticks that they can predict.
      EXPECT_NEAR(of_client(result, 0, "game_speed"), 91, 1.5) << event << flags;
      EXPECT_EQ(figure(result, "desyncs"), 0);
    }
  }
}

}  // namespace
}  // namespace netplay
