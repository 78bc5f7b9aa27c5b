#include <fmt/format.h>

#include "tests/support/program.h"

namespace netplay {
namespace {

class NeverArrives : public ProgramTest {
 protected:
  /// For 20 s with 30 ms each way, so that what is 1.17 s old at the end is overdue.
  static Json with_event(const std::string& event, const std::string& flags) {
    return json(fmt::format("--duration 20s --link perfect --delay 30ms --set 'events=[{}]' {}", event, flags));
  }
  /// Of what was made from 5 s on, all but the last 1.17 s, which are left out or count as on their way.
  static constexpr double kLostSeconds = 15 - 1.17;
};

TEST_F(NeverArrives, CommandsAndTheirShotsAreLostOnEveryTransport) {
  for (const std::string& name : transport_names()) {
    const Json result = with_event(R"({"type": "outage", "at": 5, "direction": "up"})",
                                   "--set inputs.steering=false --set bots.0.behavior=fighter --transport " + name);
    const double expected =
        find_transport(name).above_limit == AboveLimit::kStream ? kLostSeconds / (5 + kLostSeconds) : 0.75;
    EXPECT_NEAR(figure(result, "inputs_lost"), 100 * expected, 1) << name;
    EXPECT_NEAR(figure(result, "up_silence.max"), 15'000, 50) << name;
    EXPECT_LT(figure(result, "hits_confirmed"), 95) << name;
  }
}

TEST_F(NeverArrives, WhatAStallHoldsToTheEndIsLost) {
  const Json result = with_event(R"({"type": "stall", "at": 5, "for": 100})",
                                 R"(--set 'messages=[{"name": "m", "size": 9, "rate": 10, "from": "host"}]')");
  EXPECT_NEAR(figure(result, "snapshots_lost"), 100 * kLostSeconds / 20, 0.5);
  EXPECT_NEAR(result.at_path("messages.m.lost_percent").number(), 100 * kLostSeconds / 20, 1);
  EXPECT_NEAR(figure(result, "inputs_lost"), 100 * kLostSeconds / (5 + kLostSeconds), 0.5);
}

TEST_F(NeverArrives, WhatComesLateBeforeTheEndIsNotLost) {
  const Json result = with_event(
      R"({"type": "outage", "at": 5, "for": 3})",
      R"(--transport websocket --set inputs.queue_commands=1000 --set inputs.credits=1000 --set 'messages=[{"name": "m", "size": 9}]')");
  EXPECT_EQ(figure(result, "snapshots_lost"), 0);
  EXPECT_EQ(figure(result, "inputs_lost"), 0);
  EXPECT_EQ(result.at_path("messages.m.lost"), 0);
}

TEST_F(NeverArrives, SnapshotsWithNoRoomToBeSentAreLost) {
  // kcp's 2,048 segments are full after 34 s, and the rest are never sent.
  const Json result =
      with_event(R"({"type": "outage", "at": 5})", "--transport kcp --send-rate 60 --set duration=100s");
  EXPECT_NEAR(figure(result, "snapshots_lost"), 95, 0.2);
}

TEST_F(NeverArrives, ReliableMessagesAreLostAndBackOff) {
  const std::string loot =
      R"(--players 1 --set 'messages=[{"name": "m", "size": 9, "rate": 10, "delivery": "reliable_ordered"}]')";
  const Json dead = with_event(R"({"type": "outage", "at": 5})", loot)["messages"]["m"];
  EXPECT_NEAR(dead["lost_percent"].number(), 100 * kLostSeconds / 20, 1);
  // In the first second ten messages go at most 12 times each. After that one does, at most 4 times a second.
  EXPECT_LT(dead["resends"].number(), 120 + 4 * 14);
  const Json back = with_event(R"({"type": "outage", "at": 5, "for": 10})", loot)["messages"]["m"];
  EXPECT_EQ(back["lost"], 0);
  EXPECT_NEAR(back.at_path("latency.max").number(), 10'200, 200);
}

TEST_F(NeverArrives, SilenceIsTheGapBetweenPacketsThatAreRead) {
  const Json calm = with_event("", "--players 1");
  EXPECT_NEAR(figure(calm, "down_silence.max"), 50, 0.01);
  EXPECT_NEAR(figure(calm, "up_silence.p50"), 1000.0 / 60, 0.2);
  const Json frozen = with_event(R"({"type": "hitch", "at": 12, "for": 100, "players": [1]})", "--players 2");
  EXPECT_NEAR(figure(frozen["clients"].items()[0], "down_silence.max"), 50, 0.01);
  EXPECT_NEAR(figure(frozen["clients"].items()[1], "down_silence.max"), 8'025, 25);
  EXPECT_EQ(figure(with_event("", "--loss 100%"), "down_silence.max"), 20'000);
  EXPECT_LT(figure(with_event(R"({"type": "leave", "at": 5, "players": [1]})", ""), "down_silence.max"), 51);
}

TEST_F(NeverArrives, AnEntityIsMissingFromWhenItWasDue) {
  const std::string rockets = R"(--players 1 --set 'entities=[{"kind": "rocket", "spawn_rate": 10, "lifetime": 1}]')";
  EXPECT_EQ(figure(with_event("", rockets), "entities_missing"), 0);
  EXPECT_EQ(figure(with_event("", rockets + " --set snapshots.interest_radius=8m"), "entities_missing"), 0);
  // None born after 10 s is drawn. They take a second to replace the others, and the view is 0.13 s behind.
  const Json cut = with_event(R"({"type": "outage", "at": 10, "direction": "down"})", rockets);
  EXPECT_NEAR(cut.at_path("entities.rocket.missing.value").number(), 100 * (10 - 0.5 - 0.13) / 20, 0.5);
  EXPECT_NEAR(cut.at_path("entities.rocket.update_age.max").number(), 1130, 50);
  EXPECT_EQ(figure(with_event("", "--players 1"), "entities_missing"), 0);
  EXPECT_GT(figure(with_event("", "--loss 100%"), "entities_missing"), 99);
}

TEST_F(NeverArrives, AnEntityThatLivesBetweenTwoSnapshotsIsMissing) {
  // Four in five are missing for their 0.1 s. The fifth is in a snapshot, and is drawn for 0.5 s.
  const Json result = with_event(
      "", R"(--players 1 --send-rate 2 --set 'entities=[{"kind": "spark", "spawn_rate": 7.3, "lifetime": 0.1}]')");
  EXPECT_NEAR(figure(result, "entities_missing"), 100 * 0.4 / (0.4 + 0.5), 6);
}

TEST_F(NeverArrives, AnEntityBetweenTwoSnapshotsIsMissingInFramesDrawnBeforeItVanished) {
  // Two in five are missing for their 0.3 s. The other three are in a snapshot, and are drawn for 0.5 s.
  const std::string sparks = R"(--players 1 --send-rate 2 --set 'entities=[{"kind": "spark",
      "spawn_rate": 97, "lifetime": 0.3}]' --set interpolation.delay=)";
  EXPECT_NEAR(figure(with_event("", sparks + "1s"), "entities_missing"), 100 * 0.6 / (0.6 + 1.5), 2);
  // With no delay, each frame is drawn while those sparks are still alive on the host.
  EXPECT_NEAR(figure(with_event("", sparks + "0"), "entities_missing"), 100 * 0.6 / (0.6 + 1.5), 2);
}

}  // namespace
}  // namespace netplay
