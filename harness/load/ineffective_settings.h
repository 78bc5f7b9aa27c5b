#pragma once

// Settings that can change nothing, because of the values of other settings.

#include "harness/load/layers.h"

namespace netplay {

/// Maps the path of each setting that other settings make useless, such as entities.0.priority, to a reason that
/// follows the words "does nothing". Link keys are left out, since a key may affect one player and not another.
Named<std::string> ineffective_settings(const Scenario& scenario);

/// Why the setting that a flag names, which may be a link key, does nothing. Returns nothing if it may have an effect.
std::optional<std::string> why_ineffective(const Scenario& scenario, const Override& flag);

/// Warns of each ineffective setting whose value differs from the one that the defaults and the preset give.
void warn_of_ineffective_settings(const MergedSettings& merged, Scenario& scenario);

}  // namespace netplay
