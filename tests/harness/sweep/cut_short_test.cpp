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
      "sweep --players 2 --duration 2s --send-rate 5,15,20,30 --expect 'down_packet_rate.mean > 18' --repeat auto";
  const Json result = json(sweep);
  EXPECT_THAT(seeds_of_cells(result), testing::ElementsAre(2, 4, 4, 1));
  EXPECT_EQ(result.at_path("recommended.settings.send_rate"), 20);
  EXPECT_FALSE(result["recommended"].has("cut_short"));
  EXPECT_THAT(netplay(sweep).out, has_match(R"(FAIL\*.*FAIL .*BEST .*ok\?\*.*2 cells stopped early)"));
}

TEST_F(CutShort, ACellWithAllItsSeedsIsTheRunWithThoseSeeds) {
  const std::string flags = " --players 2 --duration 2s --loss 5% --expect 'rtt.mean < 1s' ";
  const Json cell = json("sweep --send-rate 20,40 --repeat auto" + flags)["cells"].items().at(0);
  const Json run = json("--send-rate 20 --repeat 4" + flags);
  for (const char* name : {"input_delay.mean", "prediction_error.max", "snapshots_lost"})
    EXPECT_EQ(figure(cell, name), figure(run, name)) << name;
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
