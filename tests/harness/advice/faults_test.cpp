#include "harness/scenario/builtin.h"
#include "netem/text/text.h"
#include "tests/support/program.h"

namespace netplay {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::vector<std::string> finding_kinds(const Json& result) {
  std::vector<std::string> kinds;
  for (const Json& finding : result["findings"].items()) kinds.push_back(finding["kind"].text());
  return kinds;
}

std::vector<std::string> advised_paths(const Json& finding) {
  std::vector<std::string> paths;
  for (const JsonMember& setting : finding["set"].members()) paths.push_back(setting.key);
  return paths;
}

class Findings : public ProgramTest {
 protected:
  struct Trial {
    Json finding;
    Json before;
    Json after;
  };

  /// Follows the sentence of the finding of this kind, as a reader would, and expects the finding to go.
  static Trial take_advice(const std::string& arguments, const std::string& kind) {
    SCOPED_TRACE(arguments);
    Trial trial{{}, json(arguments), {}};
    for (const Json& finding : trial.before["findings"].items())
      if (finding["kind"] == kind) trial.finding = finding;
    if (trial.finding.is_null()) throw std::runtime_error("no " + kind + " for " + arguments);
    const std::string& text = trial.finding["text"].text();
    std::string advice;
    std::vector<std::string> named;
    const std::string_view sentence = std::string_view(text).substr(0, text.find(". On the same seeds"));
    if (sentence == text) throw std::runtime_error("no advice in: " + text);
    for (const std::string_view phrase : split(sentence.substr(sentence.rfind(": ") + 1), ',')) {
      const std::vector<std::string_view> words = split(trim(phrase), ' ');
      const std::size_t verb = words[0] == "and" ? 1 : 0;
      const bool turns_on = words[verb] == "turn";
      named.emplace_back(words[verb + (turns_on ? 2 : 1)]);
      advice += " --set '" + named.back() + "=" + std::string(turns_on ? "true" : words.back()) + "'";
    }
    EXPECT_EQ(named, advised_paths(trial.finding)) << text;
    trial.after = json(arguments + advice + " --set expect=[] --set trials=0");
    EXPECT_EQ(trial.finding["tried"]["before"], figure_of_finding(trial.before, trial.finding));
    EXPECT_EQ(trial.finding["tried"]["after"], figure_of_finding(trial.after, trial.finding));
    EXPECT_THAT(finding_kinds(trial.after), testing::Not(testing::Contains(kind))) << advice;
    return trial;
  }

  /// Taking the advice at least halves the fault. Returns the finding.
  static Json expect_advice_helps(const std::string& arguments, const std::string& kind) {
    const Trial trial = take_advice(arguments, kind);
    const std::string metric = trial.finding["metric"].text();
    const auto fault_in = [&](const Json& result) {
      const double value = *figure_of_finding(result, trial.finding);
      return metric == "hits_confirmed" ? 100 - value : value;
    };
    EXPECT_EQ(finding_kinds(trial.before).at(0), kind) << arguments;
    EXPECT_LT(fault_in(trial.after), fault_in(trial.before) / 2) << arguments;
    return trial.finding;
  }

