#include "harness/load/load.h"
#include "harness/snapshot/interpolation_buffer.h"
#include "harness/snapshot/playback_clock.h"
#include "tests/support/program.h"

namespace netplay {
namespace {

constexpr Nanos kMs = kMillisecond;

InterpolationSettings fika_settings() {
  return load_scenario({.overrides = {{"preset", "fika", "--preset"}}}).interpolation;
}

TEST(AdaptiveClock, JitterRisesByAFifthAndFallsByAHundredth) {
  const InterpolationSettings settings = fika_settings();
  EXPECT_EQ(settings.buffer_snapshots, 16);
  PlaybackClock clock(settings);
  clock.arrive(0, 1000 * kMs);
  EXPECT_EQ(clock.delay_ns(), 50 * kMs);
  clock.arrive(50 * kMs, 1090 * kMs);
  EXPECT_EQ(clock.delay_ns(), 58 * kMs);
  clock.arrive(100 * kMs, 1140 * kMs);
  EXPECT_EQ(clock.delay_ns(), 57'920 * kMicrosecond);
  clock.arrive(150 * kMs, 9000 * kMs);
  EXPECT_EQ(clock.delay_ns(), 250 * kMs);
}

TEST(AdaptiveClock, TheOffsetIsSeededAndThenFollowsByATenth) {
  const InterpolationSettings settings = fika_settings();
  PlaybackClock clock(settings);
  clock.arrive(0, 1000 * kMs);
  EXPECT_EQ(clock.advance(1010 * kMs), (10 - 50) * kMs);
  clock.arrive(50 * kMs, 1090 * kMs);
  EXPECT_EQ(clock.advance(1100 * kMs), (100 - 4 - 58) * kMs);
}

TEST(AdaptiveClock, TheMomentWaitsRatherThanRunsBackward) {
  const InterpolationSettings settings = fika_settings();
  PlaybackClock clock(settings);
  clock.arrive(0, 1000 * kMs);
  EXPECT_EQ(clock.advance(1089 * kMs), (89 - 50) * kMs);
  // The late arrival moves the offset by 4 ms and the delay by 8.
  clock.arrive(50 * kMs, 1090 * kMs);
  EXPECT_EQ(clock.advance(1091 * kMs), (89 - 50) * kMs);
}

TEST(AdaptiveClock, GoesFromBlendingToGuessingToStale) {
  const InterpolationSettings settings = fika_settings();
  PlaybackClock clock(settings);
  const auto state_at = [&](Nanos local_ns) {
    clock.advance(local_ns);
    return clock.playback();
  };
  clock.arrive(0, 0);
  EXPECT_EQ(state_at(10 * kMs), Playback::kStale);
  clock.arrive(50 * kMs, 50 * kMs);
  EXPECT_FALSE(clock.arrive(50 * kMs, 51 * kMs));
  EXPECT_FALSE(clock.arrive(20 * kMs, 52 * kMs));
  EXPECT_EQ(state_at(99 * kMs), Playback::kInterpolating);
  EXPECT_EQ(state_at(101 * kMs), Playback::kExtrapolating);
  EXPECT_EQ(state_at(199 * kMs), Playback::kExtrapolating);
  EXPECT_EQ(state_at(201 * kMs), Playback::kStale);
}

TEST(RemoteTrack, BlendsThenExtrapolatesThenStands) {
  MemoryPool memory;
  InterpolationBuffer track(memory, 4, 100 * kMs, false);
  for (int step = 0; step < 7; ++step) ASSERT_TRUE(track.insert(step * kSecond, {1.0 * step * step, 0, 0}));
  EXPECT_FALSE(track.insert(6 * kSecond, {}));
  const auto x_at = [&](Nanos moment_ms, std::optional<Vec3> velocity = Vec3{20, 0, 0}) {
    if (!track.is_ready_for(moment_ms * kMs)) track.advance_to(moment_ms * kMs, [&] { return velocity; });
    return track.position_at(moment_ms * kMs).x;
  };
  EXPECT_NEAR(x_at(1000), 9, 1e-9) << "older than the ring, so held at its oldest";
  EXPECT_NEAR(x_at(3250), 10.75, 1e-9);
  EXPECT_NEAR(x_at(5500), 30.5, 1e-9);
  EXPECT_NEAR(x_at(6050), 37, 1e-9);
  EXPECT_NEAR(x_at(9000), 38, 1e-9);
  track.insert(10 * kSecond, {44, 0, 0});
  EXPECT_NEAR(x_at(10'050, std::nullopt), 44.1, 1e-9) << "with no velocity sent, the last two states give one";
}

TEST(RemoteTrack, TurnsEvenlyTheShortWayAndHoldsTheLastRotation) {
  const auto yaw = [](double radians, double sign = 1) {
    return Quat{0, sign * std::sin(radians / 2), 0, sign * std::cos(radians / 2)};
  };
  MemoryPool memory;
  InterpolationBuffer track(memory, 4, 100 * kMs, true);
  track.insert(0, {});
  track.set_newest_rotation(yaw(0.2));
  track.insert(kSecond, {});
  track.set_newest_rotation(yaw(3.0, -1));
  EXPECT_NEAR(radians_between(yaw(0.2), yaw(3.0, -1)), 2.8, 1e-6);
  EXPECT_NEAR(radians_between(track.rotation_at(250 * kMs), yaw(0.9)), 0, 1e-5);
  EXPECT_NEAR(radians_between(track.rotation_at(1050 * kMs), yaw(3.0)), 0, 1e-5);
}

using Interpolation = ProgramTest;

TEST_F(Interpolation, AnAdaptiveDelayGrowsOnlyWithJitter) {
  const std::string common = "--duration 20s --delay 60ms --set interpolation.delay=55ms --set interpolation.mode=";
  EXPECT_NEAR(figure(json(common + "adaptive --jitter 0"), "view_lag.mean"), 115, 0.5);
  const Json adaptive = json(common + "adaptive --jitter 40ms");
  EXPECT_GT(figure(adaptive, "view_lag.mean"), 145);
  EXPECT_LT(figure(adaptive, "frames_unbuffered"),
            figure(json(common + "fixed --jitter 40ms"), "frames_unbuffered") / 5);
}

TEST_F(Interpolation, AnInputIsNotOnScreenBeforeItHasArrived) {
  const std::string ahead =
      "--duration 10s --delay 80ms --jitter 0 --set interpolation.clock_gain=0 "
      "--set bots.0.clock_skew=1% --set interpolation.delay=0 --set authority=";
  EXPECT_GE(figure(json(ahead + "host"), "input_to_screen.min"), 160);
  EXPECT_GE(figure(json(ahead + "client --set 'bots=[{},{\"clock_skew\":\"5%\"}]'"), "input_to_screen.min"), 160);
}

TEST_F(Interpolation, TheShareOfUnbufferedFramesDoesNotHangOnTheSeed) {
  // Snapshots come every 50 ms, so a buffer of 45 ms is empty for a tenth of the time.
  for (const std::string seed : {"1", "2", "3", "4"}) {
    const Json result = json("--players 1 --duration 30s --jitter 0 --set interpolation.delay=45ms --seed " + seed);
    EXPECT_NEAR(figure(result, "frames_unbuffered"), 10, 1) << seed;
    EXPECT_NEAR(figure(result, "view_lag.count"), 30 * 60, 1) << seed;
  }
}

TEST_F(Interpolation, AnInputGrowsOldOnScreenWhileEitherLinkIsCut) {
  for (const std::string direction : {"up", "down", "both"}) {
    const Json result = json(
        "--players 2 --duration 10s --delay 30ms --jitter 0 "
        R"(--set 'events=[{"at":2,"type":"outage","for":3,"direction":")" +
        direction + "\"}]'");
    // The outage, both links, and the buffer or the wait for a snapshot and in the queue.
    EXPECT_NEAR(figure(result, "input_to_screen.max"), 3000 + 30 + 30 + 100, 60) << direction;
  }
}

TEST_F(Interpolation, AnInputGrowsOldOnScreenWhileTheHostIsFrozen) {
  const auto frozen_for = [](const std::string& seconds) {
    return json(R"(--players 2 --duration 20s --jitter 0 --set 'events=[{"at":5,"type":"hitch","host":true,"for":)" +
                seconds + R"(}]' --set 'entities=[{"kind":"guard","motion":{"type":"wander"}}]')");
  };
  EXPECT_NEAR(figure(frozen_for("10"), "input_to_screen.max"), 10'200, 150);
  // The age grows evenly from 0 to 15 s in three quarters of the frames.
  const Json to_the_end = frozen_for("15");
  EXPECT_NEAR(figure(to_the_end, "input_to_screen.mean"), 0.75 * 7500 + 100, 60);
  EXPECT_NEAR(figure(to_the_end, "update_age.max"), 15'000, 100);
  EXPECT_NEAR(to_the_end.at_path("entities.guard.update_age.max").number(), 15'000, 100);
  EXPECT_NEAR(figure(to_the_end, "input_to_screen.count"), 2 * 20 * 60, 3);
}

TEST_F(Interpolation, EveryFrameSamplesAnInputAlsoWithNoBuffer) {
  const Json result = json("--players 2 --duration 10s --link perfect --set interpolation.delay=0");
  EXPECT_NEAR(figure(result, "input_to_screen.count"), 2 * 10 * 60, 3);
}

TEST_F(Interpolation, AnOldStateHasItsOwnPlayersInputDelay) {
  const auto mean_with = [](const std::string& bots) {
    return figure(json(R"(--players 3 --duration 20s --jitter 0 --set warmup=10s --set 'bots=)" + bots +
                       R"(' --set 'snapshots.distance_rates=[{"beyond":0.1,"send_rate":0.5}]')"),
                  "input_to_screen.mean");
  };
  const std::string slow = R"({"count":1,"link":{"up":{"delay":630}}})";
  const double even_ms = mean_with(R"([{"count":3}])");
  EXPECT_NEAR(mean_with("[" + slow + R"(,{"count":2}])"), even_ms + 600.0 / 3, 10);
  EXPECT_NEAR(mean_with(R"([{"count":2},)" + slow + "]"), even_ms + 600.0 / 3, 10);
}

TEST_F(Interpolation, APlayerWhoseCommandsNeverArriveIsAsOldAsItsSession) {
  const std::string cut_off = R"(--duration 10s --set warmup=2s
      --set 'bots=[{"count":1,"link":{"up":{"loss":"100%"}}},{"count":3}]' --set authority=)";
  EXPECT_NEAR(figure(json(cut_off + "host"), "input_to_screen.max"), 12'000, 70);
  EXPECT_NEAR(figure(json(cut_off + "client"), "input_to_screen.max"), 12'000, 70);
}

TEST_F(Interpolation, RelayedPlayersAreMeasuredWhileTheHostIsFrozenToTheEnd) {
  const Json result = play(R"({"players": 2, "duration": 10, "warmup": 0, "authority": "client",
      "game": {"size": 200, "move_speed": 5}, "inputs": {"steering": false},
      "events": [{"at": 4, "type": "hitch", "host": true, "for": 100}],
      "bots": [{"script": [{"for": 100, "input": {"move_x": 1}}]}]})");
  EXPECT_NEAR(figure(result, "update_age.max"), 6000, 120);
  EXPECT_NEAR(figure(result, "remote_error.max"), 6 * 5, 1.5);
}

TEST_F(Interpolation, AnEntityThatHasDespawnedMissesNoUpdate) {
  const Json result = json(R"(--players 1 --duration 10s --jitter 0 --set interpolation.delay=2s
      --set 'entities=[{"kind":"rocket","spawn_rate":5,"lifetime":0.5}]')");
  // The link's 30 ms and the 50 ms between two snapshots, less at most one frame.
  EXPECT_NEAR(figure(result, "update_age.max"), 80 - 8.4, 8.4);
}

TEST_F(Interpolation, AnEntityAtRestInTheWrongPlaceIsSampled) {
  // The download is cut for good. Each player then walks for one more second, at 5 m/s, and stands for the rest.
  const Json result = play(R"({"players": 2, "duration": 10, "warmup": 0, "game": {"size": 200, "move_speed": 5},
      "link": {"profile": "perfect"}, "interpolation": {"max_extrapolation": 0}, "inputs": {"steering": false},
      "events": [{"at": 1, "type": "outage", "direction": "down"}],
      "bots": [{"script": [{"for": 2, "input": {"move_x": 1}}, {"for": 100, "input": {}}]}]})");
  EXPECT_NEAR(figure(result, "remote_error.p50"), 5, 0.5);
}

TEST_F(Interpolation, UpdatesGrowOldInAnOutageThatAlsoStopsThePlayers) {
  const Json result = json(R"(--duration 20s --set 'events=[{"at":5,"type":"outage","for":10}]')");
  EXPECT_NEAR(figure(result, "update_age.max"), 10'100, 100);
}

TEST_F(Interpolation, ALongDelayLosesNoSpawnedEntity) {
  const Json result = json(R"(--players 1 --duration 10s --set warmup=8s --set interpolation.delay=2.5s
      --set 'entities=[{"kind":"rocket","spawn_rate":10,"lifetime":1}]')");
  EXPECT_EQ(figure(result, "entities_missing"), 0);
}

TEST_F(Interpolation, UnderClientAuthorityEachEntityWeighsAsMuchAsARelayedPlayer) {
  // Snapshots 200 ms apart leave a buffer of 100 ms empty half of the time. The one other player is always buffered.
  const Json result = play(R"({"players": 2, "duration": 20, "authority": "client", "send_rate": 5, "input_rate": 60,
                               "link": {"jitter": 0},
                               "entities": [{"kind": "drone", "count": 9, "motion": {"type": "orbit"}},
                                            {"kind": "rock", "count": 40, "motion": {"type": "static"}}]})");
  EXPECT_NEAR(figure(result, "frames_unbuffered"), 50.0 * 9 / 10, 1.5);
  EXPECT_EQ(figure(json("scenario.json --set entities=[] --set snapshots.interest_radius=20m"), "frames_unbuffered"),
            0);
}

TEST_F(Interpolation, LateAndDoubledSnapshotsAreRefused) {
  const Json result = json("--players 2 --duration 10s --set link.duplicate=100%");
  EXPECT_NEAR(result.at_path("counts.snapshots_refused.late_or_duplicate").number(), 2 * 10 * 20, 4);
  EXPECT_EQ(figure(result, "frames_unbuffered"), 0);
}

TEST_F(Interpolation, UnderClientAuthorityStatesCrossTwoLinksAndNothingIsPredicted) {
  const Json result = json("--players 3 --duration 10s --delay 35ms --jitter 0 --set authority=client");
  for (const char* name : {"prediction_error.max", "correction_size.max", "correction_rate.value"})
    EXPECT_TRUE(result["metrics"].at_path(name).is_null()) << name;
  // The host relays at its next tick.
  EXPECT_NEAR(figure(result, "view_lag.mean"), 35 + 35 + 100 + 8.4, 8.4);
  EXPECT_LT(figure(result, "remote_error.p50"), 0.02);
}

}  // namespace
}  // namespace netplay
