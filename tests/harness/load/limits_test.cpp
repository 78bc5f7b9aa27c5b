#include <filesystem>

#include "harness/load/load.h"
#include "harness/play/play.h"
#include "netem/os/files.h"
#include "netem/text/text.h"
#include "tests/support/program.h"

namespace netplay {
namespace {

using Limits = ProgramTest;

TEST_F(Limits, EachIsAllowedAndOnePastItIsRefused) {
  const std::vector<std::array<std::string, 3>> limits{
      {"--players 4096 --set snapshots.interest_radius=1m", "--players 4097", "4096"},
      {"--tick-rate 1000", "--tick-rate 1001", "1000Hz"},
      {"--duration 168h", "--duration 604801s", "604800s"},
      {"--set entities.0.kind=a --set entities.0.count=100000",
       "--set entities.0.kind=a --set entities.0.count=100000 --set entities.1.kind=b", "100000"},
      {"--set entities.0.kind=a --set entities.0.spawn_rate=1000 --set entities.0.lifetime=100",
       "--set entities.0.kind=a --set entities.0.spawn_rate=1000 --set entities.0.lifetime=101", "100000"},
  };
  for (const auto& [allowed, refused, named] : limits) {
    const Outcome outcome = netplay("check " + allowed);
    EXPECT_EQ(outcome.code, 0) << allowed << outcome.err;
    expect_refused(refused, {named});
  }
}

TEST_F(Limits, AScenarioMayBeFourMebibytes) {
  write("s.json", "{}" + std::string(4 * kMebibyte - 2, ' '));
  EXPECT_EQ(netplay("check s.json").code, 0);
  write("s.json", "{}" + std::string(4 * kMebibyte - 1, ' '));
  expect_refused("s.json", {"s.json", "4 MiB"});
}

TEST_F(Limits, ThereMayBeAsManyGroupsAsPlayers) {
  const std::string groups = join(std::vector<std::string>(4096, "{}"), ",");
  write("s.json", R"({"bots": [)" + groups + "]}");
  EXPECT_EQ(netplay("check s.json").code, 0);
  expect_refused("s.json --set bots.4096.count=1", {"bots", "4096 groups"});
  write("s.json", R"({"bots": [{},)" + groups + "]}");
  expect_refused("s.json", {"s.json", "4096 groups"});
}

TEST_F(Limits, JsonMayNestSixtyFourDeep) {
  const auto nested = [](std::size_t depth) { return std::string(depth, '[') + std::string(depth, ']'); };
  write("s.json", R"({"$schema": )" + nested(63) + "}");
  EXPECT_EQ(netplay("check s.json").code, 0);
  write("s.json", R"({"$schema": )" + nested(64) + "}");
  expect_refused("s.json", {"s.json", "64"});
}

TEST_F(Limits, ScenariosMayExtendSixteenDeepAndNotInACircle) {
  write("0.json", R"({"players": 3})");
  for (int depth = 1; depth <= 17; ++depth)
    write(std::to_string(depth) + ".json", R"({"extends": ")" + std::to_string(depth - 1) + R"(.json"})");
  EXPECT_THAT(netplay("check 16.json").out, testing::HasSubstr("3 players"));
  expect_refused("17.json", {"16 deep"});
  write("0.json", R"({"extends": "./2.json"})");
  expect_refused("2.json", {"2.json", "circle"});
}

TEST_F(Limits, ADataFileOverItsLimitIsRefusedWithoutBeingRead) {
  write("huge.txt", "");
  std::filesystem::resize_file("huge.txt", kMaxDataFileBytes + 1);
  for (const char* arguments : {"--set bots.0.recording=huge.txt", "--set link.trace=huge.txt",
                                "--set link.ping_log=huge.txt", "fit huge.txt"}) {
    expect_refused(arguments, {"huge.txt", "256 MiB"});
  }
}

TEST_F(Limits, ASweepOfTooManyRunsIsRefused) { expect_refused("sweep --tick-rate 30,60 --repeat 50001", {"100"}); }

TEST_F(Limits, ACrowdThatWouldNotFitInMemoryIsRefused) {
  expect_refused(
      "--players 4096 --set entities.0.kind=a --set entities.0.count=100000 --set snapshots.oversize=split "
      "--set entities.0.fields.0.name=b --set entities.0.fields.0.type=bytes --set entities.0.fields.0.size=60000",
      {"memory", "interest_radius"});
}

void add_extremes(const Setting& group, const Json& present, const std::string& prefix,
                  std::vector<Override>& extremes) {
  for (const Setting& row : group.children) {
    const std::string path = prefix + row.name;
    if (row.kind == SettingKind::kGroup || (row.kind == SettingKind::kLink && row.name == "link")) {
      add_extremes(row, present[row.name], path + ".", extremes);
    } else if (row.kind == SettingKind::kList && !present[row.name].items().empty()) {
      const std::size_t last = row.name == "entities" ? 1 : 0;
      add_extremes(row, present[row.name].items()[last], path + "." + std::to_string(last) + ".", extremes);
    } else if (row.kind == SettingKind::kQuantity || row.kind == SettingKind::kNetcodeTime ||
               row.kind == SettingKind::kBurst) {
      for (const double value : {row.min, row.max})
        extremes.push_back({path, format_quantity(value, row.dimension), "test"});
    }
  }
}

TEST(Extremes, EverySettingPlaysOrIsRefusedAtBothEndsOfItsRange) {
  const std::string path = source_path("tests/pins/inputs/world.json");
  std::vector<Override> extremes;
  add_extremes(scenario_settings(), load_scenario({.scenario = path}).resolved, "", extremes);
  const std::vector<std::string> too_slow{"duration", "warmup", "repeat", "players", "entities.1.count"};
  std::size_t played = 0;
  for (const Override& extreme : extremes) {
    if (std::find(too_slow.begin(), too_slow.end(), extreme.path) != too_slow.end()) continue;
    SCOPED_TRACE(extreme.path + "=" + extreme.value);
    std::optional<Scenario> scenario;
    try {
      scenario = load_scenario(
          {.scenario = path, .overrides = {{"duration", "2.5s", "test"}, {"warmup", "0", "test"}, extreme}});
    } catch (const InputError& error) {
      EXPECT_THAT(error.what(), testing::Not(testing::HasSubstr("out of range")));
      continue;
    }
    EXPECT_NO_THROW(play(*scenario, {.match = {.audits = true}}));
    ++played;
  }
  EXPECT_GT(played, extremes.size() / 2);
}

Measurements run_in_order_of_time(const Scenario& scenario, std::uint64_t seed, const MatchOptions& options,
                                  const OnProgress& /*on_progress*/) {
  Match match(scenario, seed);
  const std::unique_ptr<SimulatedNetcode> netcode = make_simulated_netcode(match, options);
  return match.play(*netcode, {}, [&](Nanos until_ns) {
    while (true) {
      std::uint32_t first = 0;
      for (std::uint32_t player = 1; player < scenario.player_count(); ++player)
        if (netcode->next_event_ns(player) < netcode->next_event_ns(first)) first = player;
      if (netcode->next_event_ns(first) >= until_ns) return until_ns;
      netcode->run_event(first, netcode->next_event_ns(first));
    }
  });
}

TEST(Driver, LettingClientsTrailTheHostChangesNoFigure) {
  for (const char* name : {"fighters", "stream"}) {
    const Scenario scenario = load_scenario({.scenario = source_path("tests/pins/inputs/") + name + ".json"});
    std::size_t packets = 0;
    const Json in_one_order = play_to_json(scenario, {.driver = run_in_order_of_time});
    const Json in_batches = play_to_json(scenario, {.match = {.tap = [&](auto...) { ++packets; }}});
    EXPECT_EQ(packets,
              in_batches["traffic"]["down"]["packets"].number() + in_batches["traffic"]["up"]["packets"].number());
    for (const char* part : {"metrics", "traffic", "link", "correction_causes"})
      EXPECT_EQ(in_one_order[part], in_batches[part]) << name << part;
  }
}

}  // namespace
}  // namespace netplay