  /// Taking the advice brings the traffic under the limit, and so ends the queue's delay. Returns the finding.
  static Json expect_traffic_fits(const std::string& arguments, double kbit_per_s) {
    const Trial trial = take_advice("--duration 10s " + arguments, "saturated_link");
    const std::string metric = trial.finding["metric"].text();
    const std::string delay = metric.starts_with("up") ? "link.up.delay.max" : "link.down.delay.max";
    EXPECT_LT(figure(trial.after, metric), kbit_per_s) << arguments;
    EXPECT_LT(trial.after.at_path(delay).number(), trial.before.at_path(delay).number() / 2) << arguments;
    return trial.finding;
  }
};

const std::vector<std::pair<std::string, std::string>>& faults_and_findings() {
  static const std::vector<std::pair<std::string, std::string>> table{
      {"jump-jitter", "omitted_field"},     {"late-input", "late_queue"},   {"hitch-rubber-band", "queue_overflow"},
      {"crowd-fragments", "fragment_loss"}, {"clock-drift", "clock_drift"}, {"wire-rounding", "rounded_state"},
      {"missed-shots", "no_rewind"},        {"thin-buffer", "thin_buffer"}, {"websocket-freeze", "held_up_stream"}};
  return table;
}

using BuiltinScenarios = ProgramTest;

TEST_F(BuiltinScenarios, EachHasADescriptionAndPassesItsRules) {
  const std::vector<std::string> names = builtin_names(Builtin::kScenario);
  ASSERT_GE(names.size(), 2 * faults_and_findings().size());
  for (const std::string& name : names) {
    const Json result = json(name);
    EXPECT_FALSE(result["expectations"].items().empty()) << name;
    EXPECT_NE(result["scenario"]["description"], "") << name;
    EXPECT_TRUE(!name.ends_with("-cured") || result["findings"].items().empty()) << name;
  }
}

TEST_F(BuiltinScenarios, AFaultFailsTheRulesOfItsCure) {
  for (const auto& [fault, finding] : faults_and_findings()) {
    const Json rules = builtin_json(Builtin::kScenario, fault + "-cured")["expect"];
    const Json result = play(write_json(Json::object({{"extends", fault}, {"expect", rules}})), "", 1);
    for (const Json& verdict : result["expectations"].items()) EXPECT_EQ(verdict["passed"], false) << fault;
  }
}

TEST_F(Findings, EachFaultGetsAdviceThatCuresIt) {
  for (const auto& [fault, finding] : faults_and_findings()) expect_advice_helps(fault, finding);
}

TEST_F(Findings, LostInputsCallForRedundancy) {
  expect_advice_helps("--players 1 --loss 12% --set inputs.redundancy=1 --set interpolation.delay=250ms",
                      "lost_inputs");
}

TEST_F(Findings, OvertakenCommandsCallForRedundancy) {
  // A packet that skips 100 ms overtakes six, and so must hold seven commands.
  EXPECT_GE(expect_advice_helps("--players 1 --duration 20s --netem 'delay 100ms reorder 10%'",
                                "lost_inputs")["set"]["inputs.redundancy"]
                .number(),
            7);
}

TEST_F(Findings, FragmentsThatAreSentAgainCallForSplitting) {
  expect_advice_helps("crowd-fragments --duration 10s --loss 5% --transport enet", "resent_fragments");
}

TEST_F(Findings, ABudgetThatStarvesAKindIsRaisedOrGivenUp) {
  write("s.json",
        R"({"duration": "5s", "player": {"priority": 50}, "snapshots": {"oversize": "prioritize", "budget": 300},
      "entities": [{"kind": "npc", "count": 50, "motion": {"type": "wander"}, "priority": 20},
                   {"kind": "rocket", "spawn_rate": 10, "lifetime": "1s"}]})");
  EXPECT_THAT(advised_paths(expect_advice_helps("s.json", "tight_budget")), ElementsAre("snapshots.budget"));
  EXPECT_EQ(expect_advice_helps("s.json --set entities.0.count=200", "tight_budget")["set"]["snapshots.oversize"],
            "split");
}

TEST_F(Findings, AStreamThatItsWindowHoldsBackCallsForDatagrams) {
  // 32 segments in 0.8 s are 40 a second, of 60.
  expect_advice_helps("--duration 10s --transport kcp --rtt 800ms --send-rate 60", "full_window");
  EXPECT_EQ(expect_advice_helps("--duration 10s --transport kcp --rtt 700ms", "full_window")["metric"],
            "input_delay.mean");
}

TEST_F(Findings, MadeUpCommandsCallForADeeperQueue) {
  expect_advice_helps(
      "--players 1 --delay 70ms --jitter 45ms --set inputs.on_starved=neutral --set inputs.target_depth=1 "
      "--set inputs.credits=1 --set interpolation.delay=250ms",
      "starved_queue");
}

TEST_F(Findings, ClampedHonestShotsCallForALongerRewind) {
  expect_advice_helps(
      "missed-shots --set lag_compensation.enabled=true --set lag_compensation.max_rewind=20ms "
      "--set lag_compensation.clamp=strict",
      "clamped_rewind");
}

TEST_F(Findings, OnlyTheLimitThatClampsIsRaised) {
  // A claim is about 1.15 s old. The clamp allows 250 ms plus the round trip, and the history only 1 s.
  const Json finding = expect_advice_helps("--duration 20s --rtt 1s", "clamped_rewind");
  EXPECT_THAT(advised_paths(finding), ElementsAre("lag_compensation.history"));
}

