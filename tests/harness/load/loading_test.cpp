#include "tests/support/program.h"

namespace netplay {
namespace {

class Loading : public ProgramTest {
 protected:
  static Json resolved(const std::string& arguments) { return json(arguments + " --duration 0.1s")["scenario"]; }
  static void expect_scenario_refused(const std::string& text, const std::vector<std::string>& words) {
    SCOPED_TRACE(text);
    write("bad.json", text);
    expect_refused("bad.json", words);
  }
};

TEST_F(Loading, EachLayerLiesOverTheOneBefore) {
  EXPECT_EQ(resolved("")["tick_rate"], 60);
  write("sub/top.json", R"({"preset": "vixen"})");
  EXPECT_EQ(resolved("sub/top.json")["tick_rate"], 30);
  write("sub/base.json", R"({"tick_rate": 41, "inputs": {"redundancy": 7}})");
  write("sub/top.json", R"({"preset": "vixen", "extends": "base.json"})");
  EXPECT_EQ(resolved("sub/top.json")["tick_rate"], 41);
  write("sub/top.json", R"({"preset": "vixen", "extends": "base.json", "tick_rate": 42, "inputs": {"credits": 3}})");
  const Json top = resolved("sub/top.json");
  EXPECT_EQ(top["tick_rate"], 42);
  EXPECT_EQ(top["inputs"]["on_starved"], "repeat");
  EXPECT_EQ(top["inputs"]["redundancy"], 7);
  EXPECT_EQ(top["inputs"]["credits"], 3);
  EXPECT_EQ(resolved("sub/top.json --tick-rate 43")["tick_rate"], 43);
  EXPECT_EQ(resolved("sub/top.json --set tick_rate=44 --tick-rate 43")["tick_rate"], 44);
}

TEST_F(Loading, AbsentRatesFollowTheTick) {
  const Json slow = resolved("--tick-rate 12");
  EXPECT_EQ(slow["send_rate"], 12);
  EXPECT_EQ(slow["input_rate"], 12);
}

TEST_F(Loading, AProfileAppliesBeforeOtherLinkFlagsWhichReachEveryGroup) {
  write("s.json", R"({"link": {"delay": 11}, "bots": [{}, {"link": {"profile": "awful"}}]})");
  EXPECT_EQ(resolved("s.json --rtt 90")["link"]["delay"], "45ms");
  const Json scenario = resolved("s.json --loss 7% --link wifi");
  for (const Json& link : {scenario["link"], scenario["bots"].items()[1]["link"]}) {
    EXPECT_EQ(link["loss"], "7%");
    EXPECT_EQ(link["delay"], "25ms");
  }
}

TEST_F(Loading, AFileMayBeSavedAsEditorsSaveIt) {
  write("s.json", "\xEF\xBB\xBF{\r\n  // six\r\n  \"$schema\": \"x\", \"players\": 6,\r\n}\r\n");
  EXPECT_EQ(resolved("s.json")["players"], 6);
}

TEST_F(Loading, AMistakeNamesTheFileThePlaceAndTheCure) {
  expect_scenario_refused(R"({"tick_rat": 30})", {"bad.json", "tick_rat", "tick_rate"});
  expect_scenario_refused("{\n\"players\": 3\n\"seed\": 2}", {"bad.json", "3"});
  expect_scenario_refused(R"({"seed": 1, "seed": 2})", {"bad.json", "seed"});
  expect_scenario_refused(R"({"players": 0})", {"bad.json", "players", "1"});
  expect_scenario_refused(R"({"players": 2.5})", {"players", "whole"});
  expect_scenario_refused(R"({"link": {"loss": 0.03}})", {"link.loss", "3% or 0.03%"});
  expect_scenario_refused(R"({"link": {"burst": 4, "loss": "1%"}})", {"link.burst", "packets"});
  expect_scenario_refused(R"({"bots": [{}, {"behavior": "snipper"}]})", {"bots[1]", "sniper"});
  expect_scenario_refused(R"({"entities": [{"count": 2}]})", {"entities[0]", "kind"});
  expect_scenario_refused(R"({"player": {"fields": [{"name": "hp", "type": "float"}]}})", {"fields[0]", "min"});
  expect_scenario_refused(R"({"prediction": {"omit": ["vertical_speed"]}})", {"omit", "vertical_velocity"});
  expect_scenario_refused(R"({"expect": ["view_lag < 3"]})", {"view_lag", "p99"});
  expect_scenario_refused(R"({"format_version": 99})", {"format_version", "99"});
  expect_scenario_refused(R"({"extends": "bad.json"})", {"circle"});
  expect_scenario_refused(R"({"extends": "gone.json"})", {"bad.json", "gone.json"});
  expect_scenario_refused("[]", {"bad.json", "object"});
  expect_scenario_refused(std::string(5000, '['), {"bad.json"});
}

TEST_F(Loading, AWordThatStartsOneNameAndEndsAnotherSuggestsTheFirst) {
  write("scenario.json", R"({"messages": [{"name": "loot", "size": 9, "delivery": "reliable"}]})");
  expect_refused("scenario.json", {"did you mean reliable_"});
}

// A name of over 15 characters is on the heap, where destroying it twice is a crash. See tests/nested_braces.query.
TEST_F(Loading, AMistakeIsReportedWhenTheFileHasALongName) {
  write("a-scenario-with-a-long-name.json", R"({"playrs": 3})");
  expect_refused("a-scenario-with-a-long-name.json", {"did you mean players"});
  write("a-scenario-with-a-long-name.json", "{}");
  expect_refused("sweep a-scenario-with-a-long-name.json --ccu many", {"--ccu"});
}

TEST_F(Loading, SettingTheRulesKeepsThoseThatFlagsAdd) {
  // The default link's round trip is 60 ms.
  EXPECT_EQ(netplay("--duration 1s --expect 'rtt.mean < 1ms' --set 'expect=[]'").code, 1);
  EXPECT_EQ(netplay("--duration 1s --set 'expect=rtt.mean < 1s' --expect 'rtt.mean < 1ms'").code, 1);
}

TEST_F(Loading, AContradictionNamesBothSettings) {
  expect_scenario_refused(R"({"tick_rate": 25, "send_rate": 26})", {"tick_rate", "send_rate"});
  expect_scenario_refused(R"({"link": {"delay": 5, "rtt": 10}})", {"delay", "rtt"});
  expect_scenario_refused(R"({"authority": "client", "prediction": {"enabled": true}})",
                          {"authority", "prediction.enabled"});
  expect_scenario_refused(R"({"inputs": {"queue_commands": 3, "target_depth": 4}})",
                          {"queue_commands", "target_depth"});
  expect_scenario_refused(R"({"lag_compensation": {"history": "6 ticks"}})", {"history", "max_rewind"});
  expect_scenario_refused(R"({"snapshots": {"budget": 500}})", {"budget", "oversize"});
  expect_scenario_refused(R"({"interpolation": {"mode": "adaptive", "delay": 300}})",
                          {"interpolation.delay", "max_delay"});
  expect_scenario_refused(R"({"events": [{"at": 1, "type": "leave", "players": [4]}]})", {"player 4", "players"});
  expect_scenario_refused(R"({"messages": [{"name": "m", "size": 1, "max_resends": 1}]})", {"max_resends", "delivery"});
  expect_scenario_refused(R"({"transport": {"name": "litenetlib"}, "players": 60})", {"transport.name", "oversize"});
}

}  // namespace
}  // namespace netplay
