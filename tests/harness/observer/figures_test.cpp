// Each figure against the arithmetic that defines it.

#include "tests/support/program.h"

namespace netplay {
namespace {

using Figures = ProgramTest;

TEST_F(Figures, DelaysAddUp) {
  const Json result = json("--duration 10s --tick-rate 50 --delay 65ms --jitter 0 --set interpolation.delay=130ms");
  EXPECT_NEAR(figure(result, "rtt.mean"), 130, 0.2);
  EXPECT_NEAR(figure(result, "view_lag.min"), 65 + 130, 0.01);
  EXPECT_NEAR(figure(result, "view_lag.max"), 65 + 130, 0.01);
  // A command waits up to a tick for the host, and one more in a queue two deep.
  EXPECT_GE(figure(result, "input_delay.min"), 65 + 20);
  EXPECT_LE(figure(result, "input_delay.max"), 65 + 40);
}

TEST_F(Figures, ACommandIsLostOnlyWithAllItsCopies) {
  for (const int copies : {1, 2, 3}) {
    const Json result = json("--duration 40s --rtt 200ms --loss 30% --set inputs.redundancy=" + std::to_string(copies));
    EXPECT_NEAR(figure(result, "inputs_lost") / (100 * std::pow(0.3, copies)), 1, 0.15) << copies;
    EXPECT_NEAR(figure(result, "snapshots_lost"), 30, 2.5);
  }
}

TEST_F(Figures, AClientsOwnStatesAreLostAsOftenAsItsUplinkLosesPackets) {
  const Json result = json("--duration 40s --set authority=client --set link.up.loss=30%");
  EXPECT_NEAR(figure(result, "states_lost"), 30, 2.5);
  EXPECT_EQ(figure(result, "snapshots_lost"), 0);
}

TEST_F(Figures, PacketRatesFollowTheSettingsEvenWhenTheyDoNotDivide) {
  const Json result = json("--players 3 --duration 10s --tick-rate 64 --send-rate 27 --input-rate 37 --jitter 0");
  EXPECT_EQ(figure(result, "down_packet_rate.mean"), 27);
  EXPECT_NEAR(figure(result, "up_packet_rate.mean"), 37, 0.2);
  EXPECT_NEAR(figure(result, "down_bandwidth.mean"), 27 * figure(result, "down_packet_size.mean") * 8 / 1000, 1e-4);
  EXPECT_NEAR(figure(result, "host_bandwidth.mean"), 3 * figure(result, "down_bandwidth.mean"), 1e-4);
}

TEST_F(Figures, TrafficAddsUpExactly) {
  const Json result = json("--duration 5s --loss 9% --ip v6 --set transport.overhead=7");
  EXPECT_NEAR(figure(result, "down_packet_size.mean") - figure(result, "snapshot_size.mean"), 40 + 8 + 7, 1e-4);
  for (const char* direction : {"down", "up"}) {
    const Json& traffic = result["traffic"][direction];
    EXPECT_EQ(traffic["header_bytes"], 55 * traffic["packets"].number());
    EXPECT_EQ(traffic["wire_bytes"], traffic["header_bytes"].number() + traffic["payload_bytes"].number());
    double bits = 0;
    for (const JsonMember& label : traffic["payload_bits"].members()) bits += label.value.number();
    EXPECT_EQ(bits, 8 * traffic["payload_bytes"].number());
    EXPECT_EQ(result["link"][direction]["sent"], traffic["packets"]);
  }
}

TEST_F(Figures, AnOrbitIsDrawnAlongItsChords) {
  const Json result = play(R"({"players": 1, "duration": 20, "tick_rate": 120, "send_rate": 8, "frame_rate": 97,
    "link": {"jitter": 0}, "interpolation": {"delay": 200},
    "entities": [{"kind": "moon", "motion": {"type": "orbit", "radius": 3, "speed": 12}}]})");
  const double sagitta_m = 3 * (1 - std::cos(12.0 / 3 / 8 / 2));
  EXPECT_NEAR(figure(result, "remote_error.max"), sagitta_m, 0.002);
  EXPECT_NEAR(figure(result, "remote_error.mean"), sagitta_m * 2 / 3, 0.002);
  EXPECT_NEAR(figure(result, "update_age.mean"), 30 + 125 / 2.0, 1);
}

TEST_F(Figures, AnOutageIsBufferedThenExtrapolatedThenFrozen) {
  const Json result = play(R"({"players": 2, "duration": 10, "frame_rate": 200, "link": {"jitter": 0},
    "interpolation": {"delay": 150, "max_extrapolation": 220},
    "events": [{"at": 3.01, "type": "outage", "for": 0.8, "direction": "down"}]})");
  // 16 snapshots are lost, so 850 ms pass between two.
  EXPECT_NEAR(figure(result, "frames_unbuffered"), (850 - 150) / 100.0, 0.06);
  EXPECT_NEAR(figure(result, "frames_frozen"), (850 - 150 - 220) / 100.0, 0.06);
  EXPECT_EQ(figure(result, "snapshots_lost"), 8);
  EXPECT_NEAR(figure(result, "view_lag.max"), 180, 0.01);
}

