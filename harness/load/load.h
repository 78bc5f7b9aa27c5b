#pragma once

#include <functional>

#include "harness/load/layers.h"
#include "harness/scenario/scenario.h"

namespace netplay {

/// Gives the game for a scenario's `game.name`, or throws InputError. `named_in` is the file or flag that set it.
using GameFinder = std::function<GameSource(const std::string& name, const std::string& named_in)>;

GameSource find_builtin_game(const std::string& name, const std::string& named_in);

/// Layers, checks and types a scenario. Throws InputError, or Contradiction.
Scenario load_scenario(const ScenarioSources& sources, const GameFinder& find_game = find_builtin_game);

}  // namespace netplay
