#pragma once

#include "harness/scenario/scenario.h"

namespace netplay {

/// The bot that a scenario gives a player: a behavior, a script, or one of the game's own.
std::unique_ptr<Bot> make_bot(const Scenario& scenario, std::uint64_t run_seed, std::uint32_t player);

}  // namespace netplay
