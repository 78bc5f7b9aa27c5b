#include "harness/trials/trials.h"
#include "harness/load/load.h"
#include "tests/support/program.h"

namespace netplay {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

// Snapshots come every 100 ms on a link with 0.5 ms of jitter, and the buffer holds 50 ms.
constexpr const char* kThin = "thin-buffer --duration 5s --set expect=[] ";

class Trials : public ProgramTest {
 protected:
  static int count_trials(const std::string& document) {
    const Scenario scenario = load_scenario({.scenario = "test", .document = parse_json(document, "test")});
    RunResult result = netplay::play(scenario);
    int count = 0;
    const auto play_trial = [&](const Scenario& trial, unsigned /*jobs*/) {
      count += trial.repeat == scenario.repeat && trial.measured == scenario.measured ? 1 : 0;
      return netplay::play(trial, {.detail = Detail::kClients});
    };
    try_cures(scenario, result, play_trial, 1);
    return count;
  }
};

TEST_F(Trials, TheSmallestChangeThatWorksIsAdvisedWithItsCost) {
  const Json finding = finding_of(json(kThin), "thin_buffer");
  EXPECT_EQ(finding["set"], Json::object({{"interpolation.delay", "100ms"}}));
  EXPECT_NEAR(finding.at_path("tried.before").number(), 50, 1);
  EXPECT_LT(finding.at_path("tried.after").number(), 1);
  const Json& cost = finding.at_path("tried.costs.0");
  EXPECT_EQ(cost["metric"], "view_lag.mean");
  EXPECT_NEAR(cost["after"].number() - cost["before"].number(), 50, 0.5);
}

TEST_F(Trials, ACureThatBreaksARuleGivesWayToTheNext) {
  const std::string tight = std::string(kThin) + "--expect 'view_lag.mean < 80ms' ";
  EXPECT_EQ(finding_of(json(tight), "thin_buffer")["set"], Json::object({{"send_rate", 20}}));
  const Json none = finding_of(json(tight + "--expect 'down_packet_rate.mean < 12'"), "thin_buffer");
  EXPECT_THAT(none["set"].members(), IsEmpty());
  EXPECT_THAT(none["text"].text(),
              testing::AllOf(HasSubstr("interpolation.delay=100ms"), HasSubstr("breaks the rule view_lag"),
                             HasSubstr("breaks the rule down_packet_rate")));
  EXPECT_EQ(none.at_path("rejected.0.set"), Json::object({{"interpolation.delay", "100ms"}}));
}

TEST_F(Trials, UnderClientAuthorityTheSenderIsNamed) {
  const std::string run = "--duration 20s --set authority=client ";
  const Json slow = finding_of(json(run + "--input-rate 5 --expect 'view_lag.mean < 200ms'"), "thin_buffer");
  EXPECT_EQ(slow["set"], Json::object({{"input_rate", 10}}));
  const Json lossy = json(run + R"(--set 'bots=[{"count": 3}, {"link": {"up": {"loss": "60%"}}}]')");
  EXPECT_THAT(finding_of(lossy, "thin_buffer")["text"].text(), HasSubstr("because client 3 loses"));
  const Json cut =
      json(run + R"(--set 'events={"type": "outage", "at": 5, "for": 10, "players": [2], "direction": "up"}')");
  EXPECT_THAT(finding_of(cut, "cut_off")["text"].text(), HasSubstr("no state from client 2 for 50% of the time"));
}

TEST_F(Trials, AGameThatFailsInATrialEndsTheTrialsOfThatFinding) {
  const Scenario scenario = load_scenario({.scenario = "thin-buffer"});
  RunResult result = netplay::play(scenario);
  int count = 0;
  const auto crash = [&](const Scenario& /*trial*/, unsigned /*jobs*/) -> RunResult {
    ++count;
    throw OutsideError("the game crashed");
  };
  try_cures(scenario, result, crash, 1);
  EXPECT_EQ(count, 1);
  EXPECT_THAT(result.findings.at(0).text, HasSubstr("with interpolation.delay=100ms, the game crashes or hangs"));
}

TEST_F(Trials, AllAreNotSlowedForOneBadLink) {
  const Json result = play(R"({"players": 16, "duration": 20, "trials": 9, "bots": [{"count": 15, "behavior": "wander"},
    {"behavior": "wander", "link": {"loss": "12%", "burst": "150ms"}}]})");
  const Json finding = finding_of(result, "thin_buffer");
  EXPECT_EQ(finding["client"], 15);
  EXPECT_FALSE(finding["set"].has("interpolation.delay")) << finding["text"].text();
}

