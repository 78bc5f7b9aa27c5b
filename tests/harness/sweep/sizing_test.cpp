#include "tests/support/program.h"

namespace netplay {
namespace {

using testing::HasSubstr;
using Sizing = ProgramTest;

// Snapshots are 200 ms apart at 5 Hz and 50 ms at 20 Hz. The delay of 100 ms covers only the latter.
constexpr const char* kRates = "sweep --duration 5s --send-rate 5,20 --expect 'frames_unbuffered < 1%' ";

TEST_F(Sizing, ASweepSaysWhatALongerDelayWouldAllow) {
  const Json sweep = json(kRates);
  EXPECT_EQ(sweep.at_path("recommended.settings.send_rate"), 20);
  EXPECT_EQ(sweep.at_path("short_delay.choice.settings.send_rate"), 5);
  const Json& tried = sweep.at_path("short_delay.tried.0");
  EXPECT_EQ(tried["status"], "passed");
  EXPECT_EQ(tried["settings"]["interpolation.delay"], "300ms");
  EXPECT_EQ(
      tried["cost"],
      figure(
          json("--duration 5s --send-rate 5 --set interpolation.delay=300ms --set lag_compensation.max_rewind=450ms"),
          "host_bandwidth.mean"));
  const Json lagging = json(kRates + std::string("--expect 'view_lag.mean < 200ms'"));
  EXPECT_EQ(lagging.at_path("short_delay.tried.0.tightest.metric"), "view_lag.mean");
  EXPECT_FALSE(json(kRates + std::string("--expect 'down_packet_rate.mean > 10'")).has("short_delay"));
  EXPECT_THAT(netplay(kRates + std::string("--set trials=0")).out, HasSubstr("--vary"));
}

TEST_F(Sizing, ShardsSayTheSameOfIt) {
  const std::string sweep = kRates + std::string("--tick-rate 30,60 --across link.rtt=20ms,80ms ");
  for (const char* shard : {"1", "2", "3"}) netplay(sweep + fmt::format("--shard {0}/3 --out {0}.json", shard));
  const Json whole = json(sweep);
  EXPECT_TRUE(whole.has("short_delay"));
  EXPECT_EQ(json("merge 1.json 2.json 3.json"), whole);
}

TEST_F(Sizing, EachConditionGetsItsOwnBestChoice) {
  // In lockstep, the input delay must exceed the one-way delay: 1.2 ticks, 4.2 ticks, and then 18.
  const Json sweep = json(
      "sweep --preset lockstep --players 2 --duration 3s --jitter 0 --tick-rate 60 "
      "--vary 'rollback.input_delay=1 ticks,4 ticks,7 ticks' --across link.rtt=40ms,140ms,600ms --expect 'game_speed > "
      "99%'",
      1);
  EXPECT_EQ(sweep.at_path("by_condition.0.best.settings")["rollback.input_delay"], "4 ticks");
  EXPECT_EQ(sweep.at_path("by_condition.1.best.settings")["rollback.input_delay"], "7 ticks");
  EXPECT_TRUE(sweep.at_path("by_condition.2.best").is_null());
}

TEST_F(Sizing, ASweepSaysThatItAssumedThePlayersToBeSpreadOut) {
  const std::string sweep = kRates + std::string("--players 12 --set game.size=1000m --set snapshots.interest_radius=");
  EXPECT_THAT(netplay(sweep + "50m").out, HasSubstr("Assumed"));
  EXPECT_THAT(netplay(sweep + "2km").out, testing::Not(HasSubstr("Assumed")));
  EXPECT_THAT(netplay(sweep + R"(50m --set 'phases={"name": "all", "for": 60}')").out,
              testing::Not(HasSubstr("Assumed")));
}

TEST_F(Sizing, ThePageOpensWithTheRatesThePlayersThePeakAndTheBill) {
  netplay(kRates + std::string("--across link.profile=lan,wifi --ccu 100 --price-per-gb 0.1 --out page.html"));
  const std::string page = read("page.html");
  const std::size_t first = page.find("<h2>");
  EXPECT_THAT(page.substr(first, page.find("<h2>", first + 1) - first),
              testing::AllOf(HasSubstr("20 updates a second"), HasSubstr("Up to 4 players"), HasSubstr("wifi"),
                             HasSubstr("busiest second of play"), HasSubstr("a month, costing")));
}

TEST_F(Sizing, AListenServersBillCountsItsOwnPlayerAsOnline) {
  const Json launch = json(kRates + std::string("--set host.plays=true"))["launch"];
  EXPECT_NEAR(4 * launch["bytes_per_player_hour"].number(), launch["bytes_per_match_hour"].number(), 1);
}

}  // namespace
}  // namespace netplay
