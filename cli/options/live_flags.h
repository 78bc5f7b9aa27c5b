#pragma once

#include "cli/options/command.h"
#include "harness/live/live_run.h"
#include "harness/load/layers.h"

namespace netplay {

Flag protocol_flag();                                ///< --protocol, which says whether a real game uses UDP or TCP.
Protocols protocols_of(const Arguments& arguments);  ///< Reads --protocol. Throws InputError.
Address server_address_of(const std::string& text);  ///< Reads a value of --to. Throws InputError.
Clock clock_of(const Arguments& arguments);  ///< Reads --clock. Throws InputError if this system lacks that clock.

Flags live_flags();  ///< --server, --client and the other flags that say how to start a real game's programs.
/// Reads `live_flags`, or throws InputError. A sweep gets a log folder per run. `console` must outlive the result.
LiveGame live_game_of(const Arguments& arguments, const Console& console, bool is_sweep);

/// Whether a command line has a real game whose runs must not be played in parallel by default.
bool plays_one_run_at_a_time(const Arguments& arguments);

/// Marks `sources` as a live run of `game`. Throws InputError for an override with no effect on it.
void configure_live_run(ScenarioSources& sources, const LiveGame& game);
/// Whether a setting matters to a real game: netplay applies it itself, or passes it to a program as a placeholder.
bool has_effect_on(const LiveGame& game, const std::string& path);
/// Throws InputError unless `has_effect_on` is true. `source` is the flag to name in the message.
void require_effect_on(const LiveGame& game, const std::string& path, const std::string& source);
/// Throws InputError if the game cannot play the scenario: it has too many clients, say, or lacks a placeholder's
/// value.
void check_live_commands(const LiveGame& game, const Scenario& scenario);
/// Loads the scenario file or name `source`, with the flags over it, for a run of `game`. Throws InputError.
Scenario load_live_scenario(const std::string& source, const LiveGame& game, const Arguments& arguments);
/// The `netplay live` command that plays the scenario, flags and programs of another command.
std::string live_command_line(const Arguments& arguments);

}  // namespace netplay
