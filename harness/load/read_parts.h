#pragma once

// The steps of load_scenario, in order. Each reads `layered.settings`, writes into it any default that follows from
// other settings, and fills in its part of the scenario.

#include "harness/load/load.h"

namespace netplay {

void read_authority(Layered& layered, Scenario& scenario);
void read_schema(Layered& layered, const GameFinder& find_game, Scenario& scenario);
/// For a real game, of which netplay knows only the inputs that its bots set, and the kinds that rules name.
void read_real_schema(const Layered& layered, Scenario& scenario);
void read_netcode(Layered& layered, Scenario& scenario);
void read_peers(const Layered& layered, Scenario& scenario);
/// Gives each player its group. The groups fill the players in order, and then repeat. Returns how many groups were
/// filled.
std::size_t assign_groups(Scenario& scenario);
void read_bots(Layered& layered, Scenario& scenario);
void read_messages(Layered& layered, Scenario& scenario);
/// Also lays out each player's links over time.
void read_events(Layered& layered, Scenario& scenario);
/// Refuses what could not be sent, or would not fit in memory.
void check_capacity(const Layered& layered, const Scenario& scenario);

/// Runs `work`, and puts the place in front of any InputError from it.
void at_place(const Place& place, const auto& work) {
  try {
    work();
  } catch (const Contradiction& error) {
    throw Contradiction(place.say(error.what()));
  } catch (const InputError& error) {
    throw InputError(place.say(error.what()));
  }
}

}  // namespace netplay
