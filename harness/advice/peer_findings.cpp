// Findings on rollback and lockstep.

#include "harness/advice/adviser.h"

namespace netplay {
namespace {

std::string slow_game_symptom(const Adviser& run) {
  return fmt::format("The game runs at {}% of full speed", significant(run.metric("game_speed"), 3));
}

}  // namespace

void find_peers_cut_off(Adviser& run) {
  const double speed_percent = run.metric("game_speed");
  if (!run.scenario.has(kPeerToPeer) || speed_percent >= run.threshold()) return;
  // The percentage of the time for which some peer is cut off or frozen, or that the slowest clock loses.
  double lost_percent = 0;
  for (const BotGroup& group : run.scenario.groups) lost_percent = std::max(lost_percent, -100 * group.clock_skew);
  for (std::uint32_t peer = 0; peer < run.scenario.player_count(); ++peer)
    for (const Direction direction : kDirections)
      lost_percent = std::max(lost_percent, run.connectivity.percent_time_cut(peer, direction));
  if (lost_percent < (100 - speed_percent) / 2 && run.measurements.links.up.delay_ms.count() > 0) return;
  run.add({1, slow_game_symptom(run), "game_speed", Advice(run.scenario), std::nullopt,
           "every peer waits for one that is cut off, frozen or slow. To hide an outage, rollback.window must be as "
           "long as it"});
}

// For full speed, the window and the input delay together must cover the link's delay and the gaps that loss leaves.
void find_stalls(Adviser& run) {
  if (run.metric("game_speed") >= run.threshold() || run.has_found("cut_off") ||
      run.measurements.faults.disconnected_peer)
    return;
  const RollbackSettings& rollback = run.scenario.rollback;
  const Histogram& gaps_ms = run.pooled().metrics.histogram("down_silence");
  std::int64_t missing_ticks = 0;
  for (const double fraction : {0.99, 0.999, 1.0}) {
    if (missing_ticks > 0) break;
    const double wait_ms = run.measurements.links.up.delay_ms.percentile(fraction) + gaps_ms.percentile(fraction);
    missing_ticks =
        round_to_whole(std::ceil(wait_ms / run.tick_ms())) - rollback.window_ticks - rollback.input_delay_ticks;
  }
  const bool is_lockstep = rollback.window_ticks == 0;
  const std::int64_t now = is_lockstep ? rollback.input_delay_ticks : rollback.window_ticks;
  run.add({1, slow_game_symptom(run) + ", because peers wait for inputs", "game_speed",
           Advice(run.scenario)
               .raise_ticks(is_lockstep ? "rollback.input_delay" : "rollback.window", now, now + missing_ticks),
           std::nullopt, kNoSettingHelps});
}

void find_one_sided_rollback(Adviser& run) {
  const auto depth_of = [](const ClientResult& client) { return client["rollback_depth"].mean.value_or(0); };
  const auto [least, most] = std::ranges::minmax_element(run.result.clients, {}, depth_of);
  if (run.scenario.rollback.time_sync || depth_of(*most) - depth_of(*least) < run.threshold()) return;
  run.add({1,
           fmt::format("Peer {} runs ahead, and rolls back {:.1f} ticks on average, where peer {} rolls back {:.1f}",
                       most->id, depth_of(*most), least->id, depth_of(*least)),
           "rollback_depth.mean", Advice(run.scenario).set("rollback.time_sync", true)});
}

void find_deep_rollbacks(Adviser& run) {
  constexpr double kTargetDepthMillis = 70;
  const double depth_ms = run.metric("rollback_depth", Statistic::kMean) * run.tick_ms();
  if (run.has_found("one_sided_rollback") || depth_ms <= run.threshold() || run.metric("rollback_rate") < 0.5) return;
  const std::int64_t delay_ticks = run.scenario.rollback.input_delay_ticks;
  const std::int64_t excess_ticks = round_to_whole(std::ceil((depth_ms - kTargetDepthMillis) / run.tick_ms()));
  run.add({1, fmt::format("A rollback undoes {:.0f} ms on average", depth_ms), "rollback_depth.mean",
           Advice(run.scenario).raise_ticks("rollback.input_delay", delay_ticks, delay_ticks + excess_ticks),
           std::nullopt, kNoSettingHelps});
}

}  // namespace netplay
