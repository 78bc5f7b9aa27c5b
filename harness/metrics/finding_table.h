#pragma once

#include "harness/metrics/rule.h"

namespace netplay {

class Adviser;  ///< Holds a finished run's figures for the checks to read, and collects their findings.
/// Examines a finished run, and adds one kind of finding to `run` if it applies. harness/advice/ defines the checks.
using FindingCheck = void(Adviser& run);
FindingCheck find_desync, find_unrewound_state, find_differing_code, find_disconnected, find_no_player_moved,
    find_omitted_field, find_rounded_state, find_over_mtu, find_saturated_link, find_idle_players, find_queue_overflow,
    find_lost_inputs, find_starved_queue, find_late_queue, find_clock_drift, find_thin_buffer, find_slow_kind,
    find_tight_budget, find_fragment_loss, find_resent_fragments, find_no_rewind, find_clamped_rewind,
    find_held_up_stream, find_full_window, find_peers_cut_off, find_stalls, find_one_sided_rollback,
    find_deep_rollbacks, find_overshoot, find_predicted_targets, find_misplaced_targets, find_slow_peer, find_slow_join,
    find_slow_far_entities, find_drawn_ahead, find_nothing_moved, find_no_probe;  ///< The checks that kFindings names.
FindingCheck infer_saturated_link, infer_replay_off_by_one, infer_unrewound_state, infer_differing_code,
    infer_lost_inputs, infer_late_queue, infer_held_up_stream, infer_stutter, infer_stalls;  ///< Those of a real game.

enum class Severity : std::uint8_t {  ///< How serious a kind of finding is, which decides how it is reported.
  kFails,   ///< The game is broken, or the run gives too little evidence to judge it. Always reported.
  kAdvice,  ///< A setting, or a real game's code, could do better. A simulated run reports the three most severe.
  kNote,    ///< Something to know when reading the figures. Always reported.
};

/// The values at which a metric causes a finding. The one for a single client is higher, because the worst of many
/// clients is often just unlucky.
struct Thresholds {
  double of_all = 0;       ///< For the metric over all clients, in its own unit.
  double of_one = of_all;  ///< For any single client's metric.
};

struct FindingInfo {      ///< One row of kFindings. It describes a kind of finding, and a Finding is one case of it.
  std::string_view name;  ///< The name in results and in `accept`, such as "desync".
  Severity severity;
  Traits needs;  ///< The check runs only if the run has all of these traits.
  /// Null if other code reports the finding: harness/probe/, harness/live/ or bad_figures.cpp.
  FindingCheck* check;
  Thresholds thresholds;  ///< The values at which the check reports it. They are 0 if it uses none.
  /// What the finding means, for the user. In this text, {0} stands for `thresholds.of_all` and {1} for `of_one`.
  std::string_view meaning;
  std::string_view advice;  ///< What to do about it. For a simulated game, the settings that its check tries.
};

/// Every kind of finding. It gives the checks that run, the choices of `accept`, `netplay explain` and the manual.
/// A name has two rows if it is found in one way in a simulated game, and in another from a real game's probes.
/// Checks run in this order, and findings are reported in it, except that advice is sorted by how severe it is.
inline constexpr auto kFindings = [] {
  using enum Severity;
  constexpr Traits kHosted = kSimulated | kHasHost;
  constexpr Traits kPeers = kSimulated | kPeerToPeer;
  // clang-format off
  return std::to_array<FindingInfo>({
      {"desync", kFails, kPeerToPeer, find_desync, {},
       "A peer's confirmed state differs from the true state, or real peers print different checksums for one tick. "
       "This fails even a run that has no rules",
       "Run netplay check for details, and fix the game"},
      {"unrewound_state", kFails, kHosted, find_unrewound_state, {},
       "The game has state that a reconciliation does not rewind, because no field declares it or restore does not set "
       "it", "Run netplay check for details, and fix the game"},
      {"differing_code", kFails, kHosted, find_differing_code, {},
       "Given the same state and command, a client and the host change the player or a predicted entity differently",
       "Run netplay check to see the two values, and fix the game"},
      {"disconnected", kFails, kPeerToPeer, find_disconnected, {},
       "A peer received nothing from another peer for longer than rollback.timeout, so one of them was dropped",
       "Raise the timeout in your game, and then in the scenario"},
      {"client_exited", kFails, kLiveSource, nullptr, {},
       "A real client's or peer's program ended by itself, and not with code 0 after a leave probe",
       "Make it reconnect after a timeout. Only if it leaves on purpose, print a `leave` probe first"},
      {"client_gave_up", kFails, kLiveSource, nullptr, {},
       "A real client printed a leave probe while it was cut off or unserved, as on a timeout, and did not return",
       "Make the client reconnect, and see why the server stopped serving it"},
      {"missing_client", kFails, kHasProbes, nullptr, {},
       "The server applies the commands of a player that appears in no client's log",
       "Add that client's log, and print the same player on both sides"},
      {"silent_server", kFails, kHasProbes, nullptr, {},
       "A real server printed no probe for over 2 s while clients played",
       "The server hung or stopped, its log was cut short, or it did not flush its output"},
      {"silent_client", kFails, kHasProbes, nullptr, {},
       "A real client printed no probe for over 2 s. In a game without probes, it sent no packet for that long",
       "The client hung, its log was cut short, or it did not flush its output. If it left the game, print a `leave` "
       "probe within 2 s of its last one"},
      {"unserved_client", kFails, kLiveSource, nullptr, {},
       "No packet reached a real client for over 2 s. Without `correct` and `draw` probes, getting under 10% of another client's "
       "bytes counts too. So does getting under 60% of its usual data since an event, or no answer by one of two "
       "protocols",
       "See whether the sender refused or dropped the player, or lost track of its address. Players who take turns can "
       "cause this too"},
      {"stopped_predicting", kFails, kHasProbes, nullptr, {},
       "A real client printed no new predict probe for over 2 s, while it printed other probes",
       "See whether its input loop stopped, or its command numbers stood still"},
      {"stopped_drawing", kFails, kHasProbes, nullptr, {},
       "A real client printed no draw probe for over 2 s, while it printed other probes",
       "See whether it stopped drawing other entities, or had none in view"},
      {"stopped_ticking", kFails, kHasProbes, nullptr, {},
       "A real peer printed no new tick probe for over 2 s",
       "Either it hung, or it waits for a peer that has hung or gone, or whose packets it ignores"},
      {"commands_not_applied", kFails, kHasProbes, nullptr, {},
       "The server applied none of a real client's commands for over 2 s",
       "Either the commands did not reach the server, or the two sides do not print the same player and command"},
      {"stopped_reconciling", kFails, kHasProbes, nullptr, {},
       "A real client printed no correct probe for over 2 s, while it printed other probes",
       "See whether it stopped receiving or reconciling the server's states"},
      {"ghost_entity", kFails, kHasProbes, nullptr, {},
       "For over 2 s, a real client drew an entity of which the server printed no state",
       "Either the entity is gone, the server stopped printing it, the view is over 10 s old, or the two sides give it "
       "different ids"},
      {"undrawn_entity", kFails, kHasProbes, nullptr, {},
       "For over 2 s, a real client did not draw something in its range: a moving player, or an entity that another "
       "client drew", "Either its spawn was lost, the client removed it, or your game hides it on purpose"},
      {"misplaced_at_rest", kFails, kHasProbes, nullptr, {},
       "For over 2 s, a real client drew an entity at rest over 10 cm from its true position",
       "This happens when the last update is lost, so resend it until it is acknowledged"},
      {"stale_entity", kFails, kHasProbes, nullptr, {},
       "For over 2 s, a real client drew a moving entity in one place that is over 1 m from its true position, or drew it further off than 1 m plus one second of its movement",
       "Check that its updates still arrive, and that the client does not discard them, as it may after a reconnect"},
      {"all_clients_left", kFails, kHasProbes, nullptr, {},
       "Every real client had left before half of the given duration had passed",
       "See why they left, or shorten the duration"},
      {"no_player_moved", kFails, 0, find_no_player_moved, {},
       "No player moved, although the bots are not meant to stand still. In a run of 10 s or more, only the second "
       "half counts", "Give the bots inputs that move a player, or set their behavior to idle"},
      {"repeated_probes", kFails, kHasProbes, nullptr, {},
       "Over 5% of a client's commands repeat a command number within a second",
       "Print no probe in a replay, and give each command a number of its own"},
      {"miscounted_ticks", kFails, kHasProbes, nullptr, {},
       "Over 5% of a real peer's tick probes repeat or skip a number, or it confirms 10% more ticks than tick_rate "
       "allows, so game_speed would be wrong", "Print one tick probe for each confirmed tick, and set tick_rate"},
      {"unchecked_ticks", kFails, kHasProbes, nullptr, {},
       "For the last quarter of its ticks, but at least 3 s and at most 10 s of them, a real peer's checksums could not "
       "be compared with those of the other peers, so a desync would go unseen",
       "Number the ticks alike on every peer, and give the same ticks a checksum that changes with the state"},
      {"unmatched_probes", kFails, kHasProbes, nullptr, {},
       "Over 5% of a client's apply probes, or half of its draw probes, match no probe from the other side",
       "Print the same player, command and entity on both sides, with times from the same clock"},

      {"over_mtu", kAdvice, kHasPackets, find_over_mtu, {},
       "A link dropped packets that were larger than link.mtu, in the measured time or before it. This distorts the "
       "other figures, so netplay then gives no advice about them",
       "Send smaller packets. A UDP payload of 1,200 B fits almost every path"},
      {"omitted_field", kAdvice, kHosted, find_omitted_field, {10},
       "At least {0}% of corrections have the cause state, and a field is left out of reconciliation",
       "Remove the field from prediction.omit"},
      {"rounded_state", kAdvice, kHosted, find_rounded_state, {10},
       "At least {0}% of corrections have the cause state, and state is rounded only in packets",
       "Turn on prediction.snap_state"},
      {"saturated_link", kAdvice, kSimulated, find_saturated_link, {0.25},
       "Traffic exceeds the bandwidth of a player's link or of the host's, by enough to queue packets for {0} s. "
       "This distorts the other figures, so netplay then gives no advice about them",
       "Lower what sends most: send_rate, snapshots.budget, input_rate, inputs.redundancy or a message's rate or size"},
      {"full_window", kAdvice, kHosted, find_full_window, {10},
       "At the end of the run, {0}% of the bytes to or from one client still wait for a stream transport's window. "
       "This distorts the other figures, so netplay then gives no advice about them",
       "Set transport.name to a datagram transport, such as udp or webtransport"},
      {"idle_players", kAdvice, kHosted, find_idle_players, {0.1},
       "The game predicts the other players without their commands, and they are {0} m or more off on average",
       "Set prediction.others to repeat"},
      {"overshoot", kAdvice, kHosted, find_overshoot, {0.75},
       "The other players are predicted from their last command, so they run on when they turn. 1% of their "
       "corrections are {0} m or more", "Set prediction.others to decay or neutral, or lower prediction.decay"},
      {"queue_overflow", kAdvice, kHosted, find_queue_overflow, {0.1, 1},
       "A full input queue on the host drops {0}% of all commands, or {1}% of one client's",
       "Raise inputs.queue_commands"},
      {"lost_inputs", kAdvice, kHosted, find_lost_inputs, {0.2, 1},
       "Outside of outages, {0}% of all commands, or {1}% of one client's, are lost or overtaken",
       "Raise inputs.redundancy, and inputs.queue_commands with it"},
      {"starved_queue", kAdvice, kHosted, find_starved_queue, {0.5, 2},
       "The host has no command for a player, and makes one up, on {0}% of all ticks or {1}% of one client's. At least "
       "20% of corrections have the cause input", "Raise inputs.target_depth"},
      {"late_queue", kAdvice, kHosted, find_late_queue, {2, 4},
       "Without steering, the median input queue is {0} commands deeper than inputs.target_depth plus one packet's "
       "commands, or {1} deeper for one client", "Turn on inputs.steering"},
      {"clock_drift", kAdvice, kHosted, find_clock_drift, {100},
       "A client's clock runs fast or slow and its offset is measured only once, so view_lag drifts by {0} ms",
       "Raise interpolation.clock_gain"},
      {"slow_kind", kAdvice, kHosted, find_slow_kind, {0.25},
       "The updates of one kind of entity are further apart than the interpolation delay, and its remote_error.p95 is "
       "{0} m or more", "Raise the kind's send_rate"},
      {"slow_far_entities", kAdvice, kHosted, find_slow_far_entities, {1},
       "With snapshots.distance_rates, remote_error.p95 is {0} m or more", "Raise those rates"},
      {"tight_budget", kAdvice, kHosted, find_tight_budget, {2},
       "Because of snapshots.budget, one kind of entity is missing {0}% of the time, or its median update_age is 250 "
       "ms more than view_lag", "Raise snapshots.budget, or set snapshots.oversize to split"},
      {"fragment_loss", kAdvice, kHosted, find_fragment_loss, {1, 5},
       "Fragmented snapshots are lost 1.4 times as often as packets. {0}% of all snapshots, or {1}% of one client's, "
       "are lost, and some frames are unbuffered", "Set snapshots.oversize to split"},
      {"resent_fragments", kAdvice, kHosted, find_resent_fragments, {1, 5},
       "Snapshots wait for fragments that the transport resends, which leaves {0}% of all frames unbuffered, or {1}% "
       "of one client's", "Set snapshots.oversize to split"},
      {"held_up_stream", kAdvice, kHosted, find_held_up_stream, {1, 5},
       "A stream transport resends what the link loses, and {0}% of all frames are unbuffered, or {1}% of one client's",
       "Set transport.name to a datagram transport, such as udp or webtransport"},
      {"thin_buffer", kAdvice, kHosted, find_thin_buffer, {2, 5},
       "Outside of outages, {0}% of all frames, or {1}% of one client's, have no later snapshot to blend toward",
       "Raise interpolation.delay and any limit that it would exceed, set interpolation.mode to adaptive, or raise send_rate"},
      {"no_rewind", kAdvice, kHosted | kHostAuthority, find_no_rewind, {10},
       "Lag compensation is off, and {0}% of the shots that hit on the shooter's screen miss on the host",
       "Turn on lag_compensation.enabled, with limits that allow the rewinds that honest clients need"},
      {"clamped_rewind", kAdvice, kHosted, find_clamped_rewind, {10, 30},
       "The host limits the rewind for {0}% of all honest shots, or {1}% of one client's, and 5% of the shots that hit "
       "on screen miss on the host", "Raise lag_compensation.max_rewind or history, and use the lenient clamp"},
      {"predicted_targets", kAdvice, kHosted, find_predicted_targets, {25},
       "Clients aim at the predicted positions of other players, which the host cannot rewind to, and {0}% of the "
       "shots that hit on screen miss on the host", "Set prediction.others to off, or to repeat"},
      {"misplaced_targets", kAdvice, kHosted, find_misplaced_targets, {25},
       "The host rewinds, but not to where the shooter saw the target, and {0}% of the shots that hit on screen miss",
       "Set claim_offset to 0, or raise snapshots.distance_rates or send_rate"},
      {"slow_peer", kAdvice, kPeers, find_slow_peer, {98},
       "Peers run at under {0}% of full speed, and one peer's slow clock explains at least half of it",
       "No setting helps, because no peer can run ahead of the slowest for long"},
      {"cut_off", kAdvice, kSimulated, find_peers_cut_off, {98},
       "A figure is clearly bad, or peers run at under {0}% of full speed, and outages, stalls or hitches explain at "
       "least half of it", "No setting hides a long outage"},
      {"stalls", kAdvice, kPeers, find_stalls, {98},
       "Peers wait for each other's inputs, and run at under {0}% of full speed",
       "Raise rollback.window or rollback.input_delay"},
      {"one_sided_rollback", kAdvice, kPeers, find_one_sided_rollback, {5},
       "Time sync is off, and the mean rollback depths of two peers differ by {0} ticks", "Turn on rollback.time_sync"},
      {"deep_rollbacks", kAdvice, kPeers, find_deep_rollbacks, {100},
       "Because of the link's delay, a rollback undoes over {0} ms on average, and there is one at least every 2 s", "Raise rollback.input_delay"},

      {"saturated_link", kAdvice, kLiveSource, infer_saturated_link, {0.25},
       "A real game sends more than a link carries: enough to queue packets for {0} s, or to keep the link full for 2 s. "
       "The time before the warm-up counts too",
       "Send less, or spread a large transfer over time at a rate that leaves room for the game's own packets"},
      {"replay_off_by_one", kAdvice, kHasProbes, infer_replay_off_by_one, {},
       "In 60% of a real client's moves, its prediction is one command ahead of the server, or one behind",
       "In a reconciliation, replay exactly the commands after the one that the snapshot acknowledges"},
      {"unrewound_state", kAdvice, kHasProbes, infer_unrewound_state, {},
       "With no lost command, 12% of a real client's corrections move it away from its true position, or an error "
       "outlasts the reconciliations for 20% of its commands",
       "Put everything that a command changes into the snapshot, and restore all of it before the replay"},
      {"differing_code", kAdvice, kHasProbes, infer_differing_code, {},
       "A command always moves the player further on a real client than on the server, or less far. Or reconciliations "
       "correct a field whose error then grows again",
       "Give both sides the same movement code, constants and time step"},
      {"lost_inputs", kAdvice, kHasProbes, infer_lost_inputs, {1, 3},
       "A real server never applies {0}% of all commands, or {1}% of one client's, outside of outages",
       "If the link loses them, send each command in more packets. If not, see where the game drops them"},
      {"late_queue", kAdvice, kLiveSource, infer_late_queue, {3},
       "For {0} s, a real client's commands wait in the server for 100 ms longer than they once did, or for 300 ms",
       "The queue of commands does not drain. While it is longer than it needs to be, apply more than one command in a "
       "tick, or slow the client down"},
      {"held_up_stream", kAdvice, kLiveSource, infer_held_up_stream, {1, 3},
       "After most losses, a real client does not reconcile although newer packets have arrived. That takes {0}% of "
       "the time of all clients, or {1}% of one's",
       "Send snapshots unreliably, on a channel that nothing reliable holds up, and use the newest one at once"},
      {"stutter", kAdvice, kHasProbes, infer_stutter, {5, 10},
       "Outside of outages, {0}% of a real game's draws of moving entities, or {1}% of one client's, repeat the "
       "position of the frame before",
       "Interpolate between two snapshots in every frame, and draw far enough in the past to have both"},
      {"stalls", kAdvice, kHasProbes, infer_stalls, {98},
       "Real peers confirm under {0}% of the ticks that tick_rate allows, in a run with no events",
       "Either the peers wait for each other, and need a longer prediction window or input delay, or a game loop is slow"},

      {"also_bad", kAdvice, 0, nullptr, {},
       "A figure is clearly bad, perhaps because of another finding", "Follow that finding's advice first"},
      {"no_cure", kAdvice, 0, nullptr, {},
       "A figure is clearly bad, and netplay knows no setting to try against it", "Sweep the settings that affect it, or look at the worst moment with netplay inspect"},

      {"slow_join", kNote, kHosted, find_slow_join, {0.2},
       "A client was still receiving the world for {0} s of the measured time. The metrics include that, but the other "
       "findings leave it out", "To measure the steady state, raise warmup. To join sooner, send less at first"},
      {"machine_too_slow", kNote, kLiveSource, nullptr, {},
       "This computer could not keep up with a live run, so the figures include delays that it caused",
       "Use fewer players, or more cores"},
      {"client_left", kNote, kHasProbes, nullptr, {},
       "A real client printed a leave probe, and was away for over 2 s of the measured time",
       "Nothing needs to change if the client was meant to leave"},
      {"unmatched_draws", kNote, kHasProbes, nullptr, {},
       "Over 5% of a client's draw probes match no state probe", "See whether it draws entities after they are gone"},
      {"clocks_differ", kNote, kHasProbes, nullptr, {},
       "The programs of a real game share no clock, so input_delay and view_lag are left out",
       "Print Unix time in the key t of every probe"},
      {"shown_on_another_clock", kNote, kHasProbes, nullptr, {},
       "In a draw probe, the key shown is over 60 s from the key t, so netplay ignores shown",
       "For shown, print a time on the clock that the server uses for t"},
      {"positions_not_in_metres", kNote, kHasProbes, nullptr, {},
       "A real game's positions move at over 100 units a second, which suggests centimetres or pixels",
       "Print positions in metres"},
      {"damaged_probes", kNote, kHasProbes, nullptr, {},
       "Up to 1% of a log's probes are cut off, hold a NaN or have a time far from the others, and are left out",
       "Print each probe with one write call, so that other output cannot split it"},
      {"drawn_ahead", kNote, kHasProbes, find_drawn_ahead, {},
       "A real game's view_lag is below zero, which is wrong unless its clients predict what they draw",
       "Check that the server's clock is not ahead"},
      {"nothing_moved", kNote, kHasProbes | kHasHost, find_nothing_moved, {},
       "No entity that a real game drew moved, so remote_error has no samples", "Make the bots move"},
      {"no_probe", kNote, kHasProbes, find_no_probe, {},
       "A real game prints none of the probes that a figure needs", "Print the lines that the finding names"},
  });
  // clang-format on
}();

/// Whether this kind of finding fails a run whose data comes from `source`, such as kSimulationSource.
inline bool is_failing_finding(std::string_view name, Traits source) {
  return std::ranges::any_of(kFindings, [&](const FindingInfo& row) {
    return row.name == name && row.severity == Severity::kFails && (row.needs & kSimulated & ~source) == 0;
  });
}

using FindingKind = RowOf<kFindings>;  ///< A row of kFindings, written as its name, which the compiler checks.

}  // namespace netplay
