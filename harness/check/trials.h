#pragma once

// The experiments of `netplay check`. Each plays a recorded run again in some way, and returns the first fault.

#include "harness/check/trial_world.h"
#include "harness/metrics/finding_table.h"

namespace netplay {

/// A run of a host's world without a network, recorded tick by tick. Every trial starts from it.
struct RecordedRun {
  const Scenario& scenario;
  std::uint64_t seed;
  std::function<void(std::size_t tick)> on_tick;  ///< A trial calls this before each tick that it plays.
  std::vector<TickPlan> plans{};                  ///< The commands and hits of each tick.
  std::vector<SavedWorld> states{};               ///< The state before each tick, and the state after the last one.
};

struct TrialFinding {                    ///< A fault that a trial has found in the game.
  std::size_t state = 0;                 ///< The index in `RecordedRun::states` at which it showed.
  Flaw flaw;                             ///< Which entity and field is wrong, and how.
  std::string_view cause{};              ///< Tells the user the likely cause, and how to fix it.
  std::optional<FindingKind> kind{};     ///< The finding under which `netplay run` reports this fault, if any.
  bool may_be_undeclared_state = false;  ///< If true, the message lists changing members that are not fields.
};

/// Predicts each player as its client would, from the host's state at each tick. Returns the first bad value, or state
/// that is not restored. It adds a warning if a client mispredicts most moves.
std::optional<TrialFinding> check_client_prediction(const RecordedRun& run, std::vector<std::string>& warnings);
/// Plays short input sequences in a test host and a test client, and finds player movement that differs between them.
std::optional<TrialFinding> check_movement_code(const RecordedRun& run);
/// Plays single commands in a test host and a test client, and finds a player's field that they change differently.
std::optional<TrialFinding> check_field_code(const RecordedRun& run);
/// Finds a predicted entity, such as a ball, that the nearest player affects differently on a host and on a client.
std::optional<TrialFinding> check_contact_code(const RecordedRun& run);
/// Measures how much of each field's movement is cancelled or added by rounding after each tick. 50% of a position's
/// movement is a fault, and 10% of any field's is a warning. The game must have passed the trials of rewinding.
std::optional<TrialFinding> check_rounding(const RecordedRun& run, std::vector<std::string>& warnings);

/// Returns an extra line for a fault's message, which names the members that are not declared as fields but change in
/// the first `ticks`. It is empty if there are none. Only C# and TypeScript games can list their members.
std::string describe_changing_members(const RecordedRun& run, std::size_t ticks);

}  // namespace netplay
