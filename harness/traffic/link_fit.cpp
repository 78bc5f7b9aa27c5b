#include "harness/traffic/traffic.h"

#include <numbers>

#include "harness/load/link_keys.h"
#include "harness/traffic/ping_statistics.h"

namespace netplay {
namespace {

constexpr double kLongestFittedMillis = 10'000;
constexpr Nanos kProbesToShow = 500'000;
constexpr Nanos kProbesToSearch = 50'000;

/// The 1st to the 99th, so that a few wild probes do not steer the fit.
using Percentiles = std::array<double, 99>;
constexpr std::size_t kMedianIndex = 49;

Percentiles percentiles_of(std::vector<double> samples) {
  std::ranges::sort(samples);
  Percentiles found{};
  for (std::size_t index = 0; index < found.size(); ++index) {
    const double place = static_cast<double>((index + 1) * (samples.size() - 1)) / 100;
    const double below = samples[static_cast<std::size_t>(place)];
    found[index] = below + (place - std::floor(place)) * (samples[static_cast<std::size_t>(std::ceil(place))] - below);
  }
  return found;
}

/// Of the jitter that two directions add up to, when each has a jitter of 1.
Percentiles round_trip_spread(JitterShape shape) {
  constexpr std::size_t kSteps = 300;
  std::vector<double> one_way(kSteps);
  for (std::size_t step = 0; step < kSteps; ++step)
    one_way[step] = jitter_multiple(shape, (static_cast<double>(step) + 0.5) / kSteps);
  std::vector<double> sums;
  sums.reserve(kSteps * kSteps);
  for (const double up : one_way)
    for (const double down : one_way) sums.push_back(up + down);
  return percentiles_of(std::move(sums));
}

struct DelayFit {
  JitterShape shape = JitterShape::kUniform;
  double delay_ms = 0;
  double jitter_ms = 0;
  double squared_error = 0;
};

/// Keeps the median, and takes the jitter with the least squared error over the percentiles.
DelayFit fit_shape(const Percentiles& observed_ms, JitterShape shape) {
  const Percentiles spread = round_trip_spread(shape);
  const double median_ms = observed_ms[kMedianIndex];
  double products = 0;
  double squares = 0;
  for (std::size_t index = 0; index < spread.size(); ++index) {
    const double offset = spread[index] - spread[kMedianIndex];
    products += offset * (observed_ms[index] - median_ms);
    squares += offset * offset;
  }
  DelayFit fit{.shape = shape};
  // The bound is where the jitter equals the delay. Past it, packets would be asked to arrive before they are sent.
  fit.jitter_ms = std::min(products / squares, median_ms / (2 + spread[kMedianIndex]));
  fit.delay_ms = std::min((median_ms - fit.jitter_ms * spread[kMedianIndex]) / 2, kLongestFittedMillis);
  fit.jitter_ms = std::min(fit.jitter_ms, fit.delay_ms);
  for (std::size_t index = 0; index < spread.size(); ++index) {
    const double error_ms = 2 * fit.delay_ms + fit.jitter_ms * spread[index] - observed_ms[index];
    fit.squared_error += error_ms * error_ms;
  }
  return fit;
}

DelayFit fit_delay(const Percentiles& observed_ms) {
  DelayFit best = fit_shape(observed_ms, JitterShape::kUniform);
  for (const JitterShape shape : {JitterShape::kNormal, JitterShape::kPareto, JitterShape::kParetoNormal}) {
    const DelayFit other = fit_shape(observed_ms, shape);
    if (other.squared_error < best.squared_error) best = other;
  }
  return best;
}

struct LossFit {
  BothWays<double> share;
  std::optional<double> burst_ms{};
};

/// Evenly, unless the log knows the directions and they differ by more than chance. A probe goes up first.
BothWays<double> split_loss(const PingStatistics& tally, const BothWays<std::int64_t>& known) {
  const double even = 1 - std::sqrt(1 - tally.lost / tally.probes);
  const auto all_known = static_cast<double>(known.up + known.down);
  // With equal shares the way up loses more, since it carries more.
  const double up_if_even = all_known / (2 - even);
  if (std::abs(static_cast<double>(known.up) - up_if_even) <= 1.5 * std::sqrt(all_known)) return {even, even};
  const double lost_up = tally.lost * static_cast<double>(known.up) / all_known;
  return {.down = (tally.lost - lost_up) / (tally.probes - lost_up), .up = lost_up / tally.probes};
}

// With bad spells of mean B that take a share p of the time, a direction that is good stays so after a time T with
// chance 1 - p (1 - exp(-T / (B (1 - p)))). A probe needs both directions, and this solves for B.
std::optional<double> fit_burst_ms(const PingStatistics& tally, const BothWays<double>& loss, Nanos interval_ns) {
  const double by_chance = tally.lost * tally.lost / tally.probes;
  const double after_a_loss = tally.lost - tally.runs_of_losses;
  if (after_a_loss < 2 || after_a_loss < by_chance + 3 * std::sqrt(by_chance)) return std::nullopt;
  const double both_stay_good = 1 - tally.runs_of_losses / (tally.probes - tally.lost);
  if (both_stay_good <= (1 - loss.down) * (1 - loss.up)) return std::nullopt;
  const Setting& row = *link_settings().child("burst");
  double low_ms = row.min;
  double high_ms = row.max;
  for (int halving = 0; halving < 40; ++halving) {
    const double burst_ms = (low_ms + high_ms) / 2;
    const auto stays_good = [&](double share) {
      return 1 - share * (1 - exponential(-std::min(50.0, to_millis(interval_ns) / (burst_ms * (1 - share)))));
    };
    (stays_good(loss.down) * stays_good(loss.up) < both_stay_good ? low_ms : high_ms) = burst_ms;
  }
  return high_ms;
}

Json fitted_link(const DelayFit& delay, const LossFit& loss) {
  const auto millis = [](double value) { return spell_quantity(significant(value, 3), Dimension::kMilliseconds); };
  const auto one_way = [&](double loss_share) {
    Json keys = Json::object(
        {{"delay", millis(delay.delay_ms)},
         {"jitter", millis(delay.jitter_ms)},
         {"distribution", link_settings().child("distribution")->choices[static_cast<std::size_t>(delay.shape)]},
         {"loss", spell_quantity(significant(100 * loss_share, 3), Dimension::kPercent)}});
    if (loss.burst_ms && loss_share > 0) keys.append("burst", millis(*loss.burst_ms));
    return keys;
  };
  if (loss.share.down == loss.share.up) return one_way(loss.share.up);
  return Json::object({{"down", one_way(loss.share.down)}, {"up", one_way(loss.share.up)}});
}

/// The link keeps order, so a slow probe holds up close ones behind it. This takes that wait off the delay.
DelayFit allow_for_order(const DelayFit& fit, const LossFit& loss, double median_ms, Nanos interval_ns) {
  const auto with_delay = [&](double delay_ms) {
    return DelayFit{.shape = fit.shape, .delay_ms = delay_ms, .jitter_ms = std::min(fit.jitter_ms, delay_ms)};
  };
  const auto median_exceeds = [&](double delay_ms, double limit_ms) {
    const PingStatistics tally(probe_link(fitted_link(with_delay(delay_ms), loss), interval_ns, kProbesToSearch));
    return tally.lost < tally.probes && tally.round_trip_ms(50) > limit_ms;
  };
  if (!median_exceeds(fit.delay_ms, 1.01 * median_ms)) return fit;
  double low_ms = 0;
  double high_ms = fit.delay_ms;
  for (int halving = 0; halving < 10; ++halving) {
    const double delay_ms = (low_ms + high_ms) / 2;
    (median_exceeds(delay_ms, median_ms) ? high_ms : low_ms) = delay_ms;
  }
  return with_delay((low_ms + high_ms) / 2);
}

std::vector<std::string> notes_on_fit(const PingStatistics& observed, const PingStatistics& fitted) {
  std::vector<std::string> misses;
  // The longest run varies by half from one log to the next, and more where it is only a few probes.
  if (observed.longest_run_of_losses > 2 * fitted.longest_run_of_losses + 3) misses.emplace_back("longest outages");
  if (fitted.lost < fitted.probes) {
    const double log_ms = observed.round_trip_ms(99);
    if (std::abs(fitted.round_trip_ms(99) - log_ms) > std::max(0.2 * log_ms, 2.0))
      misses.emplace_back("slowest round trips");
  }
  if (misses.empty()) return {};
  return {"The fit misses the log's " + join(misses, " and ") +
          ". To keep them, replay the log with --set link.ping_log=LOG."};
}

/// Normal jitter about the mean, and losses that fall independently.
FitResult fit_summary(const PingSummary& summary, Nanos interval_ns) {
  const double deviation_ms = summary.deviation_ms.value_or((summary.max_ms - summary.min_ms) / 4);
  DelayFit delay{.shape = JitterShape::kNormal, .delay_ms = std::min(summary.mean_ms / 2, kLongestFittedMillis)};
  delay.jitter_ms = std::min(deviation_ms / std::numbers::sqrt2, delay.delay_ms);
  const double share = 1 - std::sqrt(summary.answered / summary.probes);
  const LossFit loss{.share = {share, share}};
  const Json link = fitted_link(allow_for_order(delay, loss, summary.mean_ms, interval_ns), loss);
  const std::vector<Nanos> probes = probe_link(link, interval_ns, kProbesToShow);
  PingStatistics fitted(probes);
  fitted.longest_run_of_losses = usual_longest_run(probes, static_cast<std::size_t>(summary.probes));
  const double lost = summary.probes - summary.answered;
  const Figure rtt{.unit = "ms",
                   .count = summary.answered,
                   .min = summary.min_ms,
                   .mean = rounded(summary.mean_ms),
                   .max = summary.max_ms};
  return {{},
          rounded(to_millis(interval_ns)),
          {summary.probes, lost, rounded(100 * lost / summary.probes), {}, {}, rtt},
          fitted.figures(interval_ns),
          link,
          {"The log is only a summary, as from ping -q, so its percentiles and runs of losses are unknown. The fit "
           "assumes normal jitter and lone losses. For a better one, keep ping's line for each reply."}};
}

}  // namespace

FitResult fit_link(const ParsedPingLog& parsed) {
  const PingLog& log = parsed.log;
  if (parsed.summary) return fit_summary(*parsed.summary, log.interval_ns);
  const PingStatistics observed(log.round_trips_ns);
  LossFit loss{.share = split_loss(observed, parsed.lost_on_the_way)};
  loss.burst_ms = fit_burst_ms(observed, loss.share, log.interval_ns);
  const Percentiles observed_ms = percentiles_of(observed.sorted_round_trips_ms);
  const Json link =
      fitted_link(allow_for_order(fit_delay(observed_ms), loss, observed_ms[kMedianIndex], log.interval_ns), loss);
  const std::vector<Nanos> probes = probe_link(link, log.interval_ns, kProbesToShow);
  PingStatistics fitted(probes);
  fitted.longest_run_of_losses = usual_longest_run(probes, log.round_trips_ns.size());
  return {{},   rounded(to_millis(log.interval_ns)), observed.figures(log.interval_ns), fitted.figures(log.interval_ns),
          link, notes_on_fit(observed, fitted)};
}

}  // namespace netplay
