#include "tests/support/program.h"

namespace netplay {
namespace {

using ListenServer = ProgramTest;

TEST_F(ListenServer, TheHostsPlayerHasNoLinkAndCausesNoTraffic) {
  for (const std::string authority : {"host", "client"}) {
    const Json result =
        json("--duration 5s --rtt 100ms --jitter 0 --loss 10% --set host.plays=true --set trials=0 --set authority=" +
             authority);
    const Json& own = result.at_path("clients.0");
    EXPECT_EQ(own["host"], true);
    EXPECT_TRUE(own.at_path("metrics.down_bandwidth.mean").is_null());
    // Under client authority, what it sees is the guests' states, which cross their links.
    EXPECT_NEAR(figure(own, "view_lag.min"), authority == "host" ? 100 : 150, 2);
    EXPECT_NEAR(figure(result, "rtt.mean"), 100, 1);
    EXPECT_NEAR(figure(result, "host_bandwidth.mean"), 3 * figure(result, "down_bandwidth.mean"), 1e-5);
    EXPECT_EQ(result.at_path("link.down.delay.min"), 50);
  }
}

TEST_F(ListenServer, TheHostsLinkAddsToEachGuestsOwn) {
  const Json result = json(
      "--duration 60s --rtt 100ms --jitter 0 --loss 10% --set trials=0 --set host.link.loss=20% --set "
      "host.link.delay=10ms");
  EXPECT_NEAR(figure(result, "rtt.mean"), 120, 1);
  // 4,800 snapshots, so the standard error is 0.65 points.
  EXPECT_NEAR(figure(result, "snapshots_lost"), 100 * (1 - 0.9 * 0.8), 2);
}

TEST_F(ListenServer, ItsBurstsHitAllGuestsTogether) {
  const Json result =
      json("--duration 20s --link perfect --set trials=0 --set 'host.link={\"loss\": \"10%\", \"burst\": \"300ms\"}'");
  ASSERT_GT(figure(result, "snapshots_lost"), 0);
  for (const Json& client : result["clients"].items())
    EXPECT_EQ(figure(client, "snapshots_lost"), figure(result, "snapshots_lost"));
}

TEST_F(ListenServer, UpIsWhatTheHostSendsAndItsGuestsShareBothDirections) {
  const std::string flags = "--duration 10s --link perfect --set trials=0 --set bots=wander ";
  EXPECT_EQ(json(flags + "--set host.link.up.bandwidth=40kbit/s")["metrics"],
            json(flags + "--set host.bandwidth=40kbit/s")["metrics"]);
  // Each guest sends 60 packets a second, with 28 B of headers alone: 13 kbit/s, and 54 kbit/s for four.
  const Json narrow = json(flags + "--set host.link.down.bandwidth=50kbit/s");
  EXPECT_THAT(finding_of(narrow, "saturated_link")["text"].text(), testing::StartsWith("The host is sent"));
  const Json& up = narrow.at_path("link.up");
  EXPECT_GT(up.at_path("delay.max").number(), 1000);
  EXPECT_EQ(narrow.at_path("link.down.delay.max"), 0);
}

TEST_F(ListenServer, EventsOnLinksSpareTheHostsPlayerButItsHitchDoesNot) {
  const std::string flags = "--duration 5s --set host.plays=true --set trials=0 --set ";
  const Json outage = json(flags + R"('events={"type": "outage", "at": 1, "for": 1}')");
  EXPECT_EQ(figure(outage.at_path("clients.0"), "inputs_lost"), 0);
  EXPECT_GT(figure(outage.at_path("clients.1"), "inputs_lost"), 15);
  const Json hitch = json(flags + R"('events={"type": "hitch", "host": true, "at": 1, "for": 1}')");
  EXPECT_NEAR(figure(hitch.at_path("clients.0"), "view_lag.count"), 4 * 60, 3);
  expect_refused(flags + R"('events={"type": "outage", "at": 1, "players": [0]}')", {"player 0 has no link"});
  expect_refused(flags + "players=1", {"host.plays", "no player on a network"});
  expect_refused(flags + "host.bandwidth=1Mbit/s --set host.link.bandwidth=2Mbit/s", {"both limit"});
}

TEST_F(ListenServer, TheHostsPlayerCannotPassForGuestsThatNeverConnect) {
  const std::string flags = "--duration 5s --set host.plays=true --set trials=0 --set host.link.loss=100% --expect ";
  for (const char* rule : {"'view_lag.mean < 1s'", "'prediction_error.p99 < 1m'", "'bots.0.input_delay.p99 < 1s'"})
    json(flags + rule, 1);
  expect_refused(flags + "'bots.0.view_lag.mean < 1s' --set bots=idle,wander,wander,wander", {"none of the 3 guests"});
}

TEST_F(ListenServer, AGuestsStutterCountsEvenIfOnlyTheHostSeesIt) {
  json(
      "--duration 5s --players 2 --set host.plays=true --set authority=client --set link.up.loss=60% --set trials=0 "
      "--expect 'frames_unbuffered < 5%'",
      1);
}

TEST_F(ListenServer, DownloadsToAllGuestsLeaveRoomForSnapshots) {
  // Seven downloads of 64 KiB take 4.9 s at 75% of this rate. The last are on their way when the run ends.
  const Json result =
      play(R"({"players": 8, "host": {"plays": true, "link": {"up": {"bandwidth": "1Mbit/s"}}}, "bots": "idle",
    "messages": {"name": "map", "from": "host", "size": 65536, "rate": 0.125, "delivery": "reliable_ordered"}, "duration": 30})");
  EXPECT_LT(figure(result, "frames_frozen"), 0.5);
  EXPECT_EQ(result.at_path("messages.map.lost"), 0);
  EXPECT_LT(result.at_path("messages.map.latency.max").number(), 6000);
}

}  // namespace
}  // namespace netplay
