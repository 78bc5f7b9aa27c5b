#pragma once

#include <functional>

#include "harness/load/layers.h"
#include "harness/scenario/scenario.h"

namespace netplay {

/// Gives the table for a scenario's `game.name`, or throws InputError. `named_in` is the file or flag that set it.
using GameFinder = std::function<const netplay_game&(const std::string& name, const std::string& named_in)>;

const netplay_game& find_builtin_game(const std::string& name, const std::string& named_in);

/// Layers, checks and types a scenario. Throws InputError, or Contradiction.
Scenario load_scenario(const ScenarioSources& sources, const GameFinder& find_game = find_builtin_game);

/// The least of the machine's memory and of this process's limits.
double memory_limit_bytes();

}  // namespace netplay