TEST_F(Findings, AnHonestClaimIsAsOldAsItsFrame) {
  const Json finding =
      expect_advice_helps("missed-shots-cured --frame-rate 2 --set expect=[] --duration 60s", "clamped_rewind");
  EXPECT_THAT(advised_paths(finding), ElementsAre("lag_compensation.max_rewind"));
}

TEST_F(Findings, AnAdaptiveDelayIsRaisedWithItsLimit) {
  const Json finding = expect_advice_helps("--preset fika --send-rate 3 --duration 20s", "thin_buffer");
  EXPECT_THAT(advised_paths(finding), ElementsAre("interpolation.delay", "interpolation.max_delay"));
}

TEST_F(Findings, ASaturatedLinkCallsForThinningItsLargestSender) {
  EXPECT_THAT(advised_paths(expect_traffic_fits("--set link.down.bandwidth=10kbit/s", 10)),
              ElementsAre("send_rate", "interpolation.delay", "lag_compensation.max_rewind"));
  EXPECT_THAT(
      advised_paths(expect_traffic_fits(
          R"(--set link.down.bandwidth=64kbit/s --set 'messages=[{"name":"voice","from":"host","size":500,"rate":20}]')",
          64)),
      ElementsAre("messages.voice.rate"));
  EXPECT_THAT(advised_paths(expect_traffic_fits(
                  "--set authority=client --input-rate 30 --players 8 --set link.down.bandwidth=64kbit/s", 64)),
              ElementsAre("input_rate", "interpolation.delay"));
  EXPECT_THAT(advised_paths(expect_traffic_fits("--set link.up.bandwidth=16kbit/s", 16)),
              testing::Contains("input_rate"));
}

TEST_F(Findings, ALimitFromAnEventSaturatesToo) {
  expect_traffic_fits(R"(--set 'events=[{"at":1,"type":"link","link":{"down":{"bandwidth":"12kbit/s"}}}]')", 12);
}

TEST_F(Findings, SaturationQuotesTheLimitedClient) {
  // A fast clock sends more than the others.
  const Json result = play(R"({"players": 2, "duration": 10, "bots": [{"behavior": "idle"},
    {"behavior": "idle", "clock_skew": "50%", "link": {"up": {"bandwidth": "20kbit/s"}}}]})");
  const Json& finding = result["findings"].items().at(0);
  EXPECT_EQ(finding["client"], 1);
  const double own = figure(result["clients"].items()[1], "up_bandwidth.mean");
  ASSERT_GT(own, 1.1 * figure(result, "up_bandwidth.mean"));
  EXPECT_NEAR(std::stod(finding["text"].text().substr(std::string_view("Client 1 sends ").size())), own, 0.1);
}

TEST_F(Findings, TheHostsUplinkIsSharedByThosePresent) {
  const std::string flags = "--players 8 --set host.bandwidth=100kbit/s --set warmup=0 ";
  const auto five_leave_at = [](const std::string& time) {
    return R"(--set 'events=[{"type":"leave","players":[3,4,5,6,7],"at":)" + time + "}]'";
  };
  EXPECT_THAT(finding_kinds(json(flags + "--duration 20s " + five_leave_at("0"))), testing::Each("slow_join"));
  EXPECT_EQ(expect_traffic_fits(flags, 100)["metric"], "host_bandwidth.mean");
  const Json early = json(flags + "--duration 30s " + five_leave_at("4"));
  EXPECT_LT(figure(early, "host_bandwidth.mean"), 100);
  EXPECT_THAT(finding_kinds(early), ElementsAre("saturated_link", "also_bad"));
}

TEST_F(Findings, ARarelySentKindCallsForAHigherRate) {
  const std::string drone =
      R"(--duration 10s --set 'entities=[{"kind":"drone","motion":{"type":"orbit","speed":10}}]' --set entities.drone.)";
  EXPECT_THAT(advised_paths(expect_advice_helps(drone + "send_rate=2", "slow_kind")),
              ElementsAre("entities.drone.send_rate"));
  const std::string field =
      R"(count=1 --set 'entities.drone.fields=[{"name":"position","type":"vec3","range":[-50,50],"precision":0.01,"send_rate":2}]')";
  EXPECT_THAT(advised_paths(expect_advice_helps(drone + field, "slow_kind")),
              ElementsAre("entities.drone.fields.position.send_rate"));
}

