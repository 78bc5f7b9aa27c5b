#pragma once

// The steps of load_scenario, in order. Each reads the merged settings, writes back any default that depends on other
// settings, and fills in its part of the scenario.

#include "harness/load/load.h"

namespace netplay {

/// Stores the netcode's settings, and refuses those that contradict `authority`.
void read_authority(MergedSettings& merged, Scenario& scenario);
/// Settles the interpolation delay and buffer. `read_schema` needs the longest delay.
void read_interpolation(const MergedSettings& merged, Scenario& scenario);
/// Finds the game, and reads its inputs, entity kinds and fields.
void read_schema(MergedSettings& merged, const GameFinder& find_game, Scenario& scenario);
/// Replaces `read_schema` for a real game. netplay knows only the inputs that bots set and the kinds that rules name.
void read_real_schema(const MergedSettings& merged, Scenario& scenario);
void read_netcode(MergedSettings& merged, Scenario& scenario);  ///< Completes prediction and snapshots.
void require_peer_count(const MergedSettings& merged, const Scenario& scenario);  ///< Peers are 2 to 16.
/// Only for simulated peers: refuses settings that peers cannot play, and marks every kind as predicted.
void read_peers(const MergedSettings& merged, Scenario& scenario);
/// Gives each group of bots its `count` of players in turn, repeating the list. Returns the number of turns taken.
std::size_t assign_groups(Scenario& scenario);
void read_bots(MergedSettings& merged, Scenario& scenario);  ///< Reads the groups of bots, and assigns players to them.
void read_messages(MergedSettings& merged, Scenario& scenario);  ///< Reads the message types that the scenario adds.
/// Reads the events, and builds the plan of each link over time.
void read_events(MergedSettings& merged, Scenario& scenario);
/// Refuses a scenario whose packets the transport cannot carry, or that would not fit in memory.
void check_capacity(const MergedSettings& merged, const Scenario& scenario);

/// All the steps above.
Scenario load_without_phases(const ScenarioSources& sources, const GameFinder& find_game);
/// Loads each of the scenario's phases. If the setting `phase` names one, it returns only that one.
Scenario with_phases(Scenario match);
inline GameFinder same_game_as(const Scenario& scenario) {
  return [source = scenario.game.source](const std::string& /*name*/, const Origin& /*origin*/) { return source; };
}

double exact_ticks_of(const std::string& text, const Rates& rates);  ///< Converts a time such as "50ms" or "3 ticks".
/// Converts a setting's `text`, such as "100ms", "3 ticks" or "2 snapshots", to nanoseconds, or to whole ticks if
/// `row.is_stored_in_ticks`. It may add a warning to the scenario.
std::int64_t netcode_time_of(const MergedSettings& merged, const Setting& row, const std::string& path,
                             const std::string& text, Scenario& scenario);

/// Runs `work`, and puts the location in front of the message of any InputError that it throws.
void with_location(const SettingLocation& where, const auto& work) {
  try {
    work();
  } catch (const Contradiction& error) {
    throw Contradiction(where.message(error.what()));
  } catch (const InputError& error) {
    throw InputError(where.message(error.what()));
  }
}

}  // namespace netplay
