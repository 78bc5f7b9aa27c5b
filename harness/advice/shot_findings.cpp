// Findings on shots and lag compensation.

#include "harness/advice/adviser.h"

namespace netplay {
namespace {

/// The percentage of on-screen hits that missed on the host, or 0 if there were under 10. Only shots that the host
/// tested count, since no rewind saves a shot that was lost or whose target is gone.
double percent_hits_missed(const ClientMeasurements& shooter) {
  const double tested = as_number(shooter.metrics.histogram("rewind_error").count());
  return tested < 10 ? 0 : 100 * (1 - shooter.metrics.ratio("hits_confirmed").amount / tested);
}

/// The misses of one client, or of all. The text gives the distance that explains them.
Symptom misses(const Adviser& run, std::optional<std::uint32_t> client, std::string_view cause) {
  const ClientMeasurements& shooter = client ? run.measurements.clients[*client] : run.pooled();
  const Ratio& hits = shooter.metrics.ratio("hits_confirmed");
  const Histogram& error_m = shooter.metrics.histogram("rewind_error");
  const double best = Ratio{as_number(error_m.count()), hits.base}.value(100).value_or(100);
  return {
      percent_hits_missed(shooter) / 2,
      fmt::format("{} of {} shots that hit on screen missed on the host, which placed the target {} from where it was "
                  "seen (rewind_error.mean). {}",
                  rough_percent(percent_hits_missed(shooter)), client ? fmt::format("client {}'s", *client) : "the",
                  human(error_m.mean(), "m"), cause),
      "hits_confirmed",
      client,
      best,
      best - 5};
}

/// The misses of the one client that has far more than the others, or else of all. Empty if they are too few.
std::optional<Symptom> find_misses(const Adviser& run, std::string_view cause) {
  const auto missed_by = [&](std::uint32_t client) { return percent_hits_missed(run.measurements.clients[client]); };
  if (!run.result.has("hits_confirmed") || run.metric("rewind_error", Statistic::kCount) < 10) return std::nullopt;
  const std::optional<std::uint32_t> worst = run.outlier(missed_by);
  if (worst && missed_by(*worst) >= 60) return misses(run, worst, cause);
  if (percent_hits_missed(run.pooled()) - run.percent_joining(run.last_to_join()) < run.threshold())
    return std::nullopt;
  return misses(run, std::nullopt, cause);
}

/// Rewinds that are long enough for more and more shots, starting from `first`.
Cure rewinding_further(const Adviser& run, Json first) {
  const LagCompensationSettings& limits = run.scenario.lag_compensation;
  if (limits.strict) first.set("lag_compensation.clamp", "lenient");
  const double round_trip_ms = run.metric("rtt", Statistic::kMax);
  const auto allowing = [&](double rewind_ms) {
    Json settings = first;
    if (rewind_ms > to_millis(limits.max_rewind_ns))
      settings.set("lag_compensation.max_rewind", fmt::format("{}ms", rewind_ms));
    // The lenient clamp adds the round trip to max_rewind.
    if (rewind_ms + round_trip_ms > to_millis(limits.history_ns))
      settings.set("lag_compensation.history", fmt::format("{}s", std::ceil((rewind_ms + round_trip_ms) / 1000)));
    return settings;
  };
  const double now_ms = to_millis(limits.max_rewind_ns);
  const double likely_ms =
      to_millis(run.scenario.interpolation.delay_ns) + 100 + 1000 / run.scenario.groups[0].frame_rate_hz;
  Cure cure = raising(now_ms, likely_ms, allowing);
  if (allowing(now_ms).members().empty()) return cure;
  cure.steps.insert(cure.steps.begin(), allowing(now_ms));
  cure.likeliest += likely_ms > now_ms ? 1 : 0;
  return cure;
}

}  // namespace

void find_no_rewind(Adviser& run) {
  if (run.scenario.lag_compensation.enabled || !run.result.has("rewind_time")) return;
  if (const auto symptom = find_misses(run, "The host does not rewind"))
    run.add(*symptom, {rewinding_further(run, setting("lag_compensation.enabled", true))});
}

void find_clamped_rewind(Adviser& run) {
  const auto breach = run.find_breach("rewinds_clamped", "honest shots", [&](std::uint32_t client, double clamped) {
    const bool harms =
        percent_hits_missed(run.pooled()) >= 5 || percent_hits_missed(run.measurements.clients[client]) >= 20;
    return harms && run.scenario.group_of(client).claim_offset_ns == 0 ? clamped : 0;
  });
  if (!breach) return;
  const bool shows_alone = breach->client && percent_hits_missed(run.measurements.clients[*breach->client]) > 0;
  if (!shows_alone && percent_hits_missed(run.pooled()) == 0) return;
  run.add(misses(run, shows_alone ? breach->client : std::nullopt,
                 breach->text + " needed a longer rewind than the host allows"),
          {rewinding_further(run, Json::object())});
}

void find_predicted_targets(Adviser& run) {
  const CommandGuess others = run.scenario.prediction.others;
  if (others == CommandGuess::kOff) return;
  const auto symptom = find_misses(run, "Clients aim at where they predict the other players to be");
  if (!symptom) return;
  run.add(*symptom, {one_step("prediction.others", "off"),
                     others == CommandGuess::kRepeat ? Cure() : one_step("prediction.others", "repeat")});
}

void find_misplaced_targets(Adviser& run) {
  if (!run.scenario.lag_compensation.enabled) return;
  Json honest = Json::object();
  std::string cause = "The host rewinds to the true path, which a client only estimates from its snapshots";
  for (std::size_t group = run.scenario.groups.size(); group-- > 0;) {
    const Nanos offset_ns = run.scenario.groups[group].claim_offset_ns;
    if (offset_ns == 0) continue;
    honest.set(fmt::format("bots.{}.claim_offset", group), "0ms");
    cause = fmt::format("The clients of bots[{}] ask for a rewind that is {} off", group,
                        human(std::abs(to_millis(offset_ns)), "ms"));
  }
  if (const auto symptom = find_misses(run, cause))
    run.add(*symptom, honest.members().empty()
                          ? std::vector{raising_distance_rates(run.scenario), raising_send_rate(run.scenario)}
                          : std::vector{Cure{{honest}}});
}

}  // namespace netplay
