#include "harness/load/load.h"
#include "tests/support/program.h"
#include "tests/support/random_scenario.h"

namespace netplay {
namespace {

ScenarioSources troubled_scenario(std::uint64_t seed) {
  ScenarioSources sources{.scenario = "random", .document = random_scenario(seed)};
  sources.document->set("duration", 8);
  return sources;
}

/// Of the client that the finding names, or else of all.
std::optional<double> figure_of_finding(const Json& result, const Json& finding) {
  const Json& client = finding["client"];
  const Json& holder =
      client.is_null() ? result : result["clients"].items().at(static_cast<std::size_t>(client.whole()));
  const std::string metric = finding["metric"].text();
  return holder["metrics"]
      .at_path(metric.find('.') == std::string::npos ? metric + ".value" : metric)
      .optional_number();
}

/// Follows each finding that has settings. Gives how many did, and adds those that brought no gain.
int follow_findings(ScenarioSources sources, std::vector<std::string>& unhelpful) {
  int followed = 0;
  const Json before = play_to_json(load_scenario(sources));
  for (const Json& finding : before["findings"].items()) {
    sources.overrides.clear();
    for (const auto& [path, value] : finding["set"].members())
      sources.overrides.push_back({path, as_typed(value), "--set"});
    if (sources.overrides.empty()) continue;
    const std::optional<double> was = figure_of_finding(before, finding);
    const std::optional<double> is = figure_of_finding(play_to_json(load_scenario(sources)), finding);
    ++followed;
    if (!is || (finding["metric"] == "hits_confirmed" ? is <= was : is >= was))
      unhelpful.push_back(write_json_line(Json::list({was, is, finding, *sources.document})));
  }
  return followed;
}

TEST(RandomScenarios, APlainlyBadFigureHasAFinding) {
  const std::vector<std::pair<std::string, double>> plainly_bad{
      {"inputs_lost.value", 5}, {"frames_unbuffered.value", 15}, {"entities_missing.value", 10},
      {"input_delay.p50", 600}, {"view_lag.p50", 1500},          {"down_silence.max", 3000},
      {"up_silence.max", 3000}};
  int bad = 0;
  for (std::uint64_t seed = 0; seed < random_scenario_count() / 2; ++seed) {
    const Json result = play_to_json(load_scenario(troubled_scenario(seed)));
    EXPECT_LE(
        std::ranges::count_if(result["findings"].items(), [](const Json& found) { return found["fails"] == false; }),
        3);
    for (const auto& [path, limit] : plainly_bad) {
      if (result["metrics"].at_path(path).optional_number() <= limit) continue;
      ++bad;
      EXPECT_THAT(write_json_line(result["findings"]), testing::HasSubstr(path.substr(0, path.find('.'))))
          << "draw " << seed;
    }
  }
  EXPECT_GT(bad, 0);
}

TEST(RandomScenarios, FollowingAFindingImprovesItsMetric) {
  const Json faults = parse_json(R"([
    {"link": {"loss": "15%"}, "inputs": {"redundancy": 1}},
    {"link": {"delay": "100ms", "reorder": "10%"}},
    {"link": {"loss": "8%"}, "interpolation": {"delay": "1 snapshots"}},
    {"interpolation": {"delay": 0}},
    {"inputs": {"queue_commands": 4}, "events": {"type": "stall", "at": 2, "for": 1}},
    {"link": {"bandwidth": "16kbit/s"}},
    {"snapshots": {"oversize": "prioritize", "budget": 250}, "entities": {"kind": "rocket", "spawn_rate": 200, "lifetime": 0.5}},
    {"transport": {"name": "enet"}, "link": {"loss": "5%"}, "snapshots": {"delta": false}, "entities": {"kind": "npc", "count": 200}}
  ])",
                                 "faults");
  int followed = 0;
  std::vector<std::string> unhelpful;
  for (std::uint64_t seed = 0; seed < random_scenario_count() / 4; ++seed) {
    Json scenario = random_recovering_scenario(seed);
    scenario.erase("events");
    scenario.set("warmup", 2);
    for (const auto& [key, value] : faults.items()[seed % faults.items().size()].members()) scenario.set(key, value);
    try {
      followed += follow_findings({.scenario = "random", .document = scenario}, unhelpful);
    } catch (const Contradiction&) {
      continue;
    }
  }
  EXPECT_GT(followed, random_scenario_count() / 8);
  EXPECT_TRUE(unhelpful.empty()) << followed << "\n" << join(unhelpful, "\n");
}

// With faults piled on each other, and 8 s of luck, another fault or another draw can hide the gain.
TEST(RandomScenarios, FollowingAFindingAmongManyFaultsMostlyDoes) {
  int followed = 0;
  std::vector<std::string> unhelpful;
  for (std::uint64_t seed = 0; seed < random_scenario_count() / 2; ++seed)
    followed += follow_findings(troubled_scenario(seed), unhelpful);
  // The limit is 5%, plus two standard deviations for the luck of the draw.
  EXPECT_LT(as_number(unhelpful.size()), 0.05 * followed + 2 * std::sqrt(0.05 * followed)) << "\n"
                                                                                           << join(unhelpful, "\n");
}

}  // namespace
}  // namespace netplay
