// Findings on shots and lag compensation.

#include "harness/advice/adviser.h"

namespace netplay {
namespace {

constexpr double kLongestSensibleRewindMillis = 2000;

/// How far the host must rewind for this client's shots, near the worst case. A command claims the moment of the last
/// frame, which can be a whole frame old when the command is sampled.
double claim_age_ms(const Adviser& run, std::uint32_t client) {
  return run.metric(client, "view_lag", Statistic::kP99) + 1000 / run.scenario.group_of(client).frame_rate_hz +
         run.metric(client, "input_delay", Statistic::kP99) + 2000 / run.scenario.rates.tick_hz;
}

/// Raises max_rewind and history until they allow these clients' shots. The lenient clamp adds the round trip to
/// max_rewind. If neither limit is too low, the clamped shots claimed a time in the future.
void allow_claims(const Adviser& run, Advice& advice, const std::vector<std::uint32_t>& clients, double added_ms) {
  const LagCompensationSettings& compensation = run.scenario.lag_compensation;
  const double age_ms =
      max_over_clients(clients, [&](std::uint32_t client) { return claim_age_ms(run, client) + added_ms; });
  const double rewind_ms = max_over_clients(clients, [&](std::uint32_t client) {
    return claim_age_ms(run, client) + added_ms - run.metric(client, "rtt", Statistic::kMin);
  });
  const bool raises_rewind = rewind_ms > to_millis(compensation.max_rewind_ns);
  advice.raise_time("lag_compensation.max_rewind", compensation.max_rewind_ns, rewind_ms)
      .raise_time("lag_compensation.history", compensation.history_ns,
                  std::max(age_ms, raises_rewind ? advised_millis(rewind_ms) : 0));
}

void allow_all_claims(const Adviser& run, Advice& advice, double added_ms) {
  std::vector<std::uint32_t> clients;
  for (std::uint32_t client = 0; client < run.scenario.player_count(); ++client)
    if (claim_age_ms(run, client) <= kLongestSensibleRewindMillis) clients.push_back(client);
  allow_claims(run, advice, clients, added_ms);
}

/// The percentage of on-screen hits that missed on the host, or 0 if there were under 10. Only shots that the host
/// tested count, since no rewind saves a shot that was lost or whose target is gone.
double percent_hits_missed(std::span<const ClientMeasurements> clients) {
  double tested = 0;
  double confirmed = 0;
  for (const ClientMeasurements& client : clients) {
    tested += static_cast<double>(client.metrics.histogram("rewind_error").count());
    confirmed += client.metrics.ratio("hits_confirmed").amount;
  }
  return tested < 10 ? 0 : 100 * (1 - confirmed / tested);
}

}  // namespace

void allow_longer_rewinds(const Adviser& run, Advice& advice, double added_ms) {
  if (run.scenario.lag_compensation.enabled && !run.scenario.lag_compensation.strict &&
      run.metric("rewind_time", Statistic::kCount) > 0)
    allow_all_claims(run, advice, added_ms);
}

void find_no_rewind(Adviser& run) {
  const double missed = percent_hits_missed(run.measurements.clients);
  if (run.scenario.lag_compensation.enabled || missed < run.threshold() || !run.result.has("rewind_time")) return;
  Advice rewind = Advice(run.scenario).set("lag_compensation.enabled", true).set("lag_compensation.clamp", "lenient");
  allow_all_claims(run, rewind, 0);
  run.add({missed / 2, rough_percent(missed) + " of the shots that hit on screen missed on the host", "hits_confirmed",
           rewind});
}

void find_clamped_rewind(Adviser& run) {
  const std::span<const ClientMeasurements> clients = run.measurements.clients;
  const auto breach = run.find_breach("rewinds_clamped", [&](std::uint32_t client, double clamped) {
    const bool lies = run.scenario.group_of(client).claim_offset_ns != 0;
    const bool harmful = percent_hits_missed(clients) >= 5 || percent_hits_missed(clients.subspan(client, 1)) >= 20;
    return harmful && !lies && claim_age_ms(run, client) <= kLongestSensibleRewindMillis ? clamped : 0;
  });
  if (!breach) return;
  Advice further = Advice(run.scenario).set("lag_compensation.clamp", "lenient");
  allow_claims(run, further, breach->affected_clients, 0);
  run.add({2 * breach->weight, breach->percent_of("honest shots") + " needed a longer rewind than the host allows",
           "hits_confirmed", further, breach->client});
}

}  // namespace netplay
