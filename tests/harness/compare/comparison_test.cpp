#include "harness/compare/comparison.h"

#include <filesystem>

#include "tests/support/program.h"

namespace netplay {
namespace {

using Comparisons = ProgramTest;

/// A result whose runs have these values of one metric.
RunResult made_up_run(const std::string& metric, int seed, const std::vector<Json>& values) {
  RunResult run;
  run.scenario = {Json::object({{"name", "x"}, {"seed", seed}})};
  double sum = 0;
  for (const Json& value : values) {
    run.runs.emplace_back().metrics.add(metric, Figure::bare(value.optional_number()));
    sum += value.optional_number().value_or(NAN);
  }
  run.metrics.add(metric, Figure::bare(if_finite(sum / as_number(values.size()))));
  return run;
}

std::string_view verdict_of(const std::vector<Json>& before, const std::vector<Json>& after, int new_seed = 100,
                            const std::string& metric = "inputs_lost") {
  return name_of(
      compare_results(made_up_run(metric, 1, before), made_up_run(metric, new_seed, after), {}).changes.at(0).verdict);
}

TEST(Verdicts, NeedBothSizeAndSureness) {
  const std::vector<Json> steady{10, 10.01, 9.99, 10, 10};
  EXPECT_EQ(verdict_of(steady, {10.6, 10.61, 10.59, 10.6, 10.6}), "worse");
  EXPECT_EQ(verdict_of(steady, {10.4, 10.41, 10.39, 10.4, 10.4}), "same");
  EXPECT_EQ(verdict_of(steady, {9, 9.01, 8.99, 9, 9}), "better");
  EXPECT_EQ(verdict_of(steady, {9, 9.01, 8.99, 9, 9}, 100, "hits_confirmed"), "worse");
  EXPECT_EQ(verdict_of(steady, {5, 20, 8, 15, 12}), "uncertain");
  EXPECT_EQ(verdict_of({0, 0, 0, 0, 0}, {0.05, 0.05, 0.05, 0.05, 0.05}), "same");
}

TEST(Verdicts, SharedSeedsAreComparedInPairs) {
  EXPECT_EQ(verdict_of({5, 20, 8, 15, 12}, {7, 22.1, 10, 17, 14}, 1), "worse");
  EXPECT_EQ(verdict_of({5, 20, 8, 15, 12}, {7, 22.1, 10, 17, 14}, 100), "uncertain");
  EXPECT_EQ(verdict_of({10}, {12}, 1), "worse");
  EXPECT_EQ(verdict_of({10}, {12}, 2), "uncertain");
}

TEST(Verdicts, AFigureThatGrowsManyTimesOverIsWorseHoweverItSpreads) {
  for (const int new_seed : {1, 100})
    EXPECT_EQ(verdict_of({0.1, 0.1, 0.08, 0.12, 0.08}, {1, 2, 2, 5, 9}, new_seed), "worse") << new_seed;
  EXPECT_EQ(verdict_of({1, 2, 3, 4, 5}, {6, 90, 7, 8, 6}, 1), "worse");
  EXPECT_EQ(verdict_of({1, 2}, {6, 90, 7, 8, 6}, 1), "worse");
}

TEST(Verdicts, AGrossChangeWithNoOverlapIsWorse) {
  const std::vector<Json> before{15.5, 13.2, 16.3, 15.3, 16.7};
  EXPECT_EQ(verdict_of(before, {358, 61, 48, 220, 289}), "worse");
  EXPECT_EQ(verdict_of(before, {20, 19, 900, 18, 21}), "worse");
  EXPECT_EQ(verdict_of({358, 61, 48, 220, 289}, before), "better");
  // One bad run may be luck, and so may three runs that happen to lie apart.
  EXPECT_EQ(verdict_of(before, {15, 14, 900, 16, 17}), "uncertain");
  EXPECT_EQ(verdict_of({15, 13, 16}, {20, 900, 18}), "uncertain");
}

TEST_F(Comparisons, MoreRunsNeverPassAClearRegression) {
  for (const std::string repeat : {"4", "5", "6"}) {
    const std::string setup = "--duration 10s --repeat " + repeat;
    netplay(setup + " --loss 2% --out old.json");
    for (const std::string change : {" --loss 2% --set interpolation.delay=50ms", " --loss 5%"})
      EXPECT_EQ(netplay(setup + change + " --baseline old.json").code, 1) << repeat << change;
  }
}

TEST_F(Comparisons, AFigureThatMayBeWorseIsInTheHeadline) {
  netplay("--duration 5s --loss 1% --out old.json");
  const Outcome worse = netplay(
      "--duration 5s --loss 9% --seed 2 --baseline old.json --tolerance off --tolerance snapshots_lost=5% --out "
      "new.json");
  EXPECT_EQ(worse.code, 0);
  EXPECT_THAT(worse.out, testing::AllOf(testing::HasSubstr("1 metric may be worse"),
                                        testing::Not(testing::HasSubstr("no regression"))));
  EXPECT_THAT(netplay("compare new.json old.json --tolerance off --tolerance snapshots_lost=5%").out,
              testing::HasSubstr("no regression; 1 uncertain"));
}

TEST(Verdicts, AFigureThatCanNoLongerBeMeasuredFails) {
  EXPECT_EQ(verdict_of({1}, {Json()}, 1), "unmeasured");
  EXPECT_EQ(verdict_of({Json()}, {1}, 1), "new");
}

TEST_F(Comparisons, NameTheChangeItsSizeAndItsCause) {
  netplay("--duration 10s --out old.json");
  netplay("--duration 10s --send-rate 30 --out new.json");
  const Outcome outcome = netplay("compare old.json new.json");
  EXPECT_EQ(outcome.code, 1);
  EXPECT_THAT(outcome.out, has_match("WORSE +down_packet_rate.mean +20/s +30/s +\\+50%"));
  EXPECT_THAT(outcome.out, has_match("send_rate +20 +30"));
  EXPECT_EQ(json("--duration 10s --send-rate 30 --baseline old.json", 1)["comparison"],
            json("compare old.json new.json", 1));
  EXPECT_EQ(netplay("compare old.json old.json").code, 0);
  EXPECT_EQ(netplay("compare old.json new.json --tolerance off --tolerance down_packet_rate=51%").code, 0);
  EXPECT_EQ(netplay("compare old.json new.json --tolerance down_packet_rate.mean=49% --tolerance off").code, 1);
  EXPECT_EQ(netplay("--duration 10s --send-rate 30 --seed 9 --baseline old.json").code, 1);
  expect_refused("compare old.json new.json --tolerance view_lug=5%", {"view_lag"});
  expect_refused("--tolerance 5%", {"--baseline"});
  expect_refused("--baseline old.json --out old.json", {"input"});
}

TEST_F(Comparisons, AFolderIsOneSuiteWithOneVerdict) {
  std::filesystem::create_directory("suite");
  expect_refused("suite", {"no scenario"});
  write("suite/b.json", R"({"duration": 2, "expect": ["rtt.mean < 1ms"]})");
  write("suite/a.json", R"({"duration": 2, "expect": ["rtt.mean < 1s"]})");
  const Json suite = json("suite --out suite/result.json", 1);
  EXPECT_EQ(suite["results"].items().at(0), json("suite/a.json"));
  EXPECT_EQ(suite, json("suite/a.json suite/b.json --jobs 1", 1));
  EXPECT_EQ(suite, json("suite", 1));
  EXPECT_EQ(json("suite/a.json --baseline suite/result.json")["comparison"]["only_old"], Json::list({"b"}));
  expect_refused("--baseline suite/result.json", {"no scenario with the same name"});
}

TEST_F(Comparisons, EveryReaderRefusesWhatIsNotAWholeResult) {
  netplay("--duration 1s --out whole.json");
  write("short.json", read("whole.json").substr(0, 5000));
  write("newer.json", R"({"format_version": 2, "kind": "run", "netplay": "9"})");
  write("scenario.json", R"({"format_version": 1, "players": 2})");
  write("hollow.json", R"({"format_version": 1, "kind": "run", "netplay": "0.1.0"})");
  write("link.json", R"({"format_version": 1, "kind": "link", "netplay": "0.1.0"})");
  for (const std::string command : {"report --json ", "compare whole.json ", "merge ", "--baseline "}) {
    expect_refused(command + "short.json", {"short.json", "cut short"});
    expect_refused(command + "newer.json", {"newer.json", "upgrade"});
    expect_refused(command + "scenario.json", {"not a netplay result"});
    expect_refused(command + "hollow.json", {"hollow.json"});
    expect_refused(command + "link.json", {command.starts_with("report") ? "link.json" : "'link'"});
  }
}

TEST_F(Comparisons, ACrashInTheNewSuiteFails) {
  write("suite/a.json", R"({"duration": 1})");
  write("suite/b.json", R"({"duration": 1})");
  Json suite = json("suite --out good.json");
  suite.set("passed", false);
  suite.slot("crashed").push(Json::object({{"name", "b"}, {"reason", "SIGSEGV in step"}}));
  for (const Json& survivors : {Json::list({suite["results"].items().at(0)}), Json::list()}) {
    suite.set("results", survivors);
    write("new.json", write_json_line(suite));
    const Outcome outcome = netplay("compare good.json new.json");
    EXPECT_EQ(outcome.code, 3);
    EXPECT_THAT(outcome.err, testing::AllOf(testing::HasSubstr("crashed"), testing::HasSubstr("b: SIGSEGV")));
  }
}

TEST_F(Comparisons, ASuiteRefusesTwoScenariosOfOneName) {
  write("eu/match.json", "{}");
  write("us/match.json", "{}");
  expect_refused("eu us", {"eu/match.json", "us/match.json", "'match'"});
}

TEST_F(Comparisons, MessagesThatAreLostAreARegressionThoughTheRestComeSooner) {
  write("m.json", R"({"duration": 10, "link": {"loss": "10%"},
                      "messages": [{"name": "loot", "size": 40, "rate": 20, "delivery": "reliable_unordered"}]})");
  netplay("m.json --out old.json");
  const Json result = json("m.json --set messages.0.max_resends=0 --out new.json");
  EXPECT_NEAR(result.at_path("messages.loot.lost_percent").number(), 10, 3);
  const Outcome outcome =
      netplay("compare old.json new.json --tolerance off --tolerance messages.loot.lost_percent=5%");
  EXPECT_EQ(outcome.code, 1) << outcome.err;
  EXPECT_THAT(netplay("compare old.json new.json").out, has_match("WORSE +messages.loot.lost_percent"));
}

TEST_F(Comparisons, ANamedFigureThatIsGoneFails) {
  netplay(R"(--duration 2s --set 'messages=[{"name":"loot","size":4,"rate":9}]' --out old.json)");
  netplay("--duration 2s --seed 9 --out new.json");
  const std::string only = "compare old.json new.json --tolerance off --tolerance ";
  EXPECT_EQ(netplay(only + "messages.loot.latency=5%").code, 1);
}

TEST_F(Comparisons, AGrossChangeShowsInThreeRunsOfOtherSeedsAndASlightOneIsADoubt) {
  const std::string setup = "--duration 10s --repeat 3 --loss ";
  netplay(setup + "2% --out old.json");
  EXPECT_EQ(netplay(setup + "50% --seed 100 --baseline old.json").code, 1);
  netplay("--duration 10s --loss 2% --out one.json");
  const std::string slight = "--duration 10s --loss 8% --seed 100 --baseline one.json --format ";
  EXPECT_THAT(netplay(slight + "text").out, testing::StartsWith("PASS?"));
  EXPECT_THAT(netplay(slight + "markdown").out, testing::StartsWith("## PASS?"));
}

TEST_F(Comparisons, TheCopiesThatASeedSavesOnAShortRoundTripAreNoRegression) {
  std::vector<std::pair<double, std::string>> runs;
  for (int seed = 1; seed <= 20; ++seed) {
    const std::string name = std::to_string(seed) + ".json";
    const Json result = json("--link lan --players 1 --duration 20s --seed " + std::to_string(seed) + " --out " + name);
    runs.emplace_back(figure(result, "up_bandwidth.mean"), name);
  }
  const auto [least, most] = std::ranges::minmax(runs);
  ASSERT_GT(most.first, 1.05 * least.first);
  EXPECT_EQ(netplay("compare " + least.second + " " + most.second).code, 0);
}

TEST_F(Comparisons, RefuseToCompareNothing) {
  netplay("--duration 1s --out old.json");
  expect_refused("compare old.json old.json --tolerance off", {"nothing is left"});
  expect_refused("--baseline old.json --tolerance off", {"nothing is left"});
}

TEST_F(Comparisons, OneGroupIsJudgedApartFromThePool) {
  write("s.json", R"({"players": 12, "duration": "4s", "repeat": 5, "link": {"delay": "100ms"},
                      "bots": [{"count": 11}, {"link": {"delay": "15ms"}}]})");
  netplay("s.json --out old.json");
  netplay("s.json --set bots.1.link.delay=25ms --out new.json");
  // The pool's round trip grows by 20 / 12 ms in 186, and the group's by 20 in 30.
  const Json comparison = json("compare old.json new.json --out r.xml", 1);
  std::vector<Json> groups;
  for (const Json& change : comparison["changes"].items())
    if (change["metric"] == "rtt.mean" && change["verdict"] == "worse") groups.push_back(change["group"]);
  EXPECT_THAT(groups, testing::ElementsAre(1));
  EXPECT_THAT(read("r.xml"), testing::HasSubstr("rtt.mean of bots[1]\"><failure"));
  EXPECT_EQ(netplay("compare old.json new.json --tolerance off --tolerance worst_client.rtt=60%").code, 1);
  EXPECT_EQ(netplay("compare old.json new.json --tolerance off --tolerance worst_client.rtt=80%").code, 0);
  netplay("--duration 1s --out one_group.json");
  for (const std::string files : {"old.json one_group.json", "one_group.json old.json"})
    EXPECT_THAT(netplay("compare --json " + files).out, testing::HasSubstr("the same groups of bots")) << files;
}

