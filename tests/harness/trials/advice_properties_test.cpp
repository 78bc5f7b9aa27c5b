#include "harness/load/load.h"
#include "harness/result/result.h"
#include "tests/support/program.h"
#include "tests/support/random_scenario.h"

namespace netplay {
namespace {

TEST(RandomScenarios, APlainlyBadFigureHasAFinding) {
  const std::vector<std::pair<std::string, double>> plainly_bad{
      {"inputs_lost.value", 5}, {"frames_unbuffered.value", 15}, {"entities_missing.value", 10},
      {"input_delay.p50", 600}, {"view_lag.p50", 1500},          {"down_silence.max", 3000},
      {"up_silence.max", 3000}};
  int bad = 0;
  for (std::uint64_t seed = 0; seed < random_scenario_count() / 2; ++seed) {
    Json scenario = random_scenario(seed);
    scenario.set("duration", 8);
    scenario.set("trials", 0);
    const Json result = result_json(play_and_advise(load_scenario({.scenario = "random", .document = scenario})));
    for (const auto& [path, limit] : plainly_bad) {
      if (result["metrics"].at_path(path).optional_number() <= limit) continue;
      ++bad;
      EXPECT_THAT(write_json_line(result["findings"]), testing::HasSubstr(path.substr(0, path.find('.'))))
          << "draw " << seed;
    }
  }
  EXPECT_GT(bad, 0);
}

/// Every fourth has peers, and the others a host, half of them with one plain fault and nothing to hide it.
Json troubled_scenario(std::uint64_t seed) {
  static const Json faults = parse_json(R"([
    {"link": {"loss": "15%"}, "inputs": {"redundancy": 1}},
    {"link": {"delay": "100ms", "reorder": "10%"}},
    {"link": {"loss": "8%"}, "interpolation": {"delay": "1 snapshots"}},
    {"interpolation": {"delay": 0}},
    {"inputs": {"queue_commands": 4}, "events": {"type": "stall", "at": 2, "for": 1}},
    {"link": {"bandwidth": "16kbit/s"}},
    {"snapshots": {"oversize": "prioritize", "budget": 250}, "entities": {"kind": "rocket", "spawn_rate": 200, "lifetime": 0.5}}
  ])",
                                        "faults");
  if (seed % 4 == 0) return random_peer_scenario(seed);
  Json scenario = seed % 4 == 1 ? random_recovering_scenario(seed) : random_match_scenario(seed);
  scenario.set("duration", 5);
  if (seed % 4 != 1) return scenario;
  scenario.erase("events");
  for (const auto& [key, value] : faults.items()[seed % faults.items().size()].members()) scenario.set(key, value);
  return scenario;
}

/// Adds rules that hold with 30% to spare, so that some advice would break them.
void add_tight_rules(ScenarioSources& sources) {
  const RunResult first = play(load_scenario(sources), {.detail = Detail::kVerdict});
  for (const Metric metric : std::to_array<Metric>({"up_bandwidth", "input_to_screen"}))
    if (const Number mean = first[metric].mean)
      sources.overrides.push_back(
          {"expect", fmt::format("{}.mean < {}", metric.name(), 1.3 * *mean), "--expect", true});
}

/// Follows each piece of advice as a user would, and returns how many there were.
int follow_advice(const ScenarioSources& sources) {
  int followed = 0;
  const Json before = result_json(play_and_advise(load_scenario(sources)));
  for (const Json& finding : before["findings"].items()) {
    SCOPED_TRACE(write_json_line(finding));
    EXPECT_EQ(finding.has("tried"), !finding["set"].members().empty());
    if (!finding.has("tried")) continue;
    ++followed;
    ScenarioSources advised = sources;
    for (const auto& [path, value] : finding["set"].members())
      advised.overrides.push_back({path, as_typed(value), "--set"});
    const Json after = play_to_json(load_scenario(advised));
    EXPECT_EQ(finding["tried"]["before"], figure_of_finding(before, finding));
    EXPECT_EQ(finding["tried"]["after"], figure_of_finding(after, finding));
    for (const Json& cost : finding["tried"]["costs"].items()) {
      Json of_all = Json::object({{"metric", cost["metric"]}});
      if (finding.has("phase")) of_all.set("phase", finding["phase"]);
      EXPECT_EQ(cost["after"], figure_of_finding(after, of_all));
    }
    for (std::size_t rule = 0; rule < before["expectations"].items().size(); ++rule)
      EXPECT_GE(after["expectations"].items()[rule]["passed"].flag(),
                before["expectations"].items()[rule]["passed"].flag());
  }
  return followed;
}

TEST(RandomScenarios, FollowingAdviceGivesTheFigureThatItPromised) {
  const std::uint64_t count = random_scenario_count() / 2;
  int followed = 0;
  for (std::uint64_t seed = 0; seed < count && !HasFailure(); ++seed) {
    ScenarioSources sources{.scenario = "random", .document = troubled_scenario(seed)};
    SCOPED_TRACE("draw " + std::to_string(seed) + ": " + write_json_line(*sources.document));
    try {
      if (seed % 3 == 0) add_tight_rules(sources);
      load_scenario(sources);
    } catch (const Contradiction&) {
      continue;
    }
    followed += follow_advice(sources);
  }
  RecordProperty("followed", followed);
  EXPECT_GT(followed, count / 5);
}

}  // namespace
}  // namespace netplay
