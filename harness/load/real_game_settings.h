#pragma once

// A real game has its own netcode, so most settings affect it only if --server or --client passes them on.

#include "harness/load/layers.h"

namespace netplay {

/// Whether the setting, or any part of it, acts on real programs to which `passed_settings` are passed.
bool acts_on_real_game(std::string_view path, const std::vector<std::string>& passed_settings);

/// Removes the settings that had no effect from `scenario.shareable`. A live run warns of those that the user gave.
void drop_unplayed_settings(const MergedSettings& merged, const std::vector<std::string>& passed_settings,
                            Scenario& scenario);

}  // namespace netplay
