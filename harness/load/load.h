#pragma once

#include <functional>

#include "harness/load/layers.h"
#include "harness/scenario/scenario.h"

namespace netplay {

/// Gives the game for a scenario's `game.name`, or throws InputError. `origin` is where the name was set.
using GameFinder = std::function<GameSource(const std::string& name, const Origin& origin)>;

GameSource find_builtin_game(const std::string& name, const Origin& origin);

/// Layers, checks and types a scenario. Throws InputError, or Contradiction.
Scenario load_scenario(const ScenarioSources& sources, const GameFinder& find_game = find_builtin_game);

/// Loads only what a scenario says of its links, for traffic that is no playtest: the seed, each player's link over
/// time, and the host's uplink. Links start from `perfect`, there is no warm-up, and the measured time has no end
/// unless a duration is given. No game is loaded, and `resolved.expect` holds the rules unread. Throws InputError.
Scenario load_links(ScenarioSources sources);

/// Throws InputError for an override that `command` would ignore: one that is not under any of these keys.
void refuse_other_settings(const std::vector<Override>& overrides, const std::vector<std::string>& keys,
                           std::string_view command);

}  // namespace netplay
