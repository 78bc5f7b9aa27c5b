// What links do to plain traffic, against arithmetic.

#include <fmt/format.h>

#include <set>

#include "netem/link/link.h"
#include "tests/support/program.h"

namespace netplay {
namespace {

class PlainLink : public ProgramTest {
 protected:
  static Json down(const std::string& flags) { return json("link " + flags)["link"]["down"]; }
  static double percent(const Json& counts, const std::string& path) {
    return 100 * counts.at_path(path).number() / counts["sent"].number();
  }
  static double delay(const Json& counts, const char* statistic) { return counts["delay"][statistic].number(); }
};

TEST_F(PlainLink, StartsPerfectAndStopsAtTheLastPacket) {
  EXPECT_EQ(down("--packets 10")["delivered"], Json(10));
  const Json late = down("--packets 10 --packet-rate 100 --delay 25ms");
  EXPECT_EQ(late["delivered"], Json(7));
  EXPECT_EQ(late["in_flight"], Json(3));
  EXPECT_EQ(delay(late, "max"), 25);
}

TEST_F(PlainLink, LossModelsMatchTheirChains) {
  for (const auto& [flags, loss, burst] : std::vector<std::tuple<std::string, double, double>>{
           {"--netem 'loss random 2%'", 2, 1.020},
           {"--netem 'loss gemodel 1% 25%'", 3.846, 4},
           {"--netem 'loss gemodel 1% 10% 70% 0.1%'", 6.455, 2.641},
           {"--netem 'loss state 2% 40%'", 4.762, 2.5},
           // The states take 1, 0.1, 0.2 and 0.05 parts of the time, and runs start in 0.1 + 0.05 + 0.05 parts.
           {"--netem 'loss state 10% 50% 25% 50% 5%'", 100 * 0.25 / 1.35, 1.25},
           {"--loss 10% --burst '4 packets'", 10, 4}}) {
    const Json result = json("link --packets 1000000 " + flags);
    EXPECT_NEAR(percent(result["link"]["up"], "dropped.loss"), loss, 0.04 * loss) << flags;
    EXPECT_NEAR(result.at_path("link.up.mean_burst").number(), burst, 0.03 * burst) << flags;
    EXPECT_NEAR(result.at_path("asked.up.loss_percent").number(), loss, 0.001) << flags;
    EXPECT_NEAR(result.at_path("asked.up.mean_burst").number(), burst, 0.001) << flags;
  }
}

TEST_F(PlainLink, ABurstInTimeKeepsItsLengthAtAnyRate) {
  for (const int rate : {60, 240}) {
    const Json counts = down(fmt::format("--packets 2000000 --packet-rate {} --loss 5% --burst 200ms", rate));
    EXPECT_NEAR(percent(counts, "dropped.loss"), 5, 0.5);
    EXPECT_NEAR(counts["mean_burst"].number() / rate, 0.2, 0.02);
  }
}

TEST_F(PlainLink, NetemsCorrelationHidesASmallLoss) {
  EXPECT_LT(percent(down("--netem 'loss 1% 25%'"), "dropped.loss"), 0.01);
}

TEST_F(PlainLink, JitterHasItsShape) {
  const std::string flags = "--packet-rate 1 --delay 50ms --jitter 10ms --set link.distribution=";
  EXPECT_NEAR(delay(down(flags + "uniform"), "p95"), 59, 0.6);
  EXPECT_NEAR(delay(down(flags + "normal"), "p95"), 50 + 16.45, 0.8);
  // (4/3)(u^(-1/3) - 1.5) at u = 0.5 and 0.05.
  const Json pareto = down(flags + "pareto");
  EXPECT_NEAR(delay(pareto, "p50"), 50 - 3.20, 0.5);
  EXPECT_NEAR(delay(pareto, "p95"), 50 + 16.19, 0.8);
  EXPECT_EQ(delay(pareto, "max"), 90);
  EXPECT_NEAR(delay(down(flags + "paretonormal"), "p50"), 50 - 2.40, 0.5);
}

TEST_F(PlainLink, JitterReordersOnlyUnderNetemWithNoRate) {
  EXPECT_EQ(down("--delay 50ms --jitter 20ms")["reordered"], Json(0));
  EXPECT_EQ(down("--netem 'delay 50ms 20ms rate 1gbit'")["reordered"], Json(0));
  // A packet is passed by the next with chance (1 - 16.7 / 40)^2 / 2, and seldom only by the one after.
  EXPECT_NEAR(percent(down("--netem 'delay 50ms 20ms'"), "reordered"), 17.3, 0.7);
}

TEST_F(PlainLink, DuplicatesCorruptsAndReordersTheSharesAsked) {
  const Json counts = down("--set link.duplicate=10% --set link.corrupt=5%");
  EXPECT_NEAR(percent(counts, "duplicated"), 10, 0.4);
  EXPECT_NEAR(percent(counts, "dropped.corrupt"), 5.5, 0.3);
  EXPECT_EQ(counts["dropped"]["loss"], Json(0));
  EXPECT_NEAR(delay(down("--delay 100ms --set link.reorder=25%"), "mean"), 75, 0.6);
  EXPECT_NEAR(delay(down("--netem 'delay 100ms reorder 100% gap 5'"), "mean"), 80, 0.01);
}

TEST_F(PlainLink, AFullQueueDropsAndAddsItsLengthInDelay) {
  const Json counts =
      down("--packets 10001 --packet-rate 250 --packet-size 1000 --bandwidth 1Mbit/s --set link.queue_packets=10");
  EXPECT_EQ(counts["delivered"], Json(40 * 125));
  EXPECT_EQ(delay(counts, "min"), 8);
  EXPECT_EQ(delay(counts, "max"), 80);
  EXPECT_EQ(counts["dropped"]["queue"].number() + counts["in_flight"].number(), 5001);
}

TEST_F(PlainLink, ABacklogDrainsAtTheBandwidthOfTheMoment) {
  const auto longest_wait = [&](const std::string& at_first, const std::string& from_4_s) {
    return delay(down("--packets 601 --packet-rate 100 --packet-size 100 --bandwidth " + at_first +
                      R"( --set 'events=[{"at":4,"type":"link","link":{"bandwidth":")" + from_4_s + R"("}}]')"),
                 "max");
  };
  // A quarter of 80 kbit/s gets through, so the packet that leaves at 4 s was sent at 1 s.
  EXPECT_NEAR(longest_wait("20kbit/s", "100Mbit/s"), 3000, 10);
  // By 4 s, 160 kbit wait. From then on the link keeps pace, and they take 2 s.
  EXPECT_NEAR(longest_wait("40kbit/s", "80kbit/s"), 2000, 20);
}

// The figures are from a model of the kernel's sch_netem.c.
TEST_F(PlainLink, NetemsCorrelationLeavesTheSpreadAndItsRateFollowsTheDelay) {
  for (const std::string correlation : {"25%", "50%"}) {
    const Json counts = down("--netem 'delay 100ms 20ms " + correlation + "'");
    EXPECT_NEAR(delay(counts, "p99"), 119.6, 1);
    EXPECT_NEAR(percent(counts, "reordered"), 17.7, 0.5);
  }
  EXPECT_NEAR(delay(down("--netem 'delay 100ms 40ms rate 64kbit'"), "mean"), 132.9, 1);
}

TEST_F(PlainLink, NetemsRateSlotAndLimit) {
  // 110 B fill three cells of 48 B, which take 53 B each.
  EXPECT_EQ(delay(down("--packet-rate 1 --netem 'rate 8kbit 10 48 5'"), "max"), 159);
  // Packets come each millisecond, and leave together 10 ms after the first of them.
  EXPECT_NEAR(delay(down("--packet-rate 1000 --netem 'slot 10ms'"), "mean"), 5, 0.01);
  EXPECT_NEAR(percent(down("--packet-rate 1000 --netem 'delay 100ms limit 25'"), "dropped.queue"), 75, 0.1);
}

TEST_F(PlainLink, ATraceSharesSplitsAndWastesItsChances) {
  write("trace", "10\n20\n");
  const std::string flags =
      "--packets 10001 --packet-rate 1000 --set link.trace=trace --set link.mtu=9000 --packet-size ";
  EXPECT_EQ(down(flags + "752")["delivered"], Json(2000));
  EXPECT_EQ(down(flags + "3008")["delivered"], Json(500));
  // A chance that found nothing to send is gone, so this packet waits for two more.
  EXPECT_EQ(delay(down("--packet-rate 8 --set link.trace=trace --packet-size 2000"), "min"), 10);
}

TEST_F(PlainLink, APacketOverTheMtuIsDropped) {
  EXPECT_EQ(down("--packets 10 --set link.mtu=1280 --packet-size 1280")["delivered"], Json(10));
  EXPECT_EQ(down("--packets 10 --set link.mtu=1280 --packet-size 1281").at_path("dropped.mtu"), Json(10));
  // Its sender cuts it into fragments of 1,500 B, which do not fit either.
  EXPECT_EQ(down("--packets 10 --set link.mtu=1499 --packet-size 4000").at_path("dropped.mtu"), Json(10));
}

TEST_F(PlainLink, ADatagramOver1500BytesCrossesAsFragments) {
  for (const auto& [flags, fragments] :
       {std::pair{"1500", 1}, {"1501", 2}, {"4028", 3}, {"4028 --set link.mtu=9000", 1}}) {
    const Json counts = down(fmt::format("--packets 400000 --loss 5% --packet-size {}", flags));
    EXPECT_NEAR(percent(counts, "dropped.loss"), 100 * (1 - std::pow(0.95, fragments)), 0.2) << flags;
  }
  // The two further fragments have an IP header each: 4,068 B at 1,000 B a millisecond.
  EXPECT_NEAR(delay(down("--packets 10 --bandwidth 8Mbit/s --packet-size 4028"), "max"), 4.068, 1e-6);
}

TEST_F(PlainLink, EventsAndTheHostsUplinkApply) {
  const Json result = json(R"(link --packets 1000 --packet-rate 100 --set host.bandwidth=800kbit/s --set )"
                           R"('events=[{"at": 1, "type": "outage", "for": 2, "direction": "up"}]')");
  EXPECT_EQ(result.at_path("link.up.dropped.outage"), Json(200));
  EXPECT_EQ(result.at_path("link.down.dropped.outage"), Json(0));
  EXPECT_EQ(result.at_path("link.down.delay.max"), Json(1));
}

TEST_F(PlainLink, ShowsAskedBesideAchieved) {
  EXPECT_THAT(netplay("link --delay 40ms --loss 100% --set link.up.loss=0").out,
              has_match("delay, mean +40 ms +- +40 ms +40 ms\n(.|\n)*loss +100% +100% +0% +0%\n"));
}

TEST_F(PlainLink, RefusesWhatWouldDoNothing) {
  expect_refused("link --set tick_rate=30", {"tick_rate", "does nothing"});
  expect_refused("link --packets 0", {"--packets"});
  expect_refused("link --packets 1e11 --packet-rate 1", {"years"});
  expect_refused("link --netem 'loss gemodel 1%' --burst 1s", {"burst", "netem"});
  expect_refused("link --netem 'loss 90%' --burst '2 packets'", {"90%", "9 packets"});
  expect_refused("link --set link.trace=absent", {"absent"});
}

TEST(PingReplay, ClientsStartApartAndEachLossFallsOneWay) {
  auto log = std::make_shared<PingLog>();
  for (Nanos probe = 0; probe < 1000; ++probe)
    log->round_trips_ns.push_back(probe % 10 == 5 ? PingLog::kLost : 2 * probe);
  std::set<Nanos> starts;
  for (std::uint64_t client = 0; client < 8; ++client) {
    PingReplayStage down(client, Direction::kDown);
    PingReplayStage up(client, Direction::kUp);
    starts.insert(down.delay(*log, 0).value_or(-1));
    int lost = 0;
    Nanos round_trips_ns = 0;
    for (Nanos second = 0; second < 1000; ++second) {
      const std::optional<Nanos> there = up.delay(*log, second * kSecond);
      const std::optional<Nanos> back = down.delay(*log, second * kSecond);
      ASSERT_TRUE(there || back);
      lost += there && back ? 0 : 1;
      round_trips_ns += there && back ? *there + *back : 0;
    }
    EXPECT_EQ(lost, 100);
    EXPECT_EQ(round_trips_ns, 999 * 1000 - 2 * 100 * 500);
  }
  EXPECT_GE(starts.size(), 7U);
}

}  // namespace
}  // namespace netplay
