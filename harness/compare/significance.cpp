#include "harness/compare/significance.h"

#include "harness/compare/statistics.h"

namespace netplay {
namespace {

constexpr std::size_t kMinRuns = constant_count("min_runs_for_t_test");
constexpr double kMinSamples = 20;

/// One figure's value in each run. An entry is empty if that run did not measure the figure.
using RunValues = std::vector<Number>;

RunValues values_at(const std::vector<const Figures*>& runs, const Measure& measure) {
  RunValues values;
  for (const Figures* run : runs) values.push_back(run->value_of(measure));
  return values;
}

SampleStatistics statistics_of(const RunValues& values) {
  SampleStatistics statistics;
  for (const Number& value : values) statistics.add(value);
  return statistics;
}

RunValues logarithms_of(RunValues values, double offset) {
  for (Number& value : values)
    if (value) value = natural_log(*value + offset);
  return values;
}

double paired_p_value(const RunValues& high, const RunValues& low) {
  SampleStatistics differences;
  for (std::size_t run = 0; run < high.size(); ++run)
    if (high[run] && low[run]) differences.add(*high[run] - *low[run]);
  return differences.count() < 2 ? 1 : paired_t_p_value(differences);
}

// Student's pooled test has more degrees of freedom, but it is unsafe with unequal counts. Those get Welch's test.
double two_sample_p_value(const RunValues& high_values, const RunValues& low_values, std::size_t min_runs) {
  const SampleStatistics high = statistics_of(high_values);
  const SampleStatistics low = statistics_of(low_values);
  if (std::min(high.count(), low.count()) < min_runs) return 1;
  return high.count() == low.count() ? pooled_t_p_value(high, low) : welch_t_p_value(high, low);
}

bool means_outside_ranges(const Figure& high, const Figure& low) {
  return std::min(high.count, low.count) >= kMinSamples && high.mean > low.max && low.mean < high.min;
}

/// A rank test: every `high` run is far above every `low` run. It assumes no distribution, so it still works when a few
/// very bad runs inflate the variance and hide the change from a t-test.
bool is_gross_change(const SampleStatistics& high, const SampleStatistics& low, double offset) {
  // By chance, n runs all exceed m others once in (n + m choose n) times. With 5 runs on each side that is 1 in 252.
  constexpr double kMinOrderings = 200;
  double orderings = 1;
  for (std::size_t run = 1; run <= high.count() && orderings < kMinOrderings; ++run)
    orderings *= as_number(low.count() + run) / as_number(run);
  if (orderings < kMinOrderings || low.min() < 0 || high.min() <= low.max()) return false;
  // That is too often when many figures are tested. With these margins, bursty links give up to 0.4% false alarms.
  const double ratio = (high.mean() + offset) / (low.mean() + offset);
  return ratio >= 10 || (ratio >= 3 && high.min() + offset >= 1.5 * (low.max() + offset));
}

}  // namespace

SignificanceTest::SignificanceTest(RunSamples old_side, RunSamples new_side, bool same_seed)
    : old_(std::move(old_side)),
      new_(std::move(new_side)),
      same_first_seed_(same_seed),
      same_seeds_(same_seed && old_.runs.size() == new_.runs.size()) {}

// Traffic varies little between seeds, so one run is enough.
bool SignificanceTest::is_clear_traffic_change(const Measure& measure, bool rose) const {
  if (measure.statistic != Statistic::kMean) return false;
  const Figure& high = *(rose ? new_ : old_).pooled->find(measure.figure);
  const Figure& low = *(rose ? old_ : new_).pooled->find(measure.figure);
  if (!is_listed(high.unit, "kbit/s B 1/s")) return false;
  // With a short round trip, a client's random tick phase changes how many copies of each command it sends in a run.
  const bool carries_commands = measure.figure == "up_bandwidth" || measure.figure == "up_packet_size";
  if (carries_commands && high.mean < 1.5 * low.mean.value_or(0)) return false;
  return means_outside_ranges(high, low);
}

bool SignificanceTest::is_far_apart(const Measure& measure, bool rose) const {
  // The random phase between a client's tick and the server's shifts all delays of a run by up to one tick.
  constexpr double kSlowTickMillis = 50;
  const Figure& high = *(rose ? new_ : old_).pooled->find(measure.figure);
  const Figure& low = *(rose ? old_ : new_).pooled->find(measure.figure);
  return measure.statistic == Statistic::kMean && means_outside_ranges(high, low) &&
         high.mean > 2 * low.mean.value_or(0) + (high.unit == "ms" ? kSlowTickMillis : 0);
}

// Every test that applies to few runs also applies to more. Otherwise, adding runs could turn a failure into a pass.
bool SignificanceTest::is_within_noise(const Measure& measure, bool rose, double alpha, double offset) const {
  const RunValues high_values = values_at(rose ? new_.runs : old_.runs, measure);
  const RunValues low_values = values_at(rose ? old_.runs : new_.runs, measure);
  const SampleStatistics high = statistics_of(high_values);
  const SampleStatistics low = statistics_of(low_values);
  if (high.count() == 0 || low.count() == 0) return true;
  if (is_clear_traffic_change(measure, rose) || is_gross_change(high, low, offset)) return false;
  // If nothing had changed, the first seed would give the same value on both sides, and the ranges would overlap.
  if (same_first_seed_ && high.min() > low.max()) return false;
  const auto differ = [&](const RunValues& above, const RunValues& below) {
    return two_sample_p_value(above, below, kMinRuns) <= alpha ||
           (same_seeds_ && paired_p_value(above, below) <= alpha);
  };
  if (differ(high_values, low_values)) return false;
  // When a figure grows tenfold, so does its standard deviation. A t-test on logarithms still detects that.
  const bool positive = std::min(high.min(), low.min()) + offset > 0;
  if (positive && differ(logarithms_of(high_values, offset), logarithms_of(low_values, offset))) return false;
  if (high.count() + low.count() < 3) return true;
  // The last two tests need fewer than 5 runs, so they use a stricter level, and only take averages that vary.
  const bool high_varies = high.max() > high.min();
  const bool low_varies = low.max() > low.min();
  if (measure.statistic == Statistic::kMean && (high_varies || low_varies) && welch_t_p_value(high, low) <= alpha / 10)
    return false;
  const bool is_average = measure.statistic == Statistic::kMean || measure.statistic == Statistic::kValue;
  if (!is_average || !positive || !high_varies || !low_varies) return true;
  return two_sample_p_value(logarithms_of(high_values, offset), logarithms_of(low_values, offset), 3) > alpha / 2;
}

bool SignificanceTest::is_absent_by_chance(const Measure& measure) const {
  if (statistics_of(values_at(old_.runs, measure)).count() < old_.runs.size()) return true;
  const double samples = old_.pooled->find(measure.figure)->count.value_or(0);
  return !same_seeds_ && !has_enough_runs() && samples < 50 * kMinSamples;
}

bool SignificanceTest::has_enough_runs() const { return std::min(old_.runs.size(), new_.runs.size()) >= kMinRuns; }

}  // namespace netplay