TEST_F(Trials, NoRateIsAdvisedAtWhichNobodyCouldPlay) {
  // 20 packets a second take 20 x 28 B of headers, which is 4.5 kbit/s. So under 3 fit.
  const Json finding = finding_of(json("--duration 10s --set link.down.bandwidth=2kbit/s"), "saturated_link");
  EXPECT_THAT(finding["set"].members(), IsEmpty());
}

TEST_F(Trials, TheyAreTheSameOnAnyNumberOfCoresAndCanBeTurnedOff) {
  const std::string flags = "--duration 10s --loss 15% --send-rate 10 --set inputs.redundancy=1 ";
  EXPECT_EQ(json(flags + "--jobs 1"), json(flags + "--jobs 7"));
  const Json untried = finding_of(json(flags + "--set trials=0"), "thin_buffer");
  EXPECT_THAT(untried["set"].members(), IsEmpty());
  EXPECT_THAT(untried["text"].text(), HasSubstr("interpolation.delay, interpolation.mode or send_rate may help"));
}

TEST_F(Trials, TheirNumberIsBounded) {
  EXPECT_EQ(count_trials(R"({"duration": 5})"), 0);
  EXPECT_EQ(count_trials(R"({"duration": 5, "link": {"loss": "70%"}, "trials": 2})"), 2);
  EXPECT_EQ(count_trials(R"({"duration": 2, "players": 260, "link": {"loss": "40%"}, "bots": "idle"})"), 1);
}

TEST_F(Trials, ASweepPlaysNoneForItsCells) {
  const Json sweep = json(std::string("sweep ") + kThin + "--send-rate 10,15");
  for (const Json& cell : sweep["cells"].items()) EXPECT_THAT(cell["findings"].items(), IsEmpty());
}

TEST_F(Trials, OvershootAndMissedShotsHaveCures) {
  const std::string far = "--duration 20s --rtt 150ms --set prediction.others=";
  EXPECT_EQ(finding_of(json(far + "repeat --set bots=strafe"), "overshoot")["set"],
            Json::object({{"prediction.others", "decay"}}));
  EXPECT_EQ(finding_of(json(far + "neutral"), "predicted_targets")["set"],
            Json::object({{"prediction.others", "off"}}));
}

TEST_F(Trials, ARewindThatIsOneTickOffIsNamedWithItsDistance) {
  // At 20 m/s, 1/60 s is 33 cm. The targets' radius is 20 cm.
  const Json result = play(R"({"players": 1, "duration": 20, "link": "perfect", "send_rate": 60,
    "bots": {"behavior": "sniper", "claim_offset": "16.667ms"},
    "entities": {"kind": "drone", "compensated": true, "hit_radius": 0.2, "motion": {"type": "orbit", "radius": 25, "speed": 20}}})");
  const Json finding = finding_of(result, "misplaced_targets");
  EXPECT_THAT(finding["text"].text(), has_match("3[23](.[0-9])? cm from where it was seen"));
  EXPECT_EQ(finding["set"], Json::object({{"bots.0.claim_offset", "0ms"}}));
}

