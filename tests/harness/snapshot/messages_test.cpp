#include <fmt/format.h>

#include "tests/support/program.h"

namespace netplay {
namespace {

class Messages : public ProgramTest {
 protected:
  static Json counts_of(const std::string& keys, const std::string& flags) {
    return play(fmt::format(R"({{"players": 1, "duration": 50, "bots": [{{"behavior": "idle"}}],
      "link": {{"delay": 45, "jitter": 0}}, "messages": [{{"name": "m", {}}}]}})",
                            keys),
                flags)["messages"]["m"];
  }
  static double share(const Json& counts, const char* key) { return counts[key].number() / counts["sent"].number(); }
};

TEST_F(Messages, EachRouteReachesItsRecipients) {
  for (const auto& [route, copies] : {std::pair{R"("from": "client", "to": "host")", 5},
                                      {R"("from": "client", "to": "all")", 5 * 4},
                                      {R"("from": "host", "to": "all")", 5},
                                      {R"("from": "host", "to": "one")", 1}}) {
    const Json counts = counts_of(fmt::format(R"({}, "size": 9, "rate": 3)", route), "--players 5 --duration 10s");
    EXPECT_EQ(counts["sent"], 30 * copies) << route;
    EXPECT_NEAR(counts["delivered"].number(), 30 * copies, copies) << route;
    const int legs = copies == 20 ? 2 : 1;
    EXPECT_NEAR(counts["latency"]["mean"].number(), 45 * legs, 17 * (legs - 1) + 1e-6) << route;
  }
}

TEST_F(Messages, AnUnreliableOneIsLostWithAnyOfItsParts) {
  EXPECT_NEAR(share(counts_of(R"("size": 50, "rate": 50)", "--loss 8%"), "lost"), 0.08, 0.02);
  const Json large = counts_of(R"("size": 5000, "rate": 50)", "--loss 8%");
  EXPECT_NEAR(share(large, "lost"), 1 - std::pow(0.92, 4), 0.03);
  EXPECT_EQ(large["resends"], 0);
  EXPECT_EQ(large["bytes"], 2500 * 5000);
}

TEST_F(Messages, ASequencedOneIsDroppedWhenOvertaken) {
  const std::string flags = "--set link.reorder=20%";
  EXPECT_EQ(counts_of(R"("size": 5, "rate": 60)", flags)["lost"], 0);
  // A delayed one is overtaken if either of the next two skips the 45 ms.
  EXPECT_NEAR(share(counts_of(R"("size": 5, "rate": 60, "delivery": "sequenced")", flags), "lost"), 0.8 * 0.36, 0.04);
}

TEST_F(Messages, AReliableOneIsResentAfterARoundTripUntilItArrives) {
  const std::string keys = R"("size": 20, "rate": 30, "delivery": "reliable_unordered")";
  EXPECT_EQ(counts_of(keys, "")["resends"], 0);
  const Json counts = counts_of(keys, "--set link.up.loss=25%");
  EXPECT_EQ(counts["lost"], 0);
  EXPECT_GT(share(counts, "delivered"), 0.99);
  EXPECT_NEAR(share(counts, "resends"), 0.25 / 0.75, 0.06);
  // Two losses in a row come once in 16, so the 95th percentile has waited out two timeouts.
  EXPECT_NEAR(counts["latency"]["p95"].number(), 45 + 2 * 120, 45);
}

TEST_F(Messages, AResendLimitGivesUp) {
  const Json counts = counts_of(R"("size": 20, "rate": 50, "delivery": "reliable_unordered", "max_resends": 1)",
                                "--set link.up.loss=40%");
  EXPECT_NEAR(share(counts, "gave_up"), 0.16, 0.025);
  EXPECT_NEAR(share(counts, "lost"), 0.16, 0.025);
}

TEST_F(Messages, AnOrderedOneWaitsForThoseBeforeIt) {
  const std::string flags = "--loss 20% --set link.duplicate=30% --set link.reorder=10%";
  const Json ordered = counts_of(R"("size": 20, "rate": 40, "delivery": "reliable_ordered")", flags);
  const Json unordered = counts_of(R"("size": 20, "rate": 40, "delivery": "reliable_unordered")", flags);
  EXPECT_NEAR(share(ordered, "delivered"), 0.99, 0.01);
  EXPECT_GT(ordered["latency"]["mean"].number(), 1.5 * unordered["latency"]["mean"].number());
}