TEST_F(Figures, ADisplacementIsOneCorrectionOfItsSizeThatFades) {
  const Json result = play(R"({"players": 1, "duration": 15, "bots": [{"behavior": "idle"}], "frame_rate": 500,
    "prediction": {"smoothing": 300}, "events": [{"at": 4, "type": "displace", "by": [1.5, 0, -2]}]})");
  EXPECT_NEAR(figure(result, "correction_size.max"), 2.5, 1e-6);
  EXPECT_NEAR(figure(result, "prediction_error.max"), 2.5, 1e-6);
  EXPECT_NEAR(figure(result, "correction_rate"), 4, 1e-6);
  EXPECT_NEAR(figure(result, "correction_distance"), 10, 1e-6);
  // The area under 2.5 m x exp(-t / 150 ms), over 15 s.
  EXPECT_NEAR(figure(result, "smoothing_offset.mean"), 2.5 * 0.150 / 15, 0.0005);
  const Json& worst = result["worst_moments"].items().at(0);
  EXPECT_EQ(worst["cause"], "world");
  EXPECT_EQ(worst["field"], "position");
  EXPECT_NEAR(worst["seconds"].number(), 4.03, 0.06);
}

TEST_F(Figures, PlayersMeetThingsThatTheyCouldNotKnow) {
  const std::string crowded = "--players 6 --duration 10s --set game.size=8m ";
  EXPECT_GT(json(crowded + "--set game.knockback=0 --set bots.0.behavior=chase")["correction_causes"]["world"].number(),
            0);
  EXPECT_GT(json(crowded + "--set game.collisions=false")["correction_causes"]["world"].number(), 0);
  EXPECT_EQ(figure(json(crowded + "--set game.knockback=0 --set game.collisions=false"), "prediction_error.max"), 0);
}

TEST_F(Figures, OneBadLinkCannotHideFromAWorstClientRule) {
  const Json result = play(R"({"players": 10, "duration": 10, "bots": [{"count": 9}, {"link": {"loss": "40%"}}],
    "expect": ["snapshots_lost < 10%", "worst_client.snapshots_lost < 10%"]})",
                           "", 1);
  const std::vector<Json>& verdicts = result["expectations"].items();
  EXPECT_EQ(verdicts[0]["passed"], true);
  EXPECT_EQ(verdicts[1]["passed"], false);
  EXPECT_EQ(verdicts[1]["value"], figure(result["clients"].items()[9], "snapshots_lost"));
  EXPECT_NEAR(verdicts[1]["value"].number(), 10 * verdicts[0]["value"].number(), 1e-6);
}

TEST_F(Figures, ARuleOnWhatWasNotMeasuredFails) {
  const Json result = json("--players 1 --duration 2s --expect 'remote_error.max < 1km'", 1);
  EXPECT_TRUE(result["expectations"].items()[0]["value"].is_null());
}

TEST_F(Figures, TheSeedDecidesEverything) {
  const std::string flags = "--duration 3s --link awful --seed ";
  EXPECT_EQ(json(flags + "8"), json(flags + "8"));
  EXPECT_NE(json(flags + "8")["metrics"], json(flags + "9")["metrics"]);
}

}  // namespace
}  // namespace netplay
