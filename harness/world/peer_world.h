#pragma once

#include "harness/world/host_world.h"

namespace netplay {

/// The effects and the hit that one player's input produced in one tick.
struct InputOutcome {
  EffectMask effects = 0;               ///< One-time effects, such as a sound.
  std::optional<std::uint32_t> victim;  ///< The slot that was hit by the first shot that hit anything.
};

/// Whether the entity exists in both placements, and is of a kind that has a position.
inline bool both_have_positions(const Placement& a, const Placement& b) {
  return a.generation != 0 && b.generation != 0 && std::isfinite(a.position.x + b.position.x);
}

/// Each player's input values in turn, as near 0 as their ranges allow. They fill the ticks of the first input delay.
std::vector<double> neutral_inputs(const Scenario& scenario);

/// The world of one rollback or lockstep peer: a HostWorld that all players join at the start.
class PeerWorld : public HostWorld {
 public:
  /// `listener` may be null, and must otherwise outlive the world.
  PeerWorld(const Scenario& scenario, std::uint64_t seed, const WorldListener* listener = nullptr);

  /// Simulates a tick and its hits. `inputs` has each player's values in turn. `replaying` is true during a rollback.
  void simulate(std::int64_t tick, const double* inputs, bool replaying);
  std::span<const InputOutcome> outcomes() const { return outcomes_; }  ///< By player, for the last simulated tick.

 private:
  const Scenario& scenario_;
  std::vector<InputOutcome> outcomes_;
  std::vector<std::pair<std::uint32_t, Shot>> shots_;  ///< The current tick's shots, each with its shooter.
};

}  // namespace netplay
