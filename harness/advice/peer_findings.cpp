// Findings on rollback and lockstep.

#include "harness/advice/adviser.h"

namespace netplay {
namespace {

std::string slow_game_symptom(const Adviser& run) {
  return fmt::format("The game runs at {}% of full speed", significant(run.metric("game_speed"), 3));
}

/// Whether the game is slow, and this percentage of lost time explains at least half of that.
bool explains_slow_game(const Adviser& run, double lost_percent) {
  return run.metric("game_speed") < run.threshold() && lost_percent >= (100 - run.metric("game_speed")) / 2;
}

Cure raising_ticks(const char* path, std::int64_t now, double missing_ticks) {
  return raising(as_number(now), as_number(now) + missing_ticks,
                 [&](double ticks) { return setting(path, fmt::format("{} ticks", ticks)); });
}

double one_way_ticks(const Adviser& run, Statistic statistic) {
  return run.metric("rtt", statistic) / 2 / run.tick_ms();
}

/// Whether the peer's link has a longer delay, more loss or less bandwidth than that of every other peer.
bool has_worst_link(const Adviser& run, std::uint32_t peer) {
  using Fault = double (*)(const LinkSettings&);
  const std::array<Fault, 3> faults{
      [](const LinkSettings& link) { return to_millis(longest_delay_of(link)); },
      [](const LinkSettings& link) { return expected_loss_of(link, 60).fraction.value_or(0); },
      [](const LinkSettings& link) { return 1 / mean_bits_per_second(link); }};
  return std::ranges::any_of(faults, [&](Fault fault) {
    return peer == run.outlier([&](std::uint32_t each) {
      double worst = 0;
      for (const Direction direction : kDirections)
        for (const LinkPhase& phase : run.scenario.players[each].link[direction]->phases)
          worst = std::max(worst, fault(phase.settings));
      return worst;
    });
  });
}

// On equal links, the phases of the clocks decide who waits for whom. Two peers always wait for each other.
std::optional<std::uint32_t> awaited_peer(const Adviser& run) {
  const bool is_pair = run.scenario.player_count() == 2;
  const std::optional<std::uint32_t> peer = run.outlier([&](std::uint32_t each) {
    if (is_pair) return has_worst_link(run, each) ? 1.0 : 0.0;
    return as_number(run.measurements.clients[each].ticks_awaited);
  });
  return peer && has_worst_link(run, *peer) ? peer : std::nullopt;
}

}  // namespace

void find_slow_peer(Adviser& run) {
  const auto slow_percent = [&](std::uint32_t peer) { return -100 * run.scenario.group_of(peer).clock_skew; };
  const std::uint32_t slowest = run.client_with_most(slow_percent);
  if (!explains_slow_game(run, slow_percent(slowest))) return;
  run.report(
      "game_speed",
      fmt::format(
          "{}, because the clock of peer {} runs {} slow. No peer can run ahead of it for long, so no setting helps",
          slow_game_symptom(run), slowest, rough_percent(slow_percent(slowest))),
      slowest);
}

void find_peers_cut_off(Adviser& run) {
  if (!run.scenario.has(kPeerToPeer) || run.has_reported("slow_peer")) return;
  const auto cut_percent = [&](std::uint32_t peer) {
    return std::max(run.connectivity.percent_time_cut(peer, Direction::kDown),
                    run.connectivity.percent_time_cut(peer, Direction::kUp));
  };
  const bool has_traffic = run.measurements.links.up.delay_ms.count() > 0;
  const double percent = has_traffic ? cut_percent(run.client_with_most(cut_percent)) : 100;
  if (!explains_slow_game(run, percent)) return;
  const std::optional<std::uint32_t> peer = run.outlier(cut_percent);
  run.report(
      "game_speed",
      fmt::format("{}, because {} is cut off or frozen for {} of the time, and the others wait. To hide an outage, "
                  "rollback.window must last as long as the outage",
                  slow_game_symptom(run), peer ? fmt::format("peer {}", *peer) : "a peer", rough_percent(percent)),
      peer);
}

// For full speed, the window and the input delay together must cover the link's delay and the gaps that loss leaves.
void find_stalls(Adviser& run) {
  if (run.metric("game_speed") >= run.threshold() || run.has_reported("cut_off") || run.has_reported("slow_peer") ||
      run.measurements.faults.disconnected_peer)
    return;
  const RollbackSettings& rollback = run.scenario.rollback;
  const std::optional<std::uint32_t> awaited = awaited_peer(run);
  const double missing_ticks = one_way_ticks(run, Statistic::kP99) +
                               run.metric("down_silence", Statistic::kP99) / run.tick_ms() -
                               as_number(rollback.window_ticks + rollback.input_delay_ticks);
  run.add(
      {1,
       slow_game_symptom(run) + (awaited ? fmt::format(", because the others wait for the inputs of peer {}", *awaited)
                                         : ", because peers wait for inputs"),
       "game_speed", awaited, 100, run.threshold()},
      {rollback.window_ticks == 0 ? Cure() : raising_ticks("rollback.window", rollback.window_ticks, missing_ticks),
       raising_ticks("rollback.input_delay", rollback.input_delay_ticks, missing_ticks)});
}

void find_one_sided_rollback(Adviser& run) {
  const auto depth_of = [](const ClientResult& client) { return client["rollback_depth"].mean.value_or(0); };
  const auto [least, most] = std::ranges::minmax_element(run.result.clients, {}, depth_of);
  if (run.scenario.rollback.time_sync || depth_of(*most) - depth_of(*least) < run.threshold()) return;
  run.add({1,
           fmt::format("Peer {} runs ahead, and rolls back {:.1f} ticks on average, where peer {} rolls back {:.1f}",
                       most->id, depth_of(*most), least->id, depth_of(*least)),
           "rollback_depth.mean", static_cast<std::uint32_t>(most->id), (depth_of(*most) + depth_of(*least)) / 2},
          {one_step("rollback.time_sync", true)});
}

void find_deep_rollbacks(Adviser& run) {
  const double depth_ticks = run.metric("rollback_depth", Statistic::kMean);
  const double limit_ticks = run.threshold() / run.tick_ms();
  const std::int64_t delay_ticks = run.scenario.rollback.input_delay_ticks;
  // An outage deepens rollbacks too, but input delay hides only the delay that the link always has.
  const bool is_from_delay = one_way_ticks(run, Statistic::kP95) - as_number(delay_ticks) >= limit_ticks / 2;
  if (depth_ticks <= limit_ticks || !is_from_delay || run.metric("rollback_rate") < 0.5) return;
  const auto furthest = run.outlier([&](std::uint32_t peer) { return run.metric(peer, "rtt", Statistic::kP50); });
  run.add({1,
           fmt::format("A rollback undoes {:.0f} ms on average{}", depth_ticks * run.tick_ms(),
                       furthest ? fmt::format(", and peer {} is much further away than the others", *furthest) : ""),
           "rollback_depth.mean", furthest, 0.7 * limit_ticks, limit_ticks},
          {raising_ticks("rollback.input_delay", delay_ticks, depth_ticks - 0.7 * limit_ticks)});
}

}  // namespace netplay
