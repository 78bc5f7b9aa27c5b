#include "harness/sweep/sweep.h"
#include "tests/support/program.h"

namespace netplay {
namespace {

using CutShort = ProgramTest;

std::vector<double> seeds_of_cells(const Json& sweep) {
  std::vector<double> seeds;
  for (const Json& cell : sweep["cells"].items()) seeds.push_back(cell["seeds"].number());
  return seeds;
}

TEST_F(CutShort, OnlyChoicesThatCanWinGetAllTheirSeeds) {
  // The packet rate is the send rate. 5 misses the limit by 72%, 15 by 17%, and 30 costs half as much again as 20.
  const std::string sweep =
      "sweep --players 2 --tick-rate 30 --send-rate 5,15,20,30 --expect 'down_packet_rate.mean > 18' --repeat auto ";
  EXPECT_THAT(seeds_of_cells(json(sweep + "--duration 500s --set frame_rate=10")), testing::ElementsAre(2, 4, 4, 1));
  const Json result = json(sweep + "--duration 2s --out cells.csv");
  EXPECT_THAT(seeds_of_cells(result), testing::ElementsAre(4, 4, 4, 1));
  EXPECT_THAT(read("cells.csv"), has_match("seeds,uncertain,cut_short.*,4,false,false.*,1,true,true"));
  EXPECT_EQ(result.at_path("recommended.settings.send_rate"), 20);
  EXPECT_FALSE(result["recommended"].has("cut_short"));
  EXPECT_THAT(netplay(sweep + "--duration 2s").out, has_match(R"(1 to 4 seeds each.*BEST .*ok\?\*.*1 cell stopped)"));
}

// With 128 seeds both choices pass, at 65 cm and 51 cm. The first two seeds each have a long burst of loss.
TEST_F(CutShort, TwoUnluckySeedsDoNotFailAChoice) {
  const Json sweep = json(
      "sweep --duration 5s --seed 209 --tick-rate 30 --players 2 --send-rate 15,30 --link 4g-bursty "
      "--expect 'remote_error.p99 < 80cm' --repeat auto");
  EXPECT_EQ(sweep.at_path("recommended.settings.send_rate"), 15);
}

TEST_F(CutShort, AChoiceIsBlamedForTheRuleThatSurelyFails) {
  const Json sweep = json(
      "sweep --duration 5s --send-rate 20,30 --across link.profile=wifi,4g-bursty --expect 'view_lag.mean < 50ms' "
      "--expect 'frames_unbuffered < 1%' --repeat auto",
      1);
  for (const Json& choice : sweep["choices"].items())
    EXPECT_FALSE(choice["tightest"]["uncertain"].flag()) << write_json_line(choice);
}

TEST_F(CutShort, EachConditionGetsTheChoiceThatAllSeedsGive) {
  const std::string sweep =
      "sweep --duration 5s --seed 186 --tick-rate 20,30 --send-rate 15,20 --across link.profile=wifi-bursty,4g-bursty "
      "--expect 'frames_unbuffered < 3%' --set trials=0 --repeat ";
  const auto best_on_wifi = [&](const char* repeat) {
    return parse_json(netplay(sweep + repeat + " --json").out, "sweep")
        .at_path("by_condition.0.best.settings.tick_rate")
        .number();
  };
  EXPECT_EQ(best_on_wifi("auto"), best_on_wifi("32"));
}

TEST_F(CutShort, ACellWithAllItsSeedsIsTheRunWithThoseSeeds) {
  const std::string flags = " --players 2 --duration 2s --loss 5% --expect 'rtt.mean < 1s' ";
  const Json cell = json("sweep --send-rate 20,40 --repeat auto" + flags)["cells"].items().at(0);
  const Json run = json("--send-rate 20 --repeat 4" + flags);
  for (const char* name : {"input_delay.mean", "prediction_error.max", "snapshots_lost"})
    EXPECT_EQ(figure(cell, name), figure(run, name)) << name;
}

TEST_F(CutShort, ACellGivesNoCountOfCausesUnlessItSoughtThem) {
  const std::string sweep = "sweep --duration 5s --send-rate 20 --repeat 3 ";
  const auto interval = [&](const std::string& flags) {
    return json(sweep + flags)["cells"].items().at(0)["intervals"]["correction_causes.world"];
  };
  EXPECT_TRUE(interval("").is_null());
  EXPECT_EQ(interval("--expect 'correction_causes.code <= 0'"),
            json("--duration 5s --repeat 3")["intervals"]["correction_causes.world"]);
}

TEST_F(CutShort, ShardsRecommendWhatTheWholeSweepDoes) {
  for (const int seed : {1, 2, 3}) {
    const std::string sweep = fmt::format(
        "sweep --players 2 --duration 2s --tick-rate 30,60 --send-rate 10,15,30 --across link.loss=0%,10% --repeat "
        "auto "
        "--expect 'input_delay.mean < {}ms' --expect 'frames_unbuffered < 8%' --set trials=0 --seed {} ",
        70 + 20 * seed, 100 * seed);
    const Json whole = json(sweep);
    // With 12 shards, each cell is alone, and so no cell can be cut short because of another.
    for (const int shards : {2, 12}) {
      std::string merge = "merge";
      for (int shard = 1; shard <= shards; ++shard) {
        json(fmt::format("{} --shard {}/{} --out {}.json", sweep, shard, shards, shard));
        merge += fmt::format(" {}.json", shard);
      }
      EXPECT_EQ(json(merge)["recommended"], whole["recommended"]) << seed << " " << shards;
    }
  }
}

/// Passing cells with a tick rate and a cost. Those with 1 seed were cut short.
std::vector<std::size_t> next_to_settle(const std::vector<std::array<double, 3>>& figures, std::size_t unseen = 0) {
  SweepDefinition definition;
  definition.cost.equal_within_percent = 5;
  std::vector<SweepCell> cells;
  std::vector<std::size_t> numbers;
  for (const auto& [tick_hz, cost, seeds] : figures) {
    numbers.push_back(cells.size());
    SweepCell& cell = cells.emplace_back();
    cell.settings = {{"tick_rate", tick_hz}};
    cell.status = CellStatus::kPassed;
    cell.cost = cost;
    cell.is_cut_short = seeds == 1;
  }
  definition.vary.slot("tick_rate").resize(cells.size() + unseen);
  return cells_to_settle(definition, numbers, cells);
}

TEST(CellsToSettle, AHigherTickRateMattersOnlyIfItCanChangeWhichCostsCountAsEqual) {
  EXPECT_THAT(next_to_settle({{30, 100, 4}, {60, 97, 1}}), testing::IsEmpty());
  // 20 Hz at 104 wins if the least cost is 100, and loses if it is 97. Another shard may hold such a choice too.
  EXPECT_THAT(next_to_settle({{30, 100, 4}, {60, 97, 1}, {20, 104, 4}}), testing::ElementsAre(1));
  EXPECT_THAT(next_to_settle({{30, 100, 4}, {60, 97, 1}}, 1), testing::ElementsAre(1));
  EXPECT_THAT(next_to_settle({{30, 100, 4}, {20, 106, 1}}, 1), testing::IsEmpty());
}

}  // namespace
}  // namespace netplay
