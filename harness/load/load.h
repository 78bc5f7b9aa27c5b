#pragma once

#include "harness/load/layers.h"

namespace netplay {

/// Gives the game for a scenario's `game.name`, or throws InputError. `origin` is where the name was set.
using GameFinder = std::function<GameSource(const std::string& name, const Origin& origin)>;

/// The default GameFinder. It knows only arena and pitch, and throws InputError for any other name.
GameSource find_builtin_game(const std::string& name, const Origin& origin);

/// Merges the layers of settings, validates them and builds the Scenario. Throws InputError or Contradiction.
Scenario load_scenario(const ScenarioSources& sources, const GameFinder& find_game = find_builtin_game);

/// Loads the scenario again, as if each of these settings had also been given with --set. Throws InputError.
Scenario with_settings(const Scenario& scenario, const Json& settings);
/// The same settings, at the paths that change them for `part`. What its phase sets is changed under `phases`.
Json settings_for(const Scenario& part, const Json& settings);

/// Loads only the network part of a scenario, for commands that play no game: the seed, each player's link over time,
/// and the host's link. Links start from the profile `perfect`, there is no warm-up, and the measured time has no end
/// unless a duration is given. The rules stay unparsed in `resolved["expect"]`. Throws InputError.
Scenario load_links(ScenarioSources sources);

/// Throws InputError for an override that `command` would ignore: one that is not under any of these keys.
void refuse_other_settings(const std::vector<Override>& overrides, const std::vector<std::string>& keys,
                           std::string_view command);

}  // namespace netplay