TEST_F(Findings, TheBufferCoversTheLongestGapBetweenSnapshots) {
  // At 30 ticks and 20 snapshots a second, every other gap is 2 ticks: 67 ms.
  const Json finding = expect_advice_helps(
      "--duration 10s --tick-rate 30 --send-rate 20 --jitter 0 --set interpolation.delay=50ms --frame-rate 144",
      "thin_buffer");
  EXPECT_EQ(finding["set"], Json::object({{"interpolation.delay", "70ms"}}));
}

TEST_F(Findings, NoBufferIsBlamedForAnOwnersOutageOrForStartingUp) {
  for (
      const std::string flags :
      {R"(--duration 20s --set authority=client --loss 2% --set 'events=[{"at":3,"type":"outage","for":8,"direction":"up","players":[0]}]')",
       "--duration 10s --set warmup=0 --rtt 400ms --loss 2%"}) {
    const Json result = json(flags);
    EXPECT_GT(figure(result, "frames_unbuffered"), 2) << flags;
    EXPECT_THAT(finding_kinds(result), testing::Not(testing::Contains("thin_buffer"))) << flags;
  }
}

TEST_F(Findings, AStallElsewhereHidesNoThinBuffer) {
  const Trial trial = take_advice(
      R"(--duration 20s --send-rate 10 --set interpolation.delay=80ms --set 'events=[{"at":3,"type":"stall","for":4,"direction":"up","players":[0]}]')",
      "thin_buffer");
  // One gap is 100 ms.
  EXPECT_EQ(trial.finding["set"], Json::object({{"interpolation.delay", "100ms"}}));
}

TEST_F(Findings, OneBadClientAmongManyIsNamed) {
  const std::string crowd =
      R"(--duration 20s --players 16 --set 'bots=[{"count":15,"behavior":"wander"},{"behavior":"wander","link":)";
  const Json buffer =
      expect_advice_helps(crowd + R"({"profile":"awful"}}]' --set interpolation.delay=60ms)", "thin_buffer");
  EXPECT_EQ(buffer["client"], 15);
  EXPECT_THAT(buffer["text"].text(), HasSubstr("client 15"));
  // Each of its commands goes once, so 2.5% are lost: 0.16% of everyone's.
  const Json inputs =
      expect_advice_helps(crowd + R"({"up":{"loss":"2.5%"}}}]' --set inputs.redundancy=1)", "lost_inputs");
  EXPECT_EQ(inputs["client"], 15);
}

TEST_F(Findings, TheFieldThatIsBlamedIsTheOneThatDiffered) {
  const Json omitted = json(R"(jump-jitter --set 'prediction.omit=["aim_yaw","vertical_velocity"]')");
  EXPECT_THAT(omitted["findings"].items().at(0)["text"].text(), HasSubstr("without vertical_velocity"));
  EXPECT_THAT(finding_kinds(json("wire-rounding --set prediction.omit=reload")), ElementsAre("rounded_state"));
}

TEST_F(Findings, ALongerBufferComesWithALongerRewind) {
  const Trial trial = take_advice("--send-rate 4 --set interpolation.delay=50ms", "thin_buffer");
  EXPECT_EQ(figure(trial.after, "rewinds_clamped"), 0);
}

TEST_F(Findings, WhatAnOutageOrAnotherLinkExplainsGetsNoAdvice) {
  const std::string outage = R"(--set 'events=[{"at":10,"type":"outage","for":20}]' )";
  for (
      const auto& [flags, kind] : std::vector<std::pair<std::string, std::string>>{
          {outage +
               R"(--bandwidth 40kbit --set 'messages=[{"name":"r","size":50,"rate":2,"delivery":"reliable_ordered"}]')",
           "saturated_link"},
          {outage + "--preset netforge --players 1", "queue_overflow"},
          {R"(--players 1 --set 'events=[{"at":10,"type":"stall","for":10}]')", "queue_overflow"},
          {R"(--duration 10s --set interpolation.clock_gain=0 --set 'bots=[{"count":3,"clock_skew":"0.001%"},{"link":{"delay":150}}]')",
           "clock_drift"},
          {R"(--loss 1% --duration 5s --set interpolation.delay=300ms --set 'entities=[{"kind":"n","count":200,"motion":{"type":"wander"}}]')",
           "fragment_loss"}}) {
    EXPECT_THAT(finding_kinds(json(flags)), testing::Not(testing::Contains(kind))) << flags;
  }
}

