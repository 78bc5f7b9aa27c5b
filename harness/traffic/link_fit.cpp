#include "harness/traffic/traffic.h"

#include <numbers>

#include "harness/compare/statistics.h"
#include "harness/load/link_keys.h"

namespace netplay {
namespace {

constexpr double kMaxFittedMillis = 10'000;
constexpr Nanos kProbesToSearch = 50'000;

double longest_run_in(std::span<const Nanos> round_trips_ns) {
  double longest = 0;
  double run = 0;
  for (const Nanos round_trip_ns : round_trips_ns) {
    run = round_trip_ns == PingLog::kLost ? run + 1 : 0;
    longest = std::max(longest, run);
  }
  return longest;
}

/// Loss and round-trip statistics of a series of pings. A "run of losses" is one or more pings lost in a row.
struct PingStatistics {
  explicit PingStatistics(std::span<const Nanos> round_trips_ns)
      : probes(as_number(round_trips_ns.size())), longest_run_of_losses(longest_run_in(round_trips_ns)) {
    bool last_was_lost = false;
    for (const Nanos round_trip_ns : round_trips_ns) {
      const bool is_lost = round_trip_ns == PingLog::kLost;
      if (is_lost) ++lost;
      if (is_lost && !last_was_lost) ++runs_of_losses;
      if (!is_lost) sorted_round_trips_ms.push_back(to_millis(round_trip_ns));
      last_was_lost = is_lost;
    }
    std::ranges::sort(sorted_round_trips_ms);
  }

  /// The exact percentile, because a histogram is too coarse for a steady link. At least one ping must be answered.
  double round_trip_ms(std::size_t percentile) const {
    return sorted_round_trips_ms[(percentile * sorted_round_trips_ms.size() + 99) / 100 - 1];
  }

  PingFigures figures(Nanos interval_ns) const {
    Histogram all;
    all.add_all(sorted_round_trips_ms);
    Figure rtt = Figure::of(all, "ms");
    for (const auto& [exact, percentile] : {std::pair{&rtt.p50, 50U}, {&rtt.p95, 95U}, {&rtt.p99, 99U}})
      if (all.count() > 0) *exact = rounded(round_trip_ms(percentile));
    const double mean_burst = rounded(lost > 0 ? lost / runs_of_losses : 0);
    const double longest_burst_ms = rounded(longest_run_of_losses * to_millis(interval_ns));
    return {probes, lost, rounded(100 * lost / probes), mean_burst, longest_burst_ms, rtt};
  }

