#include "harness/snapshot/lag_compensation.h"

#include "harness/load/load.h"
#include "tests/support/program.h"

namespace netplay {
namespace {

/// Ticks of 10 ms, up to tick 200. Slot 0 moves a metre a tick; slot 1 is there for ticks 150 to 179, and from 195.
struct FilledRing {
  explicit FilledRing(const std::string& clamp)
      : scenario(load_scenario({.overrides = {{"players", "2", "test"},
                                              {"tick_rate", "100", "test"},
                                              {"lag_compensation.max_rewind", "200ms", "test"},
                                              {"lag_compensation.history", "60 ticks", "test"},
                                              {"lag_compensation.clamp", clamp, "test"}}})),
        ring(scenario.lag_compensation, scenario.rates, scenario.schema) {
    for (int tick = 0; tick <= 200; ++tick) capture(tick);
  }
  void capture(int tick) {
    const int generation = tick >= 195 ? 2 : static_cast<int>(tick >= 150 && tick < 180);
    ring.capture(tick, std::vector<Placement>{{{1.0 * tick, 0, 0}, 1}, {{}, static_cast<std::uint8_t>(generation)}});
  }
  double granted(double claim, int round_trip_ms) { return ring.rewind(claim, round_trip_ms * kMillisecond).tick(); }

  Scenario scenario;
  LagCompensation ring;
};

TEST(RewindRing, BlendsBetweenTicks) {
  FilledRing filled("lenient");
  const LagCompensation::Rewind rewind = filled.ring.rewind(190.25, 0);
  EXPECT_EQ(rewind.bodies().position(0), (Vec3{190.25, 0, 0}));
  EXPECT_FALSE(rewind.clamped());
  EXPECT_EQ(rewind.bodies().position(1), std::nullopt);
}

TEST(RewindRing, ASlotsEarlierHolderCannotBeHit) {
  FilledRing filled("lenient");
  EXPECT_EQ(filled.ring.rewind(170, kSecond).bodies().position(1), std::nullopt);
  EXPECT_NE(filled.ring.rewind(197, kSecond).bodies().position(1), std::nullopt);
}

TEST(RewindRing, CaptureInsideARewindIsAnError) {
  FilledRing filled("lenient");
  {
    const LagCompensation::Rewind rewind = filled.ring.rewind(195, 0);
    EXPECT_THROW(filled.capture(201), std::logic_error);
  }
  EXPECT_NO_THROW(filled.capture(201));
}

TEST(RewindRing, TheLenientClampAddsTheRoundTrip) {
  FilledRing filled("lenient");
  EXPECT_EQ(filled.granted(0, 70), 200 - 20 - 7);
  EXPECT_EQ(filled.granted(174, 70), 174);
  EXPECT_EQ(filled.granted(0, 900), 200 - 60);
  EXPECT_EQ(filled.granted(230, 70), 200);
  const RewindCounts& counts = filled.ring.counts();
  EXPECT_EQ(counts.clamped_claims, 3);
  EXPECT_EQ(counts.captured_ticks, 201);
  EXPECT_EQ(counts.adopted_bodies, 3);
  EXPECT_EQ(counts.released_bodies, 1);
}

TEST(RewindRing, TheStrictClampTakesTheLesser) {
  FilledRing filled("strict");
  EXPECT_EQ(filled.granted(0, 70), 200 - 7 - 2);
  EXPECT_EQ(filled.granted(0, 900), 200 - 20);
}

class Shots : public ProgramTest {
 protected:
  static Json snipe(const std::string& flags) {
    return play(R"({"players": 1, "duration": 15, "link": {"rtt": 140, "jitter": 0}, "bots": [{"behavior": "sniper"}],
      "entities": [{"kind": "duck", "compensated": true, "motion": {"type": "orbit", "radius": 15, "speed": 4}}]})",
                flags);
  }
};

TEST_F(Shots, ARewindFindsTheTargetWhereItWasDrawn) {
  const Json result = snipe("");
  EXPECT_EQ(figure(result, "hits_confirmed"), 100);
  EXPECT_LT(figure(result, "rewind_error.max"), 0.005);
  const double behind_ms = figure(result, "view_lag.mean") + figure(result, "input_delay.mean");
  EXPECT_NEAR(figure(result, "rewind_time.mean"), behind_ms + 8, 10);
  EXPECT_NEAR(figure(result, "hit_behind.mean"), 4 * figure(result, "rewind_time.mean") / 1000, 0.01);
}

TEST_F(Shots, WithoutARewindTheErrorIsSpeedTimesLag) {
  const Json result = snipe("--set lag_compensation.enabled=false");
  EXPECT_EQ(figure(result, "hits_confirmed"), 0);
  EXPECT_NEAR(figure(result, "rewind_error.mean"), 4 * (0.140 + 0.100 + 2 / 60.0), 4 / 60.0);
}

TEST_F(Shots, ALiarShowsInItsOwnClampedRewinds) {
  const Json result = play(R"({"players": 3, "duration": 10, "game": {"knockback": 0}, "bots": [{"behavior": "sniper"},
    {"behavior": "sniper", "claim_offset": "700ms"}, {"behavior": "sniper", "claim_offset": "-700ms"}]})");
  const std::vector<Json>& clients = result["clients"].items();
  EXPECT_EQ(figure(clients[0], "rewinds_clamped"), 0);
  EXPECT_EQ(figure(clients[1], "rewinds_clamped"), 100);
  EXPECT_NEAR(figure(clients[1], "rewind_time.mean"), 250 + 60, 6);
  EXPECT_EQ(figure(clients[2], "rewinds_clamped"), 100);
  EXPECT_EQ(figure(clients[2], "rewind_time.max"), 0);
}

TEST_F(Shots, ThePeekersAdvantageIsInputDelayPlusViewLag) {
  const Json result = json("--duration 10s --rtt 130ms --jitter 0");
  EXPECT_NEAR(figure(result, "input_to_screen.mean"),
              figure(result, "input_delay.mean") + figure(result, "view_lag.mean"), 9);
}

}  // namespace
}  // namespace netplay
