// What gets sent, and how a client's copy of the world recovers.

#include <fmt/format.h>

#include "harness/load/load.h"
#include "harness/play/play.h"
#include "tests/support/program.h"

namespace netplay {
namespace {

Json audited(const std::string& scenario) {
  return play_to_json(load_scenario({.scenario = "test", .document = parse_json(scenario, "test")}),
                      {.match = {.audits = true}});
}

/// One idle player on a steady link, for 10 s at 20 snapshots a second.
Json watch(const std::string& keys) {
  return audited(fmt::format(R"({{"players": 1, "duration": 10, "bots": [{{"behavior": "idle"}}], {}}})", keys));
}

double bits_of(const Json& result, const std::string& label) {
  return result["traffic"]["down"]["payload_bits"][label].optional_number().value_or(0);
}

double last_of(const Json& result, const char* series) {
  return result["timeline"]["series"][series]["values"].items().back().number();
}

TEST(Snapshots, OnlyChangesAreSent) {
  const std::string crates = R"("link": {"profile": "perfect"}, "entities": [{"kind": "crate", "count": 7, "fields": [
    {"name": "fixed", "type": "uint", "bits": 11}, {"name": "lid", "type": "uint", "bits": 5, "changes": 2}]}])";
  const Json delta = watch(crates);
  EXPECT_EQ(bits_of(delta, "crate.fixed"), 0);
  EXPECT_EQ(bits_of(delta, "crate.lid"), 7 * 5 * 2 * 10);
  EXPECT_EQ(bits_of(watch(crates + R"(, "snapshots": {"delta": false})"), "crate.fixed"), 7 * 11 * 200);
}

TEST(Snapshots, AFieldsRateOverridesItsKinds) {
  const Json result = watch(R"("entities": [{"kind": "cart", "send_rate": 4, "fields": [
    {"name": "slow", "type": "uint", "bits": 13, "changes": 100},
    {"name": "fast", "type": "uint", "bits": 13, "changes": 100, "send_rate": 10}]}])");
  EXPECT_EQ(bits_of(result, "cart.slow"), 13 * 4 * 10);
  EXPECT_EQ(bits_of(result, "cart.fast"), 13 * 10 * 10);
}

TEST(Snapshots, ALostChangeIsSentUntilItIsAcknowledged) {
  const Json result = watch(R"("link": {"delay": 0, "jitter": 0, "down": {"loss": "50%"}}, "entities": [{"kind": "door",
    "count": 200, "send_rate": 10, "fields": [{"name": "open", "type": "uint", "bits": 3, "changes": 0.5}]}],
    "transport": {"max_payload": 9000})");
  EXPECT_NEAR(bits_of(result, "door.open") / (200 * 3 * 5), 2, 0.6);
}

TEST(Snapshots, SpawnedEntitiesAreDrawnForTheirLifetime) {
  const Json result =
      watch(R"("game": {"size": 900}, "entities": [{"kind": "dart", "spawn_rate": 3, "lifetime": 1.5}])");
  EXPECT_NEAR(result.at_path("entities.dart.remote_error.count").number(), 3 * 1.5 * 600, 150);
  EXPECT_LT(result.at_path("entities.dart.remote_error.p95").number(), 0.005);
}

TEST(Snapshots, OnlyWhatIsInTheAreaOfInterestIsSent) {
  const Json result = watch(R"("snapshots": {"interest_radius": 9}, "entities": [
    {"kind": "near", "motion": {"type": "orbit", "radius": 8}}, {"kind": "far", "motion": {"type": "orbit", "radius": 10}}],
    "events": [{"at": 4, "type": "displace", "by": [19.5, 0, 0]}])");
  EXPECT_NEAR(result.at_path("entities.near.update_age.count").number(), 4 * 60, 15);
  EXPECT_EQ(bits_of(result, "far.position"), 0);
}

std::string crowd(const std::string& snapshots) {
  return R"("snapshots": )" + snapshots + R"(, "link": {"jitter": 0, "down": {"loss": "6%"}}, "repeat": 6, "entities": [
    {"kind": "boss", "count": 10, "priority": 4, "motion": {"type": "orbit"},
     "fields": [{"name": "state", "type": "bytes", "size": 230, "changes": 50}]},
    {"kind": "imp", "count": 10, "motion": {"type": "orbit"},
     "fields": [{"name": "state", "type": "bytes", "size": 230, "changes": 50}]}])";
}

