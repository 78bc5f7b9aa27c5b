#include "harness/world/peer_world.h"

namespace netplay {

std::vector<double> neutral_inputs(const Scenario& scenario) {
  const std::vector<double> input = scenario.schema.input.neutral_values();
  std::vector<double> inputs;
  for (std::uint32_t player = 0; player < scenario.player_count(); ++player)
    inputs.insert(inputs.end(), input.begin(), input.end());
  return inputs;
}

PeerWorld::PeerWorld(const Scenario& scenario, std::uint64_t seed, const WorldListener* listener)
    : HostWorld(scenario, seed), scenario_(scenario), outcomes_(scenario.player_count()) {
  if (listener != nullptr && *listener) listen(*listener, seed);
  for (std::uint32_t player = 0; player < scenario.player_count(); ++player) add_player(player);
  settle_game();
}

void PeerWorld::simulate(std::int64_t tick, const double* inputs, bool replaying) {
  const Schema& schema = scenario_.schema;
  call_site().tick.store(tick, std::memory_order_relaxed);
  for (std::uint32_t player = 0; player < outcomes_.size(); ++player) {
    apply(player, inputs + std::size_t{player} * schema.input.value_count, replaying);
    outcomes_[player] = {game().effects(), std::nullopt};
    for (const Shot& shot : game().shots()) shots_.emplace_back(player, shot);
  }
  step(to_seconds(scenario_.rates.time_of_tick(tick)));
  bool any_hit = false;
  for (const auto& [shooter, shot] : shots_) {
    const std::optional<std::uint32_t> victim = shot.first_hit(schema, shooter, [&](std::uint32_t slot) {
      return table().generation(slot) != 0 ? std::optional(table().position(slot)) : std::nullopt;
    });
    if (!victim) continue;
    hit(shooter, *victim, shot.direction);
    any_hit = true;
    if (!outcomes_[shooter].victim) outcomes_[shooter].victim = victim;
  }
  if (any_hit) settle_game();
  shots_.clear();
}

}  // namespace netplay