TEST_F(Comparisons, TheWorstClientIsJudgedWhenNamed) {
  const std::string flags = "--players 12 --duration 4s --repeat 5 --delay 50ms ";
  netplay(flags + "--out old.json");
  netplay(flags +
          R"(--out new.json --set 'events=[{"type": "link", "at": 0, "players": [3], "link": {"delay": 65}}]')");
  const std::string only = "compare old.json new.json --tolerance off --tolerance ";
  EXPECT_EQ(netplay(only + "rtt=5%").code, 0);
  const Json change = json(only + "worst_client.rtt.p50=5%", 1)["changes"].items().at(0);
  EXPECT_EQ(change["metric"], "worst_client.rtt.p50");
  EXPECT_NEAR(change["new"].number() - change["old"].number(), 30, 3);
  expect_refused(only + "worst_client.host_bandwidth=5%", {"not kept for each client"});
}

TEST(Verdicts, EqualSeedsDoNotRepeatInRealTime) {
  RunResult before = made_up_run("inputs_lost", 1, {1});
  const RunResult after = made_up_run("inputs_lost", 1, {3});
  EXPECT_FALSE(compare_results(before, after, {}).passed);
  before.realtime.emplace();
  const Comparison comparison = compare_results(before, after, {});
  EXPECT_TRUE(comparison.passed);
  EXPECT_EQ(comparison.possibly_worse, 1);
}

TEST_F(Comparisons, JunitSkipsWhatIsInDoubtOrNotCompared) {
  write("a.json", R"({"duration": "2s"})");
  write("b.json", R"({"duration": "2s"})");
  netplay("a.json b.json --out old.json");
  netplay("a.json --seed 9 --rtt 90ms --baseline old.json --out r.xml");
  EXPECT_THAT(read("r.xml"), testing::HasSubstr("name=\"rtt.mean\"><skipped"));
  EXPECT_THAT(read("r.xml"), testing::HasSubstr("\"b against the baseline\" name=\"compared\"><skipped"));
}

TEST_F(Comparisons, TheIntervalOfAShareOfMessagesIsThatOfAMean) {
  const Json result = json(
      R"(--players 1 --duration 5s --repeat 40 --loss 10% --set 'messages=[{"name": "m", "size": 9, "rate": 20}]')");
  const std::vector<Json>& ends = result["intervals"]["messages.m.lost_percent"].items();
  // Binomial, over 4,000 messages.
  EXPECT_NEAR(ends.at(1).number() - ends.at(0).number(), 2 * 2.02 * 100 * std::sqrt(0.1 * 0.9 / 4000), 0.6);
}

}  // namespace
}  // namespace netplay
