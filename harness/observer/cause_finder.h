#pragma once

#include "harness/observer/fault_finder.h"
#include "netem/os/thread_team.h"

namespace netplay {

/// Why a correction happened.
struct Explanation {
  Cause cause = Cause::kWorld;
  std::size_t field = 0;        ///< The index of the player's field that differed first, or that has the fault.
  bool is_games_fault = false;  ///< A bug in the game's code caused it, not the network or a setting.
};

/// The worlds and findings that all the CauseFinders of a run share. Each world is created when it is first needed.
struct CauseContext {
  CauseContext(Recorder& recorder, const ThreadTeam& team) : faults(recorder), worlds(team) {}

  FaultFinder faults;  ///< Looks for bugs in the game's code, and records them in the run's Faults.
  /// Spare client worlds, in which commands are replayed. The rest is only for a user's game, which has one thread.
  PerSlice<std::unique_ptr<PredictedWorld>> worlds;
  std::optional<ShadowWorlds> shadows;          ///< The worlds for trials, which replay a misprediction to find a bug.
  std::vector<const double*> commands;          ///< Scratch space for a sequence of inputs.
  TrialSampler sampler;                         ///< Limits how often such replays run, until one finds a bug.
  bool found_unrewound_state = false;           ///< A replay has shown that the game has state that is not rewound.
  bool is_broken = false;                       ///< The game threw an error in `shadows`, so they are not used again.
  const Field* differing_code_field = nullptr;  ///< A field that host and client compute differently, or null.
};

/// Finds the cause of each correction of one player.
///
/// It starts from the host's state at the previous reconciliation, and computes the player's present position three
/// ways: (A) with the commands that the client sent, (B) with the commands that the host really applied, and (C) from
/// the host's new state. A to B is the error from `input`, B to C is the error from `world`, and the rest of the
/// correction is from the `state` that the client replayed from. The largest is the cause. If that is `world`, a trial
/// on shadow worlds then shows whether the game has a fault.
class CauseFinder {
 public:
  CauseFinder(const Recorder& recorder, std::uint32_t player, CauseContext& context)
      : recorder_(recorder), player_(player), context_(context) {}

  void command_applied(const AppliedCommand& command);                ///< Remembers the command and the state after it.
  void snapshot_published(std::int64_t number, const double* state);  ///< Stores the player's snapshot state.
  /// Call it for every reconciliation. It looks for bugs in the game, and returns the cause only if `explain` is true.
  std::optional<Explanation> reconciled(Nanos now_ns, const Reconciliation& reconciliation, bool explain);

 private:
  /// A command that the host applied, and the player's state after it.
  struct AppliedStep {
    std::int64_t number = -1;  ///< The command's number, or -1 if the host substituted it.
    std::vector<double> input;
    std::vector<double> state;
  };
  /// The player's state on the host at one snapshot.
  struct SnapshotState {
    std::int64_t snapshot = -1;
    std::int64_t steps = 0;            ///< How many commands the host had applied.
    std::int64_t irregular_steps = 0;  ///< How many applied commands were substitutes, or followed a gap in numbers.
    std::vector<double> state;
  };

  /// Whether the host's commands and states since the previous reconciliation are all still stored. False before the
  /// first reconciliation, and after a very long outage.
  bool has_history_for(const Reconciliation& reconciliation, const SnapshotState& published) const;
  PredictedWorld& world_from(const std::vector<double>& state);  ///< Resets the spare world's player to `state`.
  /// Replays the client's commands after number `command` in `world`, and returns the player's final position.
  static Vec3 replay_after(PredictedWorld& world, const Reconciliation& reconciliation, std::int64_t command);
  /// The commands that the host applied since the last reconciliation, followed by those that it has not yet applied.
  InputSequence inputs_to_present(const Reconciliation& reconciliation, const SnapshotState& published);
  /// Gives the FaultFinder the mispredicted fields, and each command since the last reconciliation, to test for bugs.
  void look_for_faults(Nanos now_ns, const Reconciliation& reconciliation, const SnapshotState& published);
  /// Runs `find_bug_by_trial` if a trial is due, and records the fault. Returns nullopt if no fault was found.
  std::optional<Explanation> blame_game_bug(Nanos now_ns, const Reconciliation& reconciliation,
                                            const SnapshotState& published);
  /// Replays the commands in `shadows`. Returns the unrewound state or differing code behind the correction, if any.
  std::optional<Explanation> find_bug_by_trial(ShadowWorlds& shadows, const Reconciliation& reconciliation,
                                               const SnapshotState& published);
  Explanation blame(Cause cause, const Field* field, bool is_games_fault = false) const {
    return {cause, static_cast<std::size_t>(field - layout_.fields.data()), is_games_fault};
  }
  /// Returns whichever of `input`, `world` and `state` accounts for the largest part of the correction.
  Cause largest_cause(const Reconciliation& reconciliation, const SnapshotState& published);
  /// The first field that the client mispredicted since the last reconciliation, or the position if none differs.
  const Field* first_wrong_field(const Reconciliation& reconciliation, const SnapshotState& published) const;

  const Recorder& recorder_;
  const Layout& layout_ = recorder_.scenario.schema.player().layout;  ///< The fields of a player's state.
  FieldMask position_fields_ = recorder_.scenario.schema.player().position.fields();
  std::uint32_t values_per_input_ = recorder_.scenario.schema.input.value_count;
  /// Whether a client's replay starts from exactly the host's state, with no field rounded differently or left out.
  bool replays_exactly_ = recorder_.scenario.prediction.snap_state && recorder_.scenario.prediction.omitted == 0;
  std::uint32_t player_;  ///< The player whose corrections are explained.
  CauseContext& context_;
  std::uint64_t right_predictions_ = 0;  ///< Counts correct predictions. Only every 8th is checked for bugs.
  Ring<AppliedStep> steps_;              ///< The commands that the host has applied since the last reconciled snapshot.
  std::int64_t first_step_ = 0;          ///< How many commands the host applied before the first one in `steps_`.
  std::int64_t irregular_steps_ = 0;  ///< How many applied commands were substitutes, or followed a gap in the numbers.
  std::int64_t last_number_ = -1;     ///< The highest command number that the host has applied.
  Ring<SnapshotState> published_;     ///< The host's state in each snapshot that the client may still reconcile with.
  SnapshotState reconciled_;          ///< The host's state in the snapshot of the previous reconciliation.
  std::int64_t reconciled_command_ = -1;  ///< The newest command that the host had applied in `reconciled_`.
  int moves_in_a_row_ = 0;                ///< How many consecutive reconciliations have moved the player.
  /// The first field in which the previous replay's starting state differed from the host's exact state, or null.
  const Field* last_inexact_field_ = nullptr;
};

}  // namespace netplay