TEST_F(Messages, ThoseWaitingWhenAPlayerLeavesAreLost) {
  const std::string outage = R"(--duration 20s --set 'events=[{"at":5,"type":"outage"})";
  for (const std::string from : {"client", "host"}) {
    const std::string keys = R"("size": 40, "rate": 10, "delivery": "reliable_ordered", "from": ")" + from + '"';
    const Json left = counts_of(keys, outage + R"(,{"at":10,"type":"leave"}]')");
    EXPECT_NEAR(left["lost"].number(), 5 * 10, 1) << from;
    EXPECT_EQ(left["delivered"].number() + left["lost"].number(), left["sent"].number()) << from;
  }
}

TEST_F(Messages, ALaterAcknowledgementStandsInForALostOne) {
  // One comes each tick, and a resend waits 1.25 ticks past the round trip. So it takes two lost in a row: 4%, not 20%.
  const Json counts = counts_of(R"("size": 10, "rate": 60, "delivery": "reliable_unordered")",
                                "--duration 30s --jitter 0 --set link.down.loss=20%");
  EXPECT_LT(counts["resends"].number(), 0.08 * counts["sent"].number());
}

TEST_F(Messages, SmallOnesShareAPacket) {
  const Json result = play(R"({"players": 1, "duration": 5, "tick_rate": 20, "inputs": {"steering": false},
                               "messages": [{"name": "m", "size": 10, "rate": 400}]})");
  EXPECT_EQ(result["messages"]["m"]["sent"], 2000);
  EXPECT_EQ(figure(result, "up_packet_rate.max"), 20 + 20);
}

TEST_F(Messages, ALargeReliableOneFillsASlowLinkWithoutFloodingIt) {
  const Json result =
      play(R"({"players": 2, "duration": 20, "link": {"bandwidth": "1Mbit/s", "jitter": 0}, "messages": [
    {"name": "map", "from": "host", "size": 65536, "rate": 0.15, "delivery": "reliable_ordered"},
    {"name": "chat", "from": "host", "size": 40, "rate": 10, "delivery": "reliable_ordered"}]})");
  EXPECT_EQ(result.at_path("messages.map.resends"), 0);
  // 64 KiB take 524 ms at this rate, and the link's delay is 30 ms.
  EXPECT_THAT(result.at_path("messages.map.latency.p50").number(), testing::AllOf(testing::Gt(554), testing::Lt(750)));
  EXPECT_LT(result.at_path("messages.chat.latency.max").number(), 554 / 3);
  EXPECT_EQ(figure(result, "frames_frozen"), 0);
}

// Each burst leaves a queue in the smoothed round trip, which the next must not take for the link's own delay.
TEST_F(Messages, LargeOnesThatFollowEachOtherCloselyDoNotBuildAQueue) {
  for (const char* rate : {"1", "1.2", "1.4", "1.6"}) {
    const Json result = json(fmt::format(R"(--players 1 --bandwidth 1Mbit/s --set trials=0
      --set 'messages={{"name": "big", "size": 65536, "rate": {}, "delivery": "reliable_ordered"}}')",
                                         rate));
    EXPECT_LT(result.at_path("messages.big.resends").number(), 5) << rate;
    EXPECT_EQ(figure(result, "inputs_lost"), 0) << rate;
  }
}

TEST_F(Messages, AReliableStreamKeepsUpWhenTheRoundTripGrows) {
  // 60 kB a second need a window of 24 kB at the later round trip.
  const Json result = play(R"({"players": 1, "duration": 30, "events": {"type": "link", "at": 5, "link": {"rtt": 400}},
    "messages": {"name": "feed", "from": "host", "size": 1000, "rate": 60, "delivery": "reliable_ordered"}})");
  EXPECT_EQ(result.at_path("messages.feed.lost"), 0);
  EXPECT_LT(result.at_path("messages.feed.latency.p50").number(), 300);
}

}  // namespace
}  // namespace netplay
