#pragma once

#include "cli/options/command.h"
#include "harness/live/live_run.h"
#include "harness/load/layers.h"

namespace netplay {

Flag protocol_flag();
/// Throws InputError.
bool is_tcp(const Arguments& arguments);

/// The flags that name a real game.
Flags live_flags();
/// `console` must outlive it. Throws InputError.
LiveGame live_game_of(const Arguments& arguments, const Console& console, bool is_sweep);

/// Makes these the sources of a live run. Throws InputError for a setting that would do nothing.
void make_live(ScenarioSources& sources, const LiveGame& game, const Arguments& arguments);
/// Throws InputError unless netplay acts on the setting in a live run, or a command has it as a placeholder.
void require_effect_on(const LiveGame& game, const std::string& path, const std::string& source);
bool has_effect_on(const LiveGame& game, const std::string& path);
/// Throws InputError for a placeholder that the scenario cannot fill.
void check_commands(const LiveGame& game, const Scenario& scenario);

}  // namespace netplay
