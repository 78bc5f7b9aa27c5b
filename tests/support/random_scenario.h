#pragma once

#include <cstdint>

#include "netem/text/json.h"

namespace netplay {

/// A valid scenario of a few seconds and a few players, with every setting drawn from the seed. It names no file.
Json random_scenario(std::uint64_t seed);

/// The same, but its faults all end within `kRandomFaultSeconds`, and it has no lasting reason for a correction or an
/// empty buffer. So by the end of its `kRandomRecoverySeconds` everything should have settled.
Json random_recovering_scenario(std::uint64_t seed);

/// One of `random_scenario` under host authority, with the other players predicted.
Json random_whole_world_scenario(std::uint64_t seed);
/// One of `random_scenario`, with some of: rates by distance, a listen server, the host's link and phases.
Json random_match_scenario(std::uint64_t seed);
/// Rollback or lockstep, on either built-in game.
Json random_peer_scenario(std::uint64_t seed);

constexpr int kRandomFaultSeconds = 3;
constexpr int kRandomRecoverySeconds = 14;

/// NETPLAY_RANDOM_SCENARIOS, or 300.
std::uint64_t random_scenario_count();

}  // namespace netplay
