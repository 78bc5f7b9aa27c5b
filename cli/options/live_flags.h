#pragma once

#include "cli/options/command.h"
#include "harness/live/live_run.h"
#include "harness/load/layers.h"

namespace netplay {

Flag protocol_flag();  ///< --protocol, which says whether a real game uses UDP or TCP.
/// Whether --protocol is tcp. Throws InputError unless it is udp, tcp or absent.
bool is_tcp(const Arguments& arguments);
Clock clock_of(const Arguments& arguments);  ///< Reads --clock. Throws InputError if this system lacks that clock.

Flags live_flags();  ///< --server, --client and the other flags that say how to start a real game's programs.
/// Reads `live_flags`, or throws InputError. A sweep gets a log folder per run. `console` must outlive the result.
LiveGame live_game_of(const Arguments& arguments, const Console& console, bool is_sweep);

/// Marks `sources` as a live run over --protocol's transport. Throws InputError for an override with no effect on it.
void configure_live_run(ScenarioSources& sources, const LiveGame& game, const Arguments& arguments);
/// Whether a setting matters to a real game: netplay applies it itself, or passes it to a program as a placeholder.
bool has_effect_on(const LiveGame& game, const std::string& path);
/// Throws InputError unless `has_effect_on` is true. `source` is the flag to name in the message.
void require_effect_on(const LiveGame& game, const std::string& path, const std::string& source);
/// Throws InputError if the scenario has too many real clients, or cannot fill a placeholder in --server or --client.
void check_live_commands(const LiveGame& game, const Scenario& scenario);
/// Loads the scenario file or name `source`, with the flags over it, for a run of `game`. Throws InputError.
Scenario load_live_scenario(const std::string& source, const LiveGame& game, const Arguments& arguments);
/// The `netplay live` command that plays the scenario, flags and programs of another command.
std::string live_command_line(const Arguments& arguments);

}  // namespace netplay
