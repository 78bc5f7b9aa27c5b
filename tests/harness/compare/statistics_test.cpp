#include "harness/compare/statistics.h"

#include "harness/compare/significance.h"
#include "tests/support/program.h"

namespace netplay {
namespace {

SampleStatistics statistics_of(std::initializer_list<double> values) {
  SampleStatistics statistics;
  for (const double value : values) statistics.add(value);
  return statistics;
}

TEST(Statistics, CriticalValuesMatchThePrintedTable) {
  for (const auto& [freedom, t] :
       {std::pair{1U, 12.706}, {2U, 4.303}, {3U, 3.182}, {4U, 2.776}, {9U, 2.262}, {100U, 1.984}})
    EXPECT_NEAR(student_t_critical_value(0.025, freedom), t, 0.001) << freedom;
  EXPECT_NEAR(student_t_critical_value(0.001, 10), 4.144, 0.001);
  EXPECT_NEAR(student_t_tail(-2.262, 9), 0.975, 1e-4);
}

TEST(Statistics, TestsFollowTheirArithmetic) {
  EXPECT_DOUBLE_EQ(statistics_of({1, 2, 3, 4, 5}).variance(), 2.5);
  // Each mean has a variance of 0.5, so t is the gap, with 8 degrees of freedom. 2.306 is the 2.5% point.
  EXPECT_NEAR(welch_t_p_value(statistics_of({1, 2, 3, 4, 5}), statistics_of({-1.306, -0.306, 0.694, 1.694, 2.694})),
              0.025, 1e-4);
  // The variances are 5 and 0, so the pooled one is 2.5 again.
  const double root = std::sqrt(5.0);
  EXPECT_NEAR(pooled_t_p_value(statistics_of({-root, -root, 0, root, root}),
                               statistics_of({-2.306, -2.306, -2.306, -2.306, -2.306})),
              0.025, 1e-4);
  // t is 1, which with one degree of freedom is a quarter turn.
  EXPECT_NEAR(paired_t_p_value(statistics_of({0, 2})), 0.25, 1e-9);
}

using Repeats = ProgramTest;

TEST_F(Repeats, IntervalsCoverTheTrueLossAbout95TimesIn100) {
  // Losses come in bursts, so an interval that took the packets as independent would be far too narrow.
  constexpr int kTrials = 300;
  int covered = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    const Json result = json(
        "--players 1 --tick-rate 20 --frame-rate 10 --duration 15s --loss 30% --burst '3 packets' "
        "--set bots.0.behavior=idle --repeat 5 --jobs 1 --seed " +
        std::to_string(1 + 5 * trial));
    const std::vector<Json>& interval = result["intervals"]["snapshots_lost"].items();
    covered += interval[0].number() <= 30 && 30 <= interval[1].number() ? 1 : 0;
  }
  // 285 are expected, with a standard deviation of 3.8.
  EXPECT_THAT(covered, testing::AllOf(testing::Ge(274), testing::Le(296)));
}

TEST_F(Repeats, PoolConsecutiveSeedsAtAnyNumberOfJobs) {
  const std::string run = "--duration 5s --loss 5% --seed 7 --repeat 4 --expect 'worst_client.view_lag.max < 1s'";
  const Json pooled = json(run + " --jobs 1");
  EXPECT_EQ(pooled, json(run + " --jobs 3"));
  EXPECT_FALSE(pooled.has("timing"));
  double samples = 0;
  for (std::size_t index = 0; index < 4; ++index) {
    const Json alone = json("--duration 5s --loss 5% --seed " + std::to_string(7 + index));
    EXPECT_EQ(pooled["runs"].items()[index]["metrics"], alone["metrics"]);
    samples += figure(alone, "view_lag.count");
  }
  EXPECT_EQ(figure(pooled, "view_lag.count"), samples);
  for (const auto& [name, interval] : pooled["intervals"].members()) {
    if (interval.is_null() || !pooled["metrics"].has(name.substr(0, name.find('.')))) continue;
    EXPECT_LE(interval.items()[0].number(), figure(pooled, name)) << name;
    EXPECT_GE(interval.items()[1].number(), figure(pooled, name)) << name;
  }
  const Json& rule = pooled["expectations"].items()[0];
  EXPECT_LE(rule["interval"].items()[0].number(), rule["value"].number());
  EXPECT_GE(rule["interval"].items()[1].number(), rule["value"].number());
}

TEST_F(Repeats, AVerdictInsideTheIntervalIsUncertain) {
  const std::string run = "--duration 5s --loss 20% --repeat 4";
  const std::string limit = std::to_string(figure(json(run), "snapshots_lost") + 0.01);
  const std::string judged = run + " --expect 'snapshots_lost < " + limit + "' --expect 'snapshots_lost < 90'";
  const Json rules = json(judged)["expectations"];
  EXPECT_TRUE(rules.items()[0]["uncertain"].flag());
  EXPECT_FALSE(rules.items()[1]["uncertain"].flag());
  EXPECT_THAT(netplay(judged).out, testing::HasSubstr("1 uncertain"));
}

TEST_F(Repeats, TimingOnlyAddsItsOwnFigures) {
  Json timed = json("--duration 5s --players 32 --tick-rate 50 --timing");
  EXPECT_NEAR(timed["timing"]["host_cpu_ms_per_tick"].number() * timed["timing"]["matches_per_core"].number(), 20, 0.1);
  timed.erase("timing");
  EXPECT_EQ(timed, json("--duration 5s --players 32 --tick-rate 50"));
}

TEST(Significance, ManyRunsOnOneSideDoNotSteadyTheFewOnTheOther) {
  const auto result_of = [](int seed, const std::vector<double>& values) {
    RunResult result;
    result.scenario.settings.set("seed", seed);
    for (const double value : values) result.runs.emplace_back().metrics.add("share", Figure::bare(value));
    return result;
  };
  std::vector<double> many;
  for (int pair = 0; pair < 15; ++pair) many.insert(many.end(), {5, 6});
  const RunResult old_run = result_of(1, {1, 2, 4});
  const RunResult new_run = result_of(100, many);
  // The logarithms are 1.0 apart, and the old mean's error is ln 2 / sqrt 3 = 0.4: t is 2.5 on 2 degrees, 1 in 15.
  const auto evidence = [](const RunResult& result) {
    RunSamples all{&result};
    for (const SeedResult& run : result.runs) all.runs.push_back(&run);
    return all;
  };
  EXPECT_TRUE(SignificanceTest(evidence(old_run), evidence(new_run), false).is_within_noise({"share"}, true, 0.001, 0));
}

}  // namespace
}  // namespace netplay
