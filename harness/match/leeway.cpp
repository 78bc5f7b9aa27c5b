#include "harness/match/leeway.h"

namespace netplay {

Leeway leeway_of(const Scenario& scenario, std::uint32_t player, bool may_lead) {
  constexpr Nanos kMaxLeeway = 100 * kMillisecond;
  // A transport that resends answers at once, and a netem link's behavior depends on how many packets it holds.
  if (scenario.transport.resends(kNever)) return {};
  BothWays<Nanos> min_delays_ns{kMaxLeeway, kMaxLeeway};
  for (const Direction direction : kDirections) {
    for (const LinkPhase& phase : scenario.players[player].link[direction]->phases) {
      const LinkSettings& link = phase.settings;
      if (link.is_netem || link.reorder.probability > 0) return {};
      const Nanos jitter_ns = link.jitter_ns * (link.jitter_shape == JitterShape::kUniform ? 1 : 4);
      min_delays_ns[direction] = std::clamp<Nanos>(link.delay_ns - jitter_ns, 0, min_delays_ns[direction]);
    }
  }
  Leeway leeway{min_delays_ns.up, min_delays_ns.down};
  // Under client authority, the truth comes from the other clients, which may be anywhere.
  if (!may_lead || scenario.authority != Authority::kHost) return leeway;
  // A skewed clock or a hitch can bring the moment that a client draws closer to the host's newest tick.
  if (scenario.group_of(player).clock_skew != 0 || !scenario.players[player].hitches.empty() ||
      !scenario.host_hitches.empty())
    return leeway;
  const Nanos drawn_behind_ns = min_delays_ns.down + scenario.interpolation.delay_ns;
  leeway.lead_ns = std::min(drawn_behind_ns - round_to_whole(scenario.rates.tick_ns()) - kMillisecond, kMaxLeeway);
  return leeway;
}

}  // namespace netplay