TEST_F(Trials, ThePeerThatIsTheCauseIsNamedAndNoOther) {
  const std::string peers = "--preset lockstep --duration 5s --set trials=0 ";
  for (const int players : {2, 5}) {
    const std::string one_far =
        fmt::format(R"(--players {} --set 'bots=[{{}}, {{"link": {{"rtt": 300}}}}, {{"count": 3}}]')", players);
    EXPECT_EQ(finding_of(json(peers + one_far), "stalls")["client"], 1);
    EXPECT_FALSE(finding_of(json(peers + fmt::format("--players {} --rtt 300ms", players)), "stalls").has("client"));
  }
  const Json slow =
      json(R"(--preset ggpo --players 3 --duration 20s --set 'bots=[{"count": 2}, {"clock_skew": "-5%"}]')");
  ASSERT_EQ(slow["findings"].items().size(), 1);
  EXPECT_EQ(finding_of(slow, "slow_peer")["client"], 2);
}

TEST_F(Trials, JoiningIsNoFaultOfTheSteadyState) {
  // 1,000 items of 10 B each take about 33 snapshots of 300 B, and more while each awaits its acknowledgement.
  const std::string loot = R"({"players": 2, "duration": 10, "warmup": 0.5, "entities": {"kind": "loot", "count": 1000},
                               "snapshots": {"oversize": "prioritize", "budget": 300}})";
  const Json joining = play(loot);
  EXPECT_GT(figure(joining, "entities_missing"), 3);
  finding_of(joining, "slow_join");
  for (const Json& finding : joining["findings"].items())
    EXPECT_THAT(finding["kind"].text(), testing::AnyOf("slow_join", "also_bad"));
  EXPECT_THAT(play(loot, "--set warmup=5s")["findings"].items(), IsEmpty());
}

TEST_F(Trials, OneJitteryLinkCallsForAnAdaptiveDelay) {
  const Json result = play(
      R"({"players": 8, "duration": 10, "bots": [{"count": 7, "link": "broadband"}, {"link": {"rtt": 300, "jitter": 150}}]})");
  EXPECT_EQ(finding_of(result, "thin_buffer")["set"], Json::object({{"interpolation.mode", "adaptive"}}));
}

TEST_F(Trials, AFailingRuleOnTheSameMetricSetsTheGoal) {
  const std::string flags = "--duration 20s --send-rate 10 --link 4g --expect 'frames_unbuffered < 0.5%' ";
  const Json finding = finding_of(json(flags, 1), "thin_buffer");
  EXPECT_LT(finding.at_path("tried.after").number(), 0.5) << finding["text"].text();
}

TEST_F(Trials, MessagesThatCongestionControlHoldsBackStillSaturate) {
  // 64 KiB a second are 524 kbit/s.
  const Json result = play(R"({"players": 1, "duration": 20, "link": {"bandwidth": "256kbit/s"},
    "messages": {"name": "map", "from": "host", "size": 65536, "delivery": "reliable_ordered"}})");
  EXPECT_LT(finding_of(result, "saturated_link")["set"]["messages.map.size"].number(), 32'000);
}

TEST_F(Trials, ALinkThatIsFullBothWaysIsThinnedBothWays) {
  const Json settings = finding_of(json("--duration 10s --players 8 --bandwidth 24kbit/s"), "saturated_link")["set"];
  EXPECT_TRUE(settings.has("send_rate") && settings.has("input_rate")) << write_json_line(settings);
}

TEST_F(Trials, RatesByDistanceThatRuinThePictureAreRaised) {
  const Json result = play(
      R"({"duration": 10, "bots": "wander", "game": {"size": 200}, "snapshots": {"distance_rates": {"beyond": 10, "send_rate": 1}},
    "entities": {"kind": "car", "count": 20, "motion": {"type": "wander", "speed": 20}}})");
  EXPECT_GT(finding_of(result, "slow_far_entities")["set"]["snapshots.distance_rates.0.send_rate"].number(), 1);
}

TEST_F(Trials, AFrozenHostIsNotBlamedOnAClient) {
  const Json result =
      play(R"({"duration": 10, "events": {"type": "hitch", "host": true, "at": 2, "for": 4}, "trials": 0})");
  EXPECT_THAT(finding_of(result, "cut_off")["text"].text(), HasSubstr("the host is frozen for 40% of the time"));
}

}  // namespace
}  // namespace netplay
