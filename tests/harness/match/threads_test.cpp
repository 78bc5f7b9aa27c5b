#include "harness/load/load.h"
#include "harness/match/drivers.h"
#include "tests/support/program.h"
#include "tests/support/random_scenario.h"

namespace netplay {
namespace {

using Threads = ProgramTest;

/// An audit keeps clients from running ahead of the host.
Json played_on(unsigned threads, const Json& document, bool audits = false) {
  const auto driver = [=](const Scenario& part, std::uint64_t seed, MatchOptions options, const OnProgress& progress) {
    options.threads = threads;
    options.audits = audits;
    return run_in_virtual_time(part, seed, options, progress);
  };
  return play_to_json(load_scenario({.scenario = "random", .document = document}), {.driver = driver});
}

TEST(RandomScenarios, GiveTheSameResultOnAnyNumberOfThreads) {
  for (const auto make : {random_scenario, random_whole_world_scenario, random_match_scenario}) {
    for (std::uint64_t seed = 0; seed < random_scenario_count() / 10; ++seed) {
      const Json document = make(seed);
      const Json alone = played_on(1, document);
      const Json shared = played_on(3, document);
      for (const auto& [key, value] : alone.members())
        ASSERT_EQ(shared[key], value) << key << write_json_line(document);
    }
  }
}

void expect_same_when_clients_run_ahead(const Json& document) {
  const Json behind = played_on(1, document, true);
  const Json ahead = played_on(1, document);
  for (const auto& [key, value] : behind.members()) ASSERT_EQ(ahead[key], value) << key << write_json_line(document);
}

TEST(RandomScenarios, GiveTheSameResultWhenClientsRunAheadOfTheHost) {
  for (const auto make : {random_scenario, random_whole_world_scenario, random_match_scenario})
    for (std::uint64_t seed = 0; seed < random_scenario_count() / 10; ++seed)
      expect_same_when_clients_run_ahead(make(seed));
}

TEST(RunningAhead, DoesNotChangeFiguresThatLookAtTheHostsPastOrFuture) {
  for (const char* document :
       {// Entities live between two snapshots.
        R"({"duration": 3, "send_rate": 2, "entities": [{"kind": "rocket", "spawn_rate": 100, "lifetime": 0.1}]})",
        // Entities enter a view again long before the client learns of it.
        R"({"players": 40, "duration": 8, "link": {"bandwidth": "30kbit/s"}, "snapshots": {"interest_radius": 12}})",
        // The newest state of a far player is half a second old.
        R"({"duration": 8, "seed": 92, "frame_rate": 5, "interpolation": {"delay": 0}, "host": {"plays": true},
               "snapshots": {"distance_rates": [{"beyond": 2, "send_rate": 2}]}})",
        // One of the last shots is lost.
        R"({"seed": 48, "players": 40, "duration": 5, "warmup": 0, "tick_rate": 60, "send_rate": 20,
               "link": {"delay": 120, "jitter": 0, "loss": "30%"}, "interpolation": {"delay": "300ms"},
               "snapshots": {"distance_rates": [{"beyond": 2, "send_rate": 1}]},
               "entities": [{"kind": "rocket", "spawn_rate": 100, "lifetime": 0.1}]})"})
    expect_same_when_clients_run_ahead(parse_json(document, "test"));
}

// From the 257th on, clients have no timeline of their own.
TEST_F(Threads, ACrowdGivesTheSameBytesAtAnyJobs) {
  for (const std::string authority : {"host", "client"}) {
    const std::string crowd =
        "--players 270 --duration 1s --loss 5% --json --set warmup=500ms --set trials=0 --set game.size=400m "
        "--set snapshots.interest_radius=40m --set authority=" +
        authority;
    const Outcome alone = netplay(crowd + " --jobs 1");
    ASSERT_EQ(alone.code, 0) << alone.err;
    EXPECT_TRUE(netplay(crowd + " --jobs 5").out == alone.out) << authority;
  }
}

TEST_F(Threads, ATextReportIsTheSameWhenLessIsRecordedForIt) {
  // The second run has no corrections, so its report points to the longest wait.
  for (const std::string run :
       {"--loss 20% --burst 200ms", "--players 1 --link 4g", "--set authority=peers --loss 10%", "coop"}) {
    const std::string printed = netplay(run + " --duration 8s").out;
    EXPECT_THAT(printed, testing::HasSubstr("netplay inspect"));
    EXPECT_EQ(printed, netplay(run + " --duration 8s --out result.json").out);
  }
}

}  // namespace
}  // namespace netplay