TEST(Snapshots, FragmentsAreLostTogetherAndSplitPacketsAlone) {
  const Json fragments = watch(crowd(R"({"oversize": "fragment"})"));
  const Json split = watch(crowd(R"({"oversize": "split"})"));
  EXPECT_EQ(figure(fragments, "down_packet_rate.p50"), 4 * 20);
  EXPECT_NEAR(figure(fragments, "snapshots_lost"), 100 * (1 - std::pow(0.94, 4)), 3.5);
  // Data is 30 ms old on arrival, 25 ms more on average, and 50 ms more for each loss in a row.
  const auto age_ms = [](double loss) { return 55 + 50 * loss / (1 - loss); };
  EXPECT_NEAR(figure(fragments, "update_age.mean"), age_ms(1 - std::pow(0.94, 4)), 5);
  EXPECT_NEAR(figure(split, "update_age.mean"), age_ms(0.06), 4);
  EXPECT_LE(figure(split, "down_packet_size.max"), 1428);
}

TEST(Snapshots, PrioritiesShareABudget) {
  const Json result = watch(crowd(R"({"oversize": "prioritize", "budget": 800})"));
  EXPECT_LE(figure(result, "snapshot_size.max"), 800);
  EXPECT_NEAR(bits_of(result, "boss.state") / bits_of(result, "imp.state"), 4, 0.6);
  EXPECT_GT(result.at_path("entities.imp.update_age.mean").number(),
            2 * result.at_path("entities.boss.update_age.mean").number());
}

TEST(Snapshots, APlayerCountsOnlyWhileItIsThere) {
  const Json result = audited(R"({"players": 3, "duration": 10, "events": [{"at": 6, "type": "join", "players": [1]},
    {"at": 2, "type": "leave", "players": [2]}, {"at": 7, "type": "join", "players": [2]}]})");
  EXPECT_EQ(figure(result["clients"].items()[1], "snapshot_size.count"), 4 * 20);
  EXPECT_EQ(figure(result["clients"].items()[2], "snapshot_size.count"), 5 * 20);
  EXPECT_EQ(figure(result, "inputs_lost"), 0);
}

void expect_recovered(const std::string& keys, const std::string& direction, int outage_seconds) {
  SCOPED_TRACE(fmt::format("{} for {} s with {}", direction, outage_seconds, keys));
  // A stream backs off, so it can take as long again to notice that the link is back.
  const int seconds_after = 12 + outage_seconds / (keys.find("kcp") == std::string::npos ? 20 : 1);
  const Json result = audited(fmt::format(
      R"({{"players": 2, "duration": {}, "frame_rate": 7, "game": {{"collisions": false, "knockback": 0}},
      "bots": [{{"behavior": "circle"}}], "events": [{{"at": 1, "type": "outage", "for": {}, "direction": "{}"}}], {}}})",
      outage_seconds + seconds_after, outage_seconds, direction, keys));
  EXPECT_EQ(last_of(result, "frames_unbuffered"), 0);
  EXPECT_NEAR(last_of(result, "rtt"), 60, 10);
  if (result["scenario"]["authority"] == "client") return;
  EXPECT_EQ(last_of(result, "corrections"), 0);
  EXPECT_NEAR(last_of(result, "queue_depth"), 2, 1.5);
}

TEST(Outages, EverythingRecoversFromOneThatOutlastsTheBaselinesAndTheStamps) {
  for (const char* direction : {"down", "up", "both"}) {
    for (const char* keys :
         {R"("snapshots": {"oversize": "fragment"})", R"("snapshots": {"oversize": "split"})",
          R"("snapshots": {"oversize": "prioritize"})", R"("authority": "client")", R"("transport": {"name": "kcp"})",
          R"("inputs": {"on_starved": "repeat", "credits": 1})"}) {
      for (const int seconds : {4, 53}) expect_recovered(keys, direction, seconds);
    }
  }
}

TEST(Outages, EverythingRecoversFromOneThatWrapsSixteenBits) {
  // 65,536 snapshots take 256 s.
  for (const char* direction : {"down", "up", "both"}) {
    for (const std::string oversize : {"fragment", "split"}) {
      expect_recovered(R"("tick_rate": 256, "send_rate": 256, "input_rate": 256, "link": {"jitter": 0},
                          "snapshots": {"oversize": ")" +
                           oversize + "\"}",
                       direction, 256);
    }
  }
}

TEST(Outages, AnAcknowledgementFromBeforeTheWrapConfirmsNothing) {
  // After 64 deltas each rock takes a packet, so 65,536 units take 56.9 s. Then the old acknowledgement fits a new one.
  for (int outage_ms = 56'700; outage_ms < 57'000; outage_ms += 50) {
    SCOPED_TRACE(outage_ms);
    EXPECT_NO_THROW(audited(fmt::format(
        R"({{"players": 1, "duration": 60, "tick_rate": 20, "frame_rate": 1, "bots": [{{"behavior": "idle"}}],
        "link": {{"jitter": 0}}, "transport": {{"max_payload": 64}}, "snapshots": {{"oversize": "split"}},
        "entities": [{{"kind": "rock", "count": 61, "fields": [{{"name": "look", "type": "bytes", "size": 14}}]}}],
        "events": [{{"at": 1, "type": "outage", "for": "{0}ms", "direction": "down"}},
                   {{"at": 50, "type": "link", "for": 9, "link": {{"down": {{"loss": "20%"}}}}}}]}})",
        outage_ms)));
  }
}

