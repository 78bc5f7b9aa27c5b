#include "harness/load/ineffective_settings.h"

#include <set>

#include "harness/load/load.h"
#include "tests/support/program.h"
#include "tests/support/random_scenario.h"

namespace netplay {
namespace {

using IneffectiveSetting = ProgramTest;

TEST_F(IneffectiveSetting, IsNamedWithWhatItNeeds) {
  for (const auto& [flags, words] : std::vector<std::pair<std::string, std::string>>{
           {"--set prediction.others=repeat --set prediction.decay=50ms", "unless prediction.others is decay"},
           {"--set interpolation.max_delay=1s", "unless interpolation.mode is adaptive"},
           {"--set interpolation.delay=10ms --set interpolation.min_delay=50ms", "below interpolation.min_delay"},
           {"--set lag_compensation=false --set lag_compensation.max_rewind=1s", "lag_compensation.enabled is off"},
           {"--set link.queue_packets=5", "no link.bandwidth"},
           {"--set host.queue_packets=5", "no host.bandwidth"},
           {"--set entities=rock --set entities.0.priority=3", "entities.0.priority (3) does nothing"},
           {"--preset ggpo --set rollback.time_sync=false --set rollback.sync_average=1s", "time_sync is off"}})
    EXPECT_THAT(netplay("--duration 1s " + flags).err, testing::HasSubstr(words)) << flags;
}

TEST_F(IneffectiveSetting, ADefaultOrAPresetsValueIsNot) {
  netplay("--duration 1s --preset ggpo --set rollback.time_sync=false --set entities=[] --out saved.json");
  for (const char* flags : {"saved.json", "--set prediction.others=decay --set prediction.decay=50ms", "starter",
                            "--preset source", "--preset fishnet --set prediction.enabled=false"})
    EXPECT_EQ(netplay(std::string("--duration 1s ") + flags).err, "") << flags;
}

TEST_F(IneffectiveSetting, IsRefusedAsARange) {
  const std::string search = "breakpoint --duration 2s --expect 'rtt.mean < 10s' --range ";
  expect_refused(search + "link.burst=1ms..2s", {"link.burst does nothing", "link.loss"});
  expect_refused(search + "link.up.burst=1ms..2s --set link.down.loss=5%", {"link.up.burst does nothing"});
  expect_refused(search + "link.burst=1ms..2s --range link.loss=0%..10%", {"link.burst does nothing"});
  expect_refused(search + "entities.rock.priority=1..9 --set entities=rock", {"snapshots.oversize"});
  expect_refused(search + "interpolation.max_delay=100ms..1s", {"adaptive"});
  for (const char* range : {"link.burst=1ms..50ms --loss 5%", "link.down.burst=1ms..50ms --set link.down.loss=5%",
                            "interpolation.delay=0ms..1s --set interpolation.min_delay=50ms"})
    EXPECT_EQ(json(search + range)["ranges"].items().at(0)["changed_nothing"], false) << range;
}

TEST_F(IneffectiveSetting, ARangeThatTheScenarioDoesNotExerciseSaysSo) {
  const Outcome outcome = netplay(
      "breakpoint --duration 2s --expect 'rtt.mean < 10s' --set bots=wander --range "
      "lag_compensation.max_rewind=0ms..1s");
  EXPECT_THAT(outcome.out, testing::AllOf(testing::HasSubstr("changes no metric"),
                                          testing::Not(testing::HasSubstr("passes over the whole range"))));
}

// A wrong warning would make a user delete a setting that matters.
TEST(RandomScenarios, AnIneffectiveSettingChangesNoFigure) {
  std::set<std::string> tried;
  for (std::uint64_t draw = 0; draw < random_scenario_count() / 5; ++draw) {
    const auto make = std::array{random_scenario, random_whole_world_scenario, random_peer_scenario}[draw % 3];
    ScenarioSources sources{.scenario = "random", .document = make(draw)};
    const Scenario scenario = load_scenario(sources);
    for (const auto& [path, reason] : ineffective_settings(scenario)) {
      for (const char* value : {"strict", "drop_oldest", "repeat", "false", "0.5", "3 ticks", "7"}) {
        sources.overrides.push_back({path, value, "--set"});
        try {
          // The new value may have given it an effect, as it does for a delay that rises above its floor.
          if (why_ineffective(load_scenario(sources), sources.overrides.back())) {
            tried.insert(path);
            break;
          }
        } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): the next value may suit it.
        }
        sources.overrides.pop_back();
      }
    }
    const Json before = play_to_json(scenario);
    const Json after = play_to_json(load_scenario(sources));
    for (const char* part : {"metrics", "entities", "messages", "traffic"})
      ASSERT_EQ(before[part], after[part]) << "draw " << draw << ": " << write_json_line(after["scenario"]);
  }
  EXPECT_GT(tried.size(), 25);
}

}  // namespace
}  // namespace netplay
