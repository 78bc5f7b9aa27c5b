#include "tests/support/random_scenario.h"

#include "harness/load/load.h"
#include "harness/play/play.h"
#include "tests/support/program.h"

namespace netplay {
namespace {

Json play_audited(const Json& document) {
  return play_to_json(load_scenario({.scenario = "random", .document = document}), {.match = {.audits = true}});
}

/// Stops at the first few failures, each of which prints its scenario.
void for_each_scenario(Json (*make)(std::uint64_t), std::uint64_t count, void (*check)(const Json&)) {
  constexpr int kMostFailures = 12;
  const testing::TestResult& so_far = *testing::UnitTest::GetInstance()->current_test_info()->result();
  for (std::uint64_t seed = 0; seed < count && so_far.total_part_count() < kMostFailures; ++seed) {
    const Json scenario = make(seed);
    SCOPED_TRACE("draw " + std::to_string(seed) + ": " + write_json_line(scenario));
    EXPECT_NO_THROW(check(scenario));
  }
}

bool anyone_comes_or_goes(const Json& scenario) {
  return std::ranges::any_of(scenario["events"].items(), [](const Json& event) {
    // Over TCP, a rebind makes the player join again.
    return event["type"] == "join" || event["type"] == "leave" || event["type"] == "rebind";
  });
}

bool never_gives_up(const Json& message) {
  return message["delivery"].text().starts_with("reliable") && message["max_resends"].is_null();
}

void expect_figures_in_range(const Json& result) {
  for (const auto& [name, metric] : result["metrics"].members()) {
    if (metric["value"].is_number()) {
      EXPECT_GE(metric["value"].number(), 0) << name;
      EXPECT_TRUE(metric["unit"] != "%" || metric["value"].number() <= 100) << name;
    }
    if (!metric["min"].is_number()) continue;
    std::vector<double> rising;
    for (const char* statistic : {"min", "p50", "p95", "p99", "max"}) rising.push_back(metric[statistic].number());
    EXPECT_TRUE(std::ranges::is_sorted(rising)) << name;
    // A clock that runs fast can draw a moment that the host has not reached.
    EXPECT_TRUE(rising[0] >= 0 || name == "view_lag") << name << " " << rising[0];
  }
}

void expect_sound_run(const Json& scenario) {
  const Json result = play_audited(scenario);
  expect_figures_in_range(result);
  EXPECT_EQ(result.at_path("counts.snapshots_refused.malformed"), 0);
  double causes = 0;
  for (const JsonMember& cause : result["correction_causes"].members()) causes += cause.value.number();
  EXPECT_EQ(causes, figure(result, "correction_size.count"));
  for (const Json& message : scenario["messages"].items()) {
    const Json& counts = result["messages"][message["name"].text()];
    EXPECT_LE(counts["delivered"].number() + counts["lost"].number(), counts["sent"].number());
  }
}

void expect_same_result_again(const Json& scenario) {
  const Json first = play_audited(scenario);
  const Json resolved = parse_json(write_json(first["scenario"]), "resolved");
  const Json second = play_to_json(load_scenario({.scenario = "random", .document = resolved}));
  for (const auto& [key, value] : first.members()) ASSERT_EQ(second[key], value) << key;
}

void expect_sound_match(const Json& scenario) {
  try {
    expect_same_result_again(scenario);
  } catch (const Contradiction&) {
    return;
  }
  if (!scenario.has("phases")) expect_sound_run(scenario);
}

void expect_recovery(const Json& scenario) {
  // On the longest round trip, a window can be a lasting reason to fall behind.
  const bool has_window = find_transport(scenario["transport"]["name"].text()).above_limit == AboveLimit::kStream;
  if (has_window && write_json_line(scenario).find("\"delay\": 90") != std::string::npos) return;
  const Json result = play_audited(scenario);
  for (const char* name : {"corrections", "prediction_error_max", "frames_unbuffered", "down_dropped", "up_dropped"}) {
    const Json& series = result["timeline"]["series"][name]["values"];
    ASSERT_EQ(series.items().size(), kRandomRecoverySeconds);
    EXPECT_EQ(series.items().back().optional_number().value_or(0), 0) << name << " " << write_json_line(series);
  }
  if (anyone_comes_or_goes(scenario)) return;
  for (const Json& message : scenario["messages"].items()) {
    const Json& counts = result["messages"][message["name"].text()];
    if (counts["created"] == 0) continue;
    // Only the newest half second of messages may still be on their way: two legs, and a tick before each.
    const double copies = counts["sent"].number() / counts["created"].number();
    const double senders = message["from"] == "client" ? scenario["players"].number() : 1;
    EXPECT_LE(counts["sent"].number() - counts["delivered"].number() - counts["lost"].number(),
              copies * senders * std::ceil(message["rate"].number() / 2))
        << message["name"].text() << " " << write_json_line(counts);
    EXPECT_TRUE(!never_gives_up(message) || counts["lost"] == 0) << write_json_line(counts);
  }
}

TEST(RandomScenarios, WholeMatchesAreSoundAndPlayAgainFromTheirResults) {
  for_each_scenario(random_match_scenario, random_scenario_count() / 3, expect_sound_match);
}

TEST(RandomScenarios, EveryClientDecodesWhatTheHostSent) {
  for_each_scenario(random_scenario, random_scenario_count(), expect_sound_run);
}

TEST(RandomScenarios, ForwardedCommandsAreDecodedToo) {
  for_each_scenario(random_whole_world_scenario, random_scenario_count() / 3, expect_sound_run);
}

TEST(RandomScenarios, PeersAgreeOnEveryConfirmedTick) {
  static double rolled_back = 0;
  const std::uint64_t count = random_scenario_count() * 10 / 3;
  for_each_scenario(random_peer_scenario, count, [](const Json& scenario) {
    const Json result = play_audited(scenario);
    EXPECT_EQ(result.at_path("metrics.desyncs.value").optional_number().value_or(0), 0)
        << result["findings"].items()[0]["text"].text();
    const double deepest = result.at_path("metrics.rollback_depth.max").optional_number().value_or(0);
    EXPECT_LE(deepest, split_quantity(result.at_path("scenario.rollback.window").text())->number);
    EXPECT_EQ(result.at_path("traffic.down"), result.at_path("traffic.up"));
    rolled_back += deepest > 0 ? 1 : 0;
  });
  EXPECT_GT(rolled_back, as_number(count) / 3);
}

// A built-in game skips a replay when the host agrees, and the trials that look for faults. As a user's game it gets
// both.
TEST(RandomScenarios, TheShortcutsOfBuiltInGamesChangeNothing) {
  const auto check = [](const Json& document) {
    const auto as_users_game = [](const std::string& name, const Origin& origin) {
      GameSource source = find_builtin_game(name, origin);
      source.is_built_in = false;
      return source;
    };
    const Json quick = play_to_json(load_scenario({.scenario = "random", .document = document}));
    const Json whole = play_to_json(load_scenario({.scenario = "random", .document = document}, as_users_game));
    for (const auto& [key, value] : quick.members()) ASSERT_EQ(whole[key], value) << key;
  };
  for_each_scenario(random_scenario, random_scenario_count(), check);
  for_each_scenario(random_whole_world_scenario, random_scenario_count() / 6, check);
}

TEST(RandomScenarios, TheResolvedScenarioGivesTheSameResult) {
  for_each_scenario(random_peer_scenario, random_scenario_count() / 6, expect_same_result_again);
  for_each_scenario(random_whole_world_scenario, random_scenario_count() / 10, expect_same_result_again);
  for_each_scenario(random_scenario, random_scenario_count() / 3, expect_same_result_again);
}

TEST(RandomScenarios, EverythingConvergesOnceTheLinkIsClean) {
  for_each_scenario(random_recovering_scenario, random_scenario_count() / 2, expect_recovery);
}

}  // namespace
}  // namespace netplay