TEST_F(Findings, OneLateQueueAmongManyIsNamed) {
  EXPECT_EQ(
      expect_advice_helps("late-input --players 4 --set events.0.players=[3] --set expect=[]", "late_queue")["client"],
      3);
}

TEST_F(Findings, RelayedTrafficIsThinnedForBothLinksAtOnce) {
  expect_traffic_fits(R"(--bandwidth 64kbit --set 'messages=[{"name":"voice","to":"all","size":100,"rate":50}]')", 64);
}

TEST_F(Findings, AFullLinkIsNamedEvenWithNoRateLeftToLower) {
  const Json result = json(
      "--bandwidth 2kbit --duration 20s --input-rate 1 --send-rate 1 --set inputs.redundancy=1 --set "
      "inputs.queue_commands=64");
  EXPECT_THAT(finding_kinds(result), ElementsAre("saturated_link", "also_bad"));
  EXPECT_THAT(advised_paths(result["findings"].items().at(0)), IsEmpty());
}

TEST_F(Findings, TheQueueIsMadeToHoldAWholeBatch) {
  const Trial trial = take_advice("--duration 10s --set inputs.queue_commands=2 --input-rate 10", "queue_overflow");
  EXPECT_NEAR(figure(trial.before, "inputs_lost"), 100.0 * 4 / 6, 1);
  EXPECT_EQ(figure(trial.after, "inputs_lost"), 0);
}

TEST_F(Findings, AFastClockCallsForFollowingTheOffset) {
  expect_advice_helps("clock-drift --duration 60s --set bots.0.clock_skew=1% --set expect=[]", "clock_drift");
}

TEST_F(Findings, AHealthyRunGetsNone) {
  for (const std::string flags : {"", "--loss 5%", "--link lan", "--link broadband", "--players 12 --duration 20s"})
    for (const std::string seed : {" --seed 1", " --seed 2", " --seed 3"})
      EXPECT_THAT(finding_kinds(json(flags + seed)), IsEmpty()) << flags << seed;
}

TEST_F(Findings, ALiarIsNoReasonToRewindFurther) {
  EXPECT_THAT(finding_kinds(json("missed-shots-cured --set bots.0.claim_offset=600ms", 1)),
              ElementsAre("misplaced_targets"));
}

TEST_F(Findings, AnOutageIsNoReasonForRedundancy) {
  EXPECT_THAT(finding_kinds(play(R"({"events": [{"at": 3, "type": "outage", "for": 4}]})", "--duration 12s")),
              ElementsAre("cut_off", "cut_off"));
}

TEST_F(Findings, AStreamIsNotBlamedForABufferThatIsTooShort) {
  expect_advice_helps("thin-buffer --transport websocket --loss 0.2% --set interpolation.delay=40ms", "thin_buffer");
}

TEST_F(Findings, AtMostThreeAreGiven) {
  const Json result = json(
      "jump-jitter --loss 15% --send-rate 10 --set inputs.redundancy=1 --set interpolation.delay=20ms --players 4 "
      "--set bots.0.behavior=fighter --set lag_compensation.enabled=false");
  EXPECT_THAT(finding_kinds(result), ElementsAre(testing::_, testing::_, testing::_));
}

using Warnings = ProgramTest;

TEST_F(Warnings, AnEventThatOutlastsTheRunNamesTheUnitOfABareNumber) {
  for (const std::string type : {"hitch", "stall", "outage"}) {
    const std::string event = R"(--duration 2s --set 'events=[{"at":1,"type":")" + type + R"(","for":)";
    EXPECT_THAT(netplay(event + "250}]'").err, testing::AllOf(HasSubstr("events[0]"), HasSubstr("means seconds")));
    EXPECT_EQ(netplay(event + R"("250ms"}]')").err, "");
  }
}

TEST_F(Warnings, SettingsThatClientAuthorityIgnoresAreNamed) {
  const std::string owners = "--duration 1s --set authority=client ";
  for (const std::string path : {"inputs.redundancy", "prediction.smoothing", "lag_compensation.max_rewind"}) {
    EXPECT_THAT(netplay(owners + "--set " + path + "=7").err, testing::AllOf(HasSubstr(path), HasSubstr("authority")));
    EXPECT_EQ(netplay("--duration 1s --set " + path + "=7").err, "");
  }
  EXPECT_EQ(netplay(owners + "--preset fishnet --out result.json").err, "");
  EXPECT_EQ(netplay("result.json").err, "");
}

}  // namespace
}  // namespace netplay
