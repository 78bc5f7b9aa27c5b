#pragma once

#include "harness/scenario/scenario.h"

namespace netplay {

/// Creates the bot that the scenario assigns to a player: a built-in behavior, a script, or a bot of the game's own.
std::unique_ptr<Bot> make_bot(const Scenario& scenario, std::uint64_t run_seed, std::uint32_t player);

}  // namespace netplay
