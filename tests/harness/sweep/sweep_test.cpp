#include "harness/sweep/sweep.h"
#include "harness/play/play.h"
#include "harness/sweep/grid.h"
#include "tests/support/program.h"

namespace netplay {
namespace {

using testing::HasSubstr;
using Sweeps = ProgramTest;

const std::string kSmallSweep = "sweep --players 2 --duration 3s ";

/// Cells with made-up figures: tick rate, the host's kbit/s, a value that must be under 10, and more than 10 for a send
/// rate.
Json judge_cells(const std::vector<std::array<double, 4>>& figures, double equal_within_percent = 5) {
  SweepDefinition definition;
  definition.scenario = {Json::object({{"expect", Json::list({"x < 10"})}})};
  definition.cost.equal_within_percent = equal_within_percent;
  definition.ccu = 1000;
  definition.price_per_gb = 0.1;
  std::vector<SweepCell> cells;
  for (const auto& [tick_hz, kbit_per_s, value, more_send_hz] : figures) {
    definition.vary.slot("tick_rate").emplace_back(tick_hz);
    SweepCell& cell = cells.emplace_back();
    cell.settings = {{"tick_rate", tick_hz}, {"send_rate", 10 + more_send_hz}};
    cell.status = value < 10 ? CellStatus::kPassed : CellStatus::kFailed;
    cell.cost = cell.host_kbit_per_second = kbit_per_s;
    cell.players = 4;
    cell.seconds = 600;
    cell.metrics.add("update_age").p99 = value;
    cell.expectations.push_back({"x < 10", value, value < 10, "x", Operator::kUnder, 10, ""});
  }
  return result_json(judge_sweep(definition, cells));
}

double tick_of(const Json& choice) { return choice["settings"]["tick_rate"].number(); }

TEST(Recommendation, TakesTheLowestTickRateWithinFivePercentOfTheCheapest) {
  const std::vector<std::array<double, 4>> figures{
      {60, 100, 5}, {30, 104, 6}, {20, 106, 4}, {15, 90, 11}, {10, 50, 30}};
  const Json sweep = judge_cells(figures);
  EXPECT_EQ(tick_of(sweep["recommended"]), 30);
  EXPECT_EQ(tick_of(sweep["next_cheaper"]), 15);
  EXPECT_EQ(tick_of(judge_cells(figures, 0)["recommended"]), 60);
  std::vector<double> trades;
  for (const Json& choice : sweep["trade_off"].items()) trades.push_back(tick_of(choice));
  EXPECT_THAT(trades, testing::ElementsAre(10, 15, 60, 30, 20));
  EXPECT_EQ(tick_of(judge_cells(figures, 0)["dearest"]), 20);
  const Json twins = judge_cells({{60, 100, 5}, {30, 101, 5.1}})["trade_off"];
  ASSERT_EQ(twins.items().size(), 1U);
  EXPECT_EQ(tick_of(twins.items()[0]), 30);
}

TEST_F(Sweeps, AutoAddsSeedsOnlyWhereTheVerdictIsInDoubt) {
  // With one copy, a command is lost as often as its packet, so 10% is at the limit for ever.
  const std::string sweep =
      "sweep --players 1 --duration 3s --set inputs.redundancy=1 --across link.loss=1%,10%,30% "
      "--expect 'inputs_lost < 10%' --repeat auto ";
  const Json result = json(sweep + "--out whole.json", 1);
  std::vector<double> seeds;
  for (const Json& cell : result["cells"].items()) seeds.push_back(cell["seeds"].number());
  EXPECT_THAT(seeds, testing::ElementsAre(4, 32, 4));
  json(sweep + "--shard 1/2 --out 1.json");
  json(sweep + "--shard 2/2 --out 2.json");
  EXPECT_EQ(netplay("merge 1.json 2.json --json").out, read("whole.json"));
}

TEST_F(Sweeps, AutoPlaysUntilRareBurstsWereDue) {
  // A run is due 10 s x 2% / 200 ms = 1 burst each way, so 20 take 32 seeds; and half of that is still too few.
  const std::string sweep =
      "sweep --players 1 --loss 2% --burst 200ms --send-rate 20 --repeat auto --expect 'view_lag.mean < 1s' ";
  const Json enough = json(sweep + "--duration 10s");
  EXPECT_EQ(enough["cells"].items().at(0)["seeds"], 32);
  EXPECT_FALSE(enough["recommended"]["uncertain"].flag());
  EXPECT_TRUE(json(sweep + "--duration 5s")["recommended"]["uncertain"].flag());
}

TEST(Recommendation, NamesTheNearestWhenNonePasses) {
  const Json sweep = judge_cells({{60, 100, 15}, {30, 200, 11}, {20, 50, 40}});
  EXPECT_FALSE(sweep["passed"].flag());
  EXPECT_TRUE(sweep["recommended"].is_null());
  EXPECT_EQ(tick_of(sweep["nearest"]), 30);
}

TEST(Recommendation, LaunchArithmetic) {
  // 800 kbit/s is 100 kB/s, and 25 kB/s for each of 4 players.
  const Json launch = judge_cells({{60, 800, 1}})["launch"];
  EXPECT_DOUBLE_EQ(launch["bytes_per_match"].number(), 60e6);
  EXPECT_DOUBLE_EQ(launch["bytes_per_player_hour"].number(), 90e6);
  EXPECT_DOUBLE_EQ(launch["bytes_per_month"].number(), 90e6 * 1000 * 730);
  EXPECT_DOUBLE_EQ(launch["price_per_month"].number(), 6570);
}

TEST(Recommendation, ACrashedCellFailsTheSweepAndTheOthersStillReport) {
  const Grid grid({.sources = {.overrides = {{"duration", "1s", ""}, {"expect", "rtt.mean < 1s", "", true}}},
                   .axes = {{"tick_rate", {"20", "30"}, ""}}},
                  find_builtin_game, [] {});
  const auto play_or_crash = [](const Scenario& scenario, const SeedPlan& /*seeds*/) {
    if (scenario.rates.tick_hz == 20) throw OutsideError("step crashed");
    return play(scenario);
  };
  const Json sweep = result_json(judge_sweep(
      grid.definition(), {grid.play_cell(0, play_or_crash, {}, {}), grid.play_cell(1, play_or_crash, {}, {})}));
  EXPECT_EQ(sweep["cells"].items()[0]["reason"].text(), "step crashed");
  EXPECT_EQ(tick_of(sweep["recommended"]), 30);
  EXPECT_FALSE(sweep["passed"].flag());
}

TEST_F(Sweeps, ACellIsTheRunWithItsSettings) {
  const Json sweep =
      json(kSmallSweep + "--loss 5% --repeat 2 --tick-rate 20,60Hz --send-rate 30 --across link.profile=wifi,4g");
  const std::vector<Json>& cells = sweep["cells"].items();
  ASSERT_EQ(cells.size(), 4U);
  EXPECT_EQ(cells[1]["status"].text(), "skipped");
  EXPECT_EQ(tick_of(cells[3]), 60);
  EXPECT_EQ(cells[3]["metrics"],
            json("--players 2 --duration 3s --loss 5% --repeat 2 --send-rate 30 --link 4g")["metrics"]);
  EXPECT_TRUE(sweep["recommended"].is_null());
  EXPECT_EQ(sweep["trade_off"].items().size(), 1U);
}

TEST_F(Sweeps, AChoiceIsJudgedInItsWorstCondition) {
  // Each client is sent one packet a snapshot, so only the send rate decides these rules.
  const std::string grid =
      "sweep --duration 3s --send-rate 10,20,30 --across players=2,8 --expect 'down_packet_rate.mean > 15' ";
  const Json sweep = json(grid + "--expect 'rtt.mean < 10s'");
  EXPECT_EQ(sweep["recommended"]["settings"]["send_rate"].number(), 20);
  EXPECT_EQ(sweep["recommended"]["cost"].number(), figure(sweep["cells"].items()[3], "host_bandwidth.mean"));
  EXPECT_EQ(sweep["recommended"]["tightest"]["metric"].text(), "down_packet_rate.mean");
  EXPECT_EQ(json(grid + "--minimize update_age")["recommended"]["settings"]["send_rate"].number(), 30);
  const Json trades = json(grid + "--quality down_packet_rate")["trade_off"];
  // The cheapest is the best too, but it fails, and so does not hide the best that passes.
  ASSERT_EQ(trades.items().size(), 2U);
  EXPECT_EQ(trades.items()[0]["quality"].number(), 10);
  EXPECT_EQ(trades.items()[1]["quality"].number(), 20);
  EXPECT_THAT(netplay(grid).out, HasSubstr("fails down_packet_rate.mean > 15"));
  EXPECT_EQ(netplay(grid + "--expect 'rtt.mean < 1ms'").code, 1);
}

TEST_F(Sweeps, RefuseWhatMakesNoGrid) {
  expect_refused("sweep --tick-rate 20,30 --repeat 50001", {"100002", "100,000"});
  expect_refused("sweep --tick-rate 30,30Hz", {"twice"});
  expect_refused("sweep --tick-rate 30,", {"empty"});
  expect_refused("sweep --tick-rate 30,fast", {"fast"});
  expect_refused("sweep --tick-rate 20,30 --vary tick_rate=60", {"twice"});
  expect_refused("sweep --tick-rate 10 --send-rate 20,30", {"no cell"});
  expect_refused("sweep --loss 2,5%", {"--across link.loss="});
  expect_refused("sweep --minimize lag", {"--minimize"});
  for (const std::string shard : {"0/2", "3/2", "1", "1/x"}) expect_refused("sweep --shard " + shard, {"I/N"});
}

TEST_F(Sweeps, MergeRefusesAWrongSetOfShardsByName) {
  const std::string sweep = kSmallSweep + "--send-rate 10,20 --expect 'rtt.mean < 1ms' ";
  for (const std::string shard :
       {"1/3 --out a.json", "2/3 --out b.json", "3/3 --out c.json", "2/3 --seed 2 --out x.json", "2/2 --out y.json"})
    ASSERT_EQ(netplay(sweep + "--shard " + shard).code, 0);
  EXPECT_EQ(json("merge c.json a.json b.json", 1), json(sweep, 1));
  expect_refused("merge a.json c.json", {"2/3", "missing"});
  expect_refused("merge a.json b.json c.json b.json", {"2/3", "twice", "b.json"});
  expect_refused("merge x.json a.json c.json", {"x.json is a shard of another", "seed"});
  expect_refused("merge a.json y.json c.json", {"y.json is a shard of another"});
  Json edited = parse_json(read("b.json"), "");
  edited.slot("cells").item(0).set("status", "passed");
  write("b.json", write_json(edited));
  expect_refused("merge a.json b.json c.json", {"b.json"});
}

TEST_F(Sweeps, RefuseASettingThatAnotherWouldUndo) {
  for (const std::string path : {"link.profile", "link.down.profile", "bots.0.link.profile"})
    expect_refused("sweep --across " + path + "=lan,awful --netem 'delay 100ms'", {path, "--netem"});
  expect_refused("sweep --across link.profile=lan,awful --vary 'link.netem=delay 1ms,delay 2ms'", {"replaces"});
  expect_refused("sweep --vary link.loss=1%,2% --loss 5%", {"--vary", "--loss"});
  expect_refused("sweep --across link.rtt=10ms,20ms --delay 5ms", {"--across", "--delay"});
  expect_refused("sweep --send-rate 10,20 --set send_rate=20", {"--send-rate", "--set"});
  expect_refused("sweep --set link.up.delay=200ms --across link.rtt=20ms,40ms", {"link.up.delay", "link.rtt"});
  expect_refused("sweep --set link.down.loss=20% --across link.loss=1%,5%", {"link.down.loss", "link.loss"});
  expect_refused("sweep --set bots[0].link.loss=20% --across link.loss=1%,5%", {"bots[0].link.loss"});
  expect_refused(R"(sweep --set link.up={"loss":"9%"} --across link.loss=1%,5%)", {"link.up.loss"});
  expect_refused("sweep --vary link.up.loss=2%,3% --across link.loss=1%,5%", {"--vary", "--across"});
  EXPECT_EQ(netplay(kSmallSweep + "--loss 5% --across link.up.loss=1%,2%").code, 0);
}

TEST_F(Sweeps, RecommendNothingOnACostThatWasNotMeasured) {
  const std::string sweep =
      "sweep --minimize hit_behind --players 1 --duration 2s --send-rate 10,20 --expect 'rtt.mean < 1s'";
  EXPECT_TRUE(json(sweep, 1)["recommended"].is_null());
  EXPECT_THAT(netplay(sweep).out, HasSubstr("hit_behind.mean could not be measured"));
}

TEST(Recommendation, AFailingTwinDoesNotHideAChoiceThatPasses) {
  const Json trades = judge_cells({{20, 100, 10.1}, {30, 101, 9.9}})["trade_off"];
  ASSERT_EQ(trades.items().size(), 1U);
  EXPECT_EQ(tick_of(trades.items()[0]), 30);
}

TEST_F(Sweeps, TheDefaultGridLeavesOutARateThatIsSet) {
  const Json sweep = json(kSmallSweep + "--set send_rate=20");
  EXPECT_EQ(sweep["cells"].items().size(), 3U);
  for (const Json& cell : sweep["cells"].items()) EXPECT_EQ(cell["settings"]["send_rate"].number(), 20);
  EXPECT_THAT(netplay(kSmallSweep + "--set send_rate=20 --set tick_rate=40").out, HasSubstr("1 cell,"));
}

TEST(Recommendation, TakesTheFirstListedOfEqualCostsAtEqualRates) {
  EXPECT_EQ(judge_cells({{30, 110, 5}, {30, 104, 5}, {30, 100, 5}})["recommended"]["cost"].number(), 104);
  EXPECT_EQ(judge_cells({{30, 104, 5, 11}, {30, 100, 5, 10}})["recommended"]["cost"].number(), 100);
}

// A maximum or a total can only grow with more seeds, so a cell that played fewer would look better.
TEST_F(Sweeps, NoCellWinsByBeingPlayedLess) {
  const std::string sweep = "sweep --players 1 --duration 1s --send-rate 10,20 --repeat auto ";
  const auto seeds_of = [&](const std::string& flags, int code) {
    std::vector<Json> seeds;
    const Json result = json(sweep + flags, code);
    for (const Json& cell : result["cells"].items()) seeds.push_back(cell["seeds"]);
    return seeds;
  };
  for (const char* rule : {"down_silence.max < 9s", "rtt.min > 1ms", "correction_causes.input < 1000"})
    EXPECT_THAT(seeds_of(fmt::format("--expect '{}'", rule), 0), testing::ElementsAre(32, 1)) << rule;
  EXPECT_THAT(seeds_of("--expect 'rtt.mean < 9s' --minimize rtt.max", 0), testing::ElementsAre(32, 32));
  // More seeds cannot undo these: at 10 Hz a silence is about 100 ms, and at 20 Hz at most 50 ms and 10 of jitter.
  EXPECT_THAT(seeds_of("--expect 'down_silence.max < 80ms'", 0), testing::ElementsAre(1, 32));
  EXPECT_THAT(seeds_of("--expect 'down_silence.max > 1ms' --expect 'rtt.mean < 9s'", 0), testing::ElementsAre(4, 1));
}

TEST_F(Sweeps, AdviseOnlyWhatCanHelp) {
  const std::string passing = kSmallSweep + "--expect 'rtt.mean < 10s' ";
  EXPECT_THAT(netplay(passing + "--send-rate 10,20").out, HasSubstr("try lower rates"));
  for (const std::string grid : {"--vary inputs.redundancy=2,4", "--send-rate 10,20 --minimize update_age"})
    EXPECT_THAT(netplay(passing + grid).out, HasSubstr("no cheaper choice fails\n"));
  EXPECT_EQ(netplay(passing + "--send-rate 20 --ccu 5").err, "");
  EXPECT_THAT(netplay(kSmallSweep + "--send-rate 20 --ccu 5 --price-per-gb 1").err,
              testing::AllOf(HasSubstr("--ccu has no effect"), HasSubstr("--price-per-gb has no effect")));
  EXPECT_THAT(netplay("--duration 2s --link perfect --expect 'inputs_lost < 1%'").out, HasSubstr("1 point to spare"));
}

}  // namespace
}  // namespace netplay