  double probes = 0, lost = 0, runs_of_losses = 0, longest_run_of_losses = 0;
  std::vector<double> sorted_round_trips_ms;
};

/// Simulates up to `max_probes` pings over a link, which is given as a scenario's `link` object.
/// Returns their round-trip times, with PingLog::kLost for a lost ping.
std::vector<Nanos> simulate_pings(const Json& link_object, Nanos interval_ns, Nanos max_probes) {
  const auto probes = static_cast<std::size_t>(std::min(max_probes, kNever / 4 / interval_ns));
  std::vector<std::string> unused;
  LinkKeys keys;
  keys.apply(link_object, unused);
  // The two directions are independent, so each is simulated alone with the same send times.
  BothWays<std::vector<Nanos>> delays_ns;
  for (const Direction direction : kDirections) {
    delays_ns[direction].assign(probes, PingLog::kLost);
    const auto plan = std::make_shared<LinkPlan>();
    plan->phases[0].settings = LinkBuilder(unused, unused).build(keys.keys(direction));
    Link link({.plan = plan, .seed = 1, .direction = direction});
    for (std::size_t probe = 0; probe <= probes; ++probe) {
      const Nanos now_ns = probe < probes ? static_cast<Nanos>(probe) * interval_ns : kNever;
      while (link.next_arrival_ns() < now_ns) {
        const Packet& packet = link.deliver();
        delays_ns[direction][packet.number - 1] = packet.arrives_ns - packet.sent_ns;
      }
      if (probe < probes) link.send(now_ns, {}, 84);
    }
  }
  for (std::size_t probe = 0; probe < probes; ++probe) {
    const bool lost = delays_ns.up[probe] == PingLog::kLost || delays_ns.down[probe] == PingLog::kLost;
    delays_ns.up[probe] = lost ? PingLog::kLost : delays_ns.up[probe] + delays_ns.down[probe];
  }
  return delays_ns.up;
}

/// Simulates many pings over a link, for comparison with a log of `log_probes` pings. A longer series has longer runs
/// of losses, so `longest_run_of_losses` is the median over batches of the log's length.
PingStatistics expected_ping_statistics(const Json& link_object, Nanos interval_ns, std::size_t log_probes) {
  constexpr Nanos kProbesToShow = 500'000;
  const std::vector<Nanos> round_trips_ns = simulate_pings(link_object, interval_ns, kProbesToShow);
  const std::size_t batch = std::min(log_probes, round_trips_ns.size());
  std::vector<double> longest;
  for (std::size_t first = 0; first + batch <= round_trips_ns.size(); first += batch)
    longest.push_back(longest_run_in(std::span(round_trips_ns).subspan(first, batch)));
  std::ranges::sort(longest);
  PingStatistics statistics(round_trips_ns);
  statistics.longest_run_of_losses = longest[longest.size() / 2];
  return statistics;
}

/// The 1st to the 99th percentile. The fit uses these, so that a few outliers cannot distort it.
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

/// The percentiles of the round trip's jitter, when each direction has a jitter of 1 with this shape.
Percentiles round_trip_jitter(JitterShape shape) {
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
  double delay_ms = 0, jitter_ms = 0, squared_error = 0;
};

/// Matches the observed median, and fits the jitter to the other percentiles by least squares.
DelayFit fit_shape(const Percentiles& observed_ms, JitterShape shape) {
  const Percentiles unit_jitter = round_trip_jitter(shape);
  const double median_ms = observed_ms[kMedianIndex];
  double products = 0;
  double squares = 0;
  for (std::size_t index = 0; index < unit_jitter.size(); ++index) {
    const double offset = unit_jitter[index] - unit_jitter[kMedianIndex];
    products += offset * (observed_ms[index] - median_ms);
    squares += offset * offset;
  }
  DelayFit fit{.shape = shape};
  // The jitter may not exceed the delay, or some packets would have to arrive before they were sent.
  fit.jitter_ms = std::min(products / squares, median_ms / (2 + unit_jitter[kMedianIndex]));
  fit.delay_ms = std::min((median_ms - fit.jitter_ms * unit_jitter[kMedianIndex]) / 2, kMaxFittedMillis);
  fit.jitter_ms = std::min(fit.jitter_ms, fit.delay_ms);
  for (std::size_t index = 0; index < unit_jitter.size(); ++index) {
    const double error_ms = 2 * fit.delay_ms + fit.jitter_ms * unit_jitter[index] - observed_ms[index];
    fit.squared_error += error_ms * error_ms;
  }
  return fit;
}

DelayFit fit_delay(const Percentiles& observed_ms) {
  using enum JitterShape;
  const auto fit = [&](JitterShape shape) { return fit_shape(observed_ms, shape); };
  return std::ranges::min({fit(kUniform), fit(kNormal), fit(kPareto), fit(kParetoNormal)}, {},
                          &DelayFit::squared_error);
}

struct LossFit {
  BothWays<double> fraction;
  std::optional<double> burst_ms{};
};

/// Splits round-trip loss evenly, unless the log says where pings were lost and the directions differ significantly.
BothWays<double> split_loss(const PingStatistics& pings, const BothWays<std::int64_t>& known) {
  const double even = 1 - std::sqrt(1 - pings.lost / pings.probes);
  const auto all_known = static_cast<double>(known.up + known.down);
  // At equal loss rates more pings are lost going up, because only the survivors come back down.
  const double up_if_even = all_known / (2 - even);
  if (std::abs(static_cast<double>(known.up) - up_if_even) <= 1.5 * std::sqrt(all_known)) return {even, even};
  const double lost_up = pings.lost * static_cast<double>(known.up) / all_known;
  return {.down = (pings.lost - lost_up) / (pings.probes - lost_up), .up = lost_up / pings.probes};
}

// Fits the mean burst length B of a two-state (Gilbert) model. If bursts take a fraction p of the time, a direction
// that is good is also good a time T later with probability 1 - p (1 - exp(-T / (B (1 - p)))). A ping needs both
// directions to be good. Returns nothing if the losses look independent.
std::optional<double> fit_burst_ms(const PingStatistics& pings, const BothWays<double>& loss, Nanos interval_ns) {
  const double by_chance = pings.lost * pings.lost / pings.probes;
  const double after_a_loss = pings.lost - pings.runs_of_losses;
  if (after_a_loss < 2 || after_a_loss < by_chance + 3 * std::sqrt(by_chance)) return std::nullopt;
  const double both_stay_good = 1 - pings.runs_of_losses / (pings.probes - pings.lost);
  if (both_stay_good <= (1 - loss.down) * (1 - loss.up)) return std::nullopt;
  const Setting& row = *link_settings().child("burst");
  const auto is_too_short = [&](double burst_ms) {
    const auto stays_good = [&](double p) {
      return 1 - p * (1 - exponential(-std::min(50.0, to_millis(interval_ns) / (burst_ms * (1 - p)))));
    };
    return stays_good(loss.down) * stays_good(loss.up) < both_stay_good;
  };
  return bisect_interval(row.min, row.max, 40, is_too_short).second;
}

Json fitted_link(const DelayFit& delay, const LossFit& loss) {
  const auto millis = [](double value) { return format_quantity(significant(value, 3), Dimension::kMilliseconds); };
  const auto one_way = [&](double loss_fraction) {
    Json keys = Json::object(
        {{"delay", millis(delay.delay_ms)},
         {"jitter", millis(delay.jitter_ms)},
         {"distribution", link_settings().child("distribution")->choices[static_cast<std::size_t>(delay.shape)]},
         {"loss", format_quantity(significant(100 * loss_fraction, 3), Dimension::kPercent)}});
    if (loss.burst_ms && loss_fraction > 0) keys.append("burst", millis(*loss.burst_ms));
    return keys;
  };
  if (loss.fraction.down == loss.fraction.up) return one_way(loss.fraction.up);
  return Json::object({{"down", one_way(loss.fraction.down)}, {"up", one_way(loss.fraction.up)}});
}

/// The link keeps packets in order, so a slow ping delays those behind it. This lowers the delay to compensate.
DelayFit allow_for_order(const DelayFit& fit, const LossFit& loss, double median_ms, Nanos interval_ns) {
  const auto with_delay = [&](double delay_ms) {
    return DelayFit{.shape = fit.shape, .delay_ms = delay_ms, .jitter_ms = std::min(fit.jitter_ms, delay_ms)};
  };
  const auto median_exceeds = [&](double delay_ms, double limit_ms) {
    const PingStatistics pings(simulate_pings(fitted_link(with_delay(delay_ms), loss), interval_ns, kProbesToSearch));
    return pings.lost < pings.probes && pings.round_trip_ms(50) > limit_ms;
  };
  if (!median_exceeds(fit.delay_ms, 1.01 * median_ms)) return fit;
  const auto [low_ms, high_ms] =
      bisect_interval(0, fit.delay_ms, 10, [&](double delay_ms) { return !median_exceeds(delay_ms, median_ms); });
  return with_delay((low_ms + high_ms) / 2);
}

std::vector<std::string> notes_on_fit(const PingStatistics& observed, const PingStatistics& fitted) {
  std::vector<std::string> misses;
  // The longest run of losses varies by about 50% between logs, and by more if it is only a few pings long.
  if (observed.longest_run_of_losses > 2 * fitted.longest_run_of_losses + 3) misses.emplace_back("longest outages");
  if (fitted.lost < fitted.probes) {
    const double log_ms = observed.round_trip_ms(99);
    if (std::abs(fitted.round_trip_ms(99) - log_ms) > std::max(0.2 * log_ms, 2.0))
      misses.emplace_back("slowest round trips");
  }
  if (misses.empty()) return {};
  return {"The fit does not reproduce the log's " + join(misses, " and ") +
          ". To keep them, replay the log with --set link.ping_log=LOG."};
}

/// Fits a log that has only ping's summary. It assumes normally distributed jitter and independent losses.
FitResult fit_summary(const PingSummary& summary, Nanos interval_ns) {
  const double deviation_ms = summary.deviation_ms.value_or((summary.max_ms - summary.min_ms) / 4);
  DelayFit delay{.shape = JitterShape::kNormal, .delay_ms = std::min(summary.mean_ms / 2, kMaxFittedMillis)};
  delay.jitter_ms = std::min(deviation_ms / std::numbers::sqrt2, delay.delay_ms);
  const double fraction = 1 - std::sqrt(summary.answered / summary.probes);
  const LossFit loss{.fraction = {fraction, fraction}};
  const Json link = fitted_link(allow_for_order(delay, loss, summary.mean_ms, interval_ns), loss);
  const PingStatistics fitted = expected_ping_statistics(link, interval_ns, static_cast<std::size_t>(summary.probes));
  const double lost = summary.probes - summary.answered;
  Figure rtt{.unit = "ms", .count = summary.answered, .min = summary.min_ms, .max = summary.max_ms};
  rtt.mean = rounded(summary.mean_ms);
  const PingFigures observed{summary.probes, lost, rounded(100 * lost / summary.probes), {}, {}, rtt};
  const std::string note =
      "The log is only a summary, as from ping -q, so its percentiles and loss bursts are unknown. The fit assumes "
      "normal jitter and independent losses. For a better fit, keep ping's line for each reply.";
  return {
      FitResult::ResultHead(), rounded(to_millis(interval_ns)), observed, fitted.figures(interval_ns), link, {note}};
}

}  // namespace

FitResult fit_link(const ParsedPingLog& parsed) {
  const PingLog& log = parsed.log;
  if (parsed.summary) return fit_summary(*parsed.summary, log.interval_ns);
  const PingStatistics observed(log.round_trips_ns);
  LossFit loss{.fraction = split_loss(observed, parsed.lost_by_direction)};
  loss.burst_ms = fit_burst_ms(observed, loss.fraction, log.interval_ns);
  const Percentiles observed_ms = percentiles_of(observed.sorted_round_trips_ms);
  const Json link =
      fitted_link(allow_for_order(fit_delay(observed_ms), loss, observed_ms[kMedianIndex], log.interval_ns), loss);
  const PingStatistics fitted = expected_ping_statistics(link, log.interval_ns, log.round_trips_ns.size());
  return {FitResult::ResultHead(),
          rounded(to_millis(log.interval_ns)),
          observed.figures(log.interval_ns),
          fitted.figures(log.interval_ns),
          link,
          notes_on_fit(observed, fitted)};
}

}  // namespace netplay
