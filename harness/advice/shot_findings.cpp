// Findings on shots and lag compensation.

#include "harness/advice/adviser.h"

namespace netplay {
namespace {

constexpr double kLongestSensibleRewindMillis = 2000;

/// A command claims the moment of the last frame, which can be a whole frame old when the command is sampled.
double claim_age_ms(const Adviser& run, std::uint32_t client) {
  return run.metric(client, "view_lag", Statistic::kP99) + 1000 / run.scenario.group_of(client).frame_rate_hz +
         run.metric(client, "input_delay", Statistic::kP99) + 2000 / run.scenario.rates.tick_hz;
}

/// The lenient clamp adds the round trip. If no limit is too low, the claims that were clamped lay in the future.
void allow_claims(const Adviser& run, Advice& advice, const Fault& fault, double added_ms) {
  const LagCompensationSettings& compensation = run.scenario.lag_compensation;
  const double age_ms = most_needed(fault, [&](std::uint32_t client) { return claim_age_ms(run, client) + added_ms; });
  const double rewind_ms = most_needed(fault, [&](std::uint32_t client) {
    return claim_age_ms(run, client) + added_ms - run.metric(client, "rtt", Statistic::kMin);
  });
  const bool raises_rewind = rewind_ms > to_millis(compensation.max_rewind_ns);
  advice.raise_time("lag_compensation.max_rewind", compensation.max_rewind_ns, rewind_ms)
      .raise_time("lag_compensation.history", compensation.history_ns,
                  std::max(age_ms, raises_rewind ? advised_millis(rewind_ms) : 0));
}

/// In percent; 0 if there were too few hits to tell.
double hits_missed(const Adviser& run) {
  return run.metric("rewind_error", Statistic::kCount) < 10 ? 0 : 100 - run.metric("hits_confirmed");
}

}  // namespace

void keep_shots_honest(const Adviser& run, Advice& advice, double added_ms) {
  if (!run.scenario.lag_compensation.enabled || run.scenario.lag_compensation.strict ||
      run.metric("rewind_time", Statistic::kCount) == 0)
    return;
  Fault everyone;
  for (std::uint32_t client = 0; client < run.scenario.player_count(); ++client)
    if (claim_age_ms(run, client) <= kLongestSensibleRewindMillis) everyone.sufferers.push_back(client);
  allow_claims(run, advice, everyone, added_ms);
}

void no_rewind(Adviser& run) {
  if (hits_missed(run) < 10) return;
  run.add({hits_missed(run) / 2, "no_rewind", rough_percent(hits_missed(run)) + " of hits on screen missed on the host",
           "hits_confirmed", Advice(run.scenario).set("lag_compensation.enabled", true)});
}

void clamped_rewind(Adviser& run) {
  const auto fault = run.fault_in("rewinds_clamped", {10, 30}, [&](std::uint32_t client, double clamped) {
    const bool misses_alone =
        run.metric(client, "rewind_error", Statistic::kCount) >= 10 && run.metric(client, "hits_confirmed") <= 80;
    const bool lies = run.scenario.group_of(client).claim_offset_ns != 0;
    // A shot whose command was lost misses under any limit.
    const bool harmful = hits_missed(run) - run.metric("inputs_lost") >= 5 || misses_alone;
    return harmful && !lies && claim_age_ms(run, client) <= kLongestSensibleRewindMillis ? clamped : 0;
  });
  if (!fault) return;
  Advice further = Advice(run.scenario).set("lag_compensation.clamp", "lenient");
  allow_claims(run, further, *fault, 0);
  run.add({2 * fault->weight, "clamped_rewind", share_of(*fault, "honest shots") + " had their time clamped",
           "hits_confirmed", further, fault->client});
}

}  // namespace netplay