TEST(Outages, ALongOneEndsInOneCorrection) {
  const Json result = audited(R"({"players": 1, "duration": 40, "bots": [{"behavior": "circle"}],
                                  "events": [{"at": 1, "type": "outage", "for": 30, "direction": "up"}]})");
  EXPECT_EQ(figure(result, "correction_size.count"), 1);
  EXPECT_EQ(result["correction_causes"]["input"], 1);
}

TEST(Outages, AShoveInALongOneIsNotBlamedOnAFewLostInputs) {
  // The host misses 0.2 s of commands, which is about 1 m, and the shove is 8 m.
  const Json result = audited(R"({"players": 1, "duration": 30, "game": {"size": "400m"},
    "bots": [{"script": [{"for": 40, "input": {"move_x": 1}}]}],
    "events": [{"at": 1, "type": "outage", "for": 20, "direction": "down"},
               {"at": 3, "type": "outage", "for": 0.2, "direction": "up"}, {"at": 5, "type": "displace", "by": [0, 0, 8]}]})");
  EXPECT_EQ(figure(result, "correction_size.count"), 1);
  EXPECT_EQ(result["correction_causes"]["world"], 1);
}

TEST(Outages, ASkewedClockDoesNotTurnOneIntoARoundTrip) {
  const Json result = audited(R"({"players": 1, "duration": 40, "link": {"jitter": 0}, "bots": [{"clock_skew": "1%"}],
                                  "events": [{"at": 1, "type": "outage", "for": 30, "direction": "up"}]})");
  EXPECT_NEAR(figure(result, "rtt.max"), 60, 4);
}

/// Plays one player, and lets `damage` change each packet on its way down.
Json play_damaged(const std::string& text, bool audits,
                  const std::function<void(Nanos, std::vector<std::uint8_t>&)>& damage) {
  const auto driver = [&](const Scenario& scenario, std::uint64_t seed, const MatchOptions&, const OnProgress&) {
    Nanos now_ns = 0;
    Match match(scenario, seed);
    std::unique_ptr<SimulatedNetcode> netcode;
    const auto carrier = [&](std::uint32_t player, Direction direction, Bytes datagram) {
      std::vector<std::uint8_t> bytes(datagram.begin(), datagram.end());
      if (direction == Direction::kDown) damage(now_ns, bytes);
      netcode->arrive(player, direction, now_ns, bytes);
    };
    netcode = make_simulated_netcode(match, {.audits = audits, .carrier = carrier});
    return match.play(*netcode, {}, [&](Nanos until_ns) {
      while ((now_ns = netcode->next_event_ns(0)) < until_ns) netcode->run_event(0, now_ns);
      return until_ns;
    });
  };
  return play_to_json(load_scenario({.scenario = "test", .document = parse_json(text, "test")}), {.driver = driver});
}

constexpr const char* kWatchedBlob = R"({"players": 1, "duration": 6, "entities": [{"kind": "blob",
  "fields": [{"name": "state", "type": "bytes", "size": 30, "changes": 50}]}]})";

TEST(Audit, FailsWhenOneBitDiffers) {
  const auto flip = [](Nanos now_ns, std::vector<std::uint8_t>& bytes) {
    if (now_ns > 3 * kSecond) bytes[bytes.size() - 5] ^= 1U;
  };
  EXPECT_NO_THROW(play_damaged(kWatchedBlob, false, flip));
  EXPECT_THAT([&] { play_damaged(kWatchedBlob, true, flip); },
              testing::ThrowsMessage<std::logic_error>(testing::HasSubstr("decoded state equals")));
}

TEST(Snapshots, AMissingBaselineIsHealedByAFullSnapshot) {
  bool cut = false;
  const Json result = play_damaged(kWatchedBlob, false, [&](Nanos now_ns, std::vector<std::uint8_t>& bytes) {
    if (now_ns > 3 * kSecond && !std::exchange(cut, true)) bytes.resize(bytes.size() - 10);
  });
  const Json& refused = result["counts"]["snapshots_refused"];
  EXPECT_EQ(refused["malformed"], 1);
  // Only the deltas of one round trip are refused.
  EXPECT_THAT(refused["missing_baseline"].number(), testing::AllOf(testing::Ge(1), testing::Le(2)));
  EXPECT_GT(bits_of(result, "blob.position"), 0);
  EXPECT_EQ(last_of(result, "frames_unbuffered"), 0);
}

}  // namespace
}  // namespace netplay
