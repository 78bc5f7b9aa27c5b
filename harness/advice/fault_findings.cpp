// Findings that show a simulated game to be broken, or untested.

#include "harness/advice/adviser.h"

namespace netplay {
namespace {

/// Such as " It caused 92% of the corrections.", or nothing if it caused none.
std::string corrections_caused(double percent) {
  return percent == 0 ? "" : fmt::format(" It caused {} of the corrections.", rough_percent(percent));
}

}  // namespace

void find_desync(Adviser& run) {
  if (run.measurements.faults.desync.empty()) return;
  run.report("desyncs",
             fmt::format("The peers went out of sync, so all later error figures are unreliable. First: {}. Keep "
                         "everything that lasts between ticks in declared fields or in save_world, and read "
                         "no clock and no random source. `netplay check` says more",
                         run.measurements.faults.desync));
}

void find_unrewound_state(Adviser& run) {
  const Faults& faults = run.measurements.faults;
  if (!faults.has_unrewound_state()) return;
  const std::string evidence =
      faults.unrestored_field.empty()
          ? "replaying the same commands from the same state gave a different " + faults.unrepeatable_field
          : "restore does not set " + faults.unrestored_field;
  run.report(
      "correction_distance",
      fmt::format("The game has state that is not rewound: {}.{} Declare a field for everything that lasts "
                  "between ticks, restore them all, and read no clock and no random source. `netplay check` says more",
                  evidence, corrections_caused(run.percent_unrewound())));
}

void find_differing_code(Adviser& run) {
  const std::string& field = run.measurements.faults.differing_field;
  if (field.empty()) return;
  run.report("correction_distance",
             fmt::format("From the same state and the same command, a client changes {} differently than the host.{} "
                         "Give both the same code, constants and time step. `netplay check` shows the two values",
                         field, corrections_caused(run.percent_caused_by(Cause::kCode))));
}

void find_disconnected(Adviser& run) {
  const Faults& faults = run.measurements.faults;
  if (!faults.disconnected_peer) return;
  run.report("down_silence.max",
             fmt::format("{}, and then nothing for over {} (rollback.timeout). Peer {} was dropped from the match, "
                         "and any that could still hear each other played on",
                         faults.disconnection, format_time(run.scenario.rollback.timeout_ns.value_or(0)),
                         *faults.disconnected_peer),
             faults.disconnected_peer);
}

// A real game's movement is judged from its probes, as they are read.
void find_no_player_moved(Adviser& run) {
  const Scenario& scenario = run.scenario;
  if (!scenario.has(kSimulated) || run.measurements.has_player_moved || !scenario.should_players_move()) return;
  const bool is_blocked = run.measurements.links.down.oversized.count + run.measurements.links.up.oversized.count > 0;
  run.report(
      "prediction_error",
      fmt::format("No player {} in {}the measured time, so the run has not tested prediction or interpolation. {}",
                  scenario.should_players_walk() ? "moved along the ground" : "moved",
                  scenario.movement_due_from_ns() == scenario.measured.from_ns ? "" : "the second half of ",
                  is_blocked ? "The likely cause is that packets exceed link.mtu"
                             : "Check that the bots' commands reach the game and change `position`. If the players "
                               "are meant to stand still, give the bots the behavior idle"));
}

}  // namespace netplay
