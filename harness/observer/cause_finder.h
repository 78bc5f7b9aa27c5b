#pragma once

#include "harness/observer/fault_finder.h"

namespace netplay {

/// Why a correction happened.
struct Explanation {
  Cause cause = Cause::kWorld;
  std::size_t field = 0;  ///< The index of the player's field that differed first.
  bool is_games_fault = false;
};

/// The worlds and findings that all the CauseFinders of a run share. Each world is created when it is first needed.
struct CauseContext {
  explicit CauseContext(Recorder& recorder) : faults(recorder) {}

  FaultFinder faults;
  std::optional<PredictedWorld> world;
  std::optional<ShadowWorlds> shadows;
  std::vector<const double*> commands;  ///< Scratch space for a sequence of inputs.
  TrialSampler sampler;
  bool found_unrewound_state = false;  ///< A trial has proved that the game has state that is not rewound.
  bool is_broken = false;              ///< The game threw an error in a trial, so no more are run.
  /// A field that host and client code are proved to compute differently.
  const Field* differing_code_field = nullptr;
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
  CauseFinder(const Recorder& recorder, std::uint32_t player, CauseContext& context);

  void command_applied(const AppliedCommand& command);
  void snapshot_published(std::int64_t number, const double* state);
  /// Call this for every reconciliation. It returns an explanation only if `explain` is true.
  std::optional<Explanation> reconciled(Nanos now_ns, const Reconciliation& reconciliation, bool explain);

 private:
  /// A command that the host applied, and the player's state after it.
  struct Step {
    std::int64_t number = -1;
    std::vector<double> input;
    std::vector<double> state;
  };
  /// The player's state on the host at one snapshot.
  struct SnapshotState {
    std::int64_t snapshot = -1;
    std::int64_t steps = 0;            ///< How many commands the host had applied.
    std::int64_t irregular_steps = 0;  ///< How many of those were substitutes, or followed a gap in the numbers.
    std::vector<double> state;
  };

  bool has_history_for(const Reconciliation& reconciliation, const SnapshotState& published) const;
  PredictedWorld& world_at(const std::vector<double>& state);
  static Vec3 present_after(PredictedWorld& world, const Reconciliation& reconciliation, std::int64_t command);
  /// The commands that the host applied since the last reconciliation, followed by those that it has not yet applied.
  InputSequence inputs_to_present(const Reconciliation& reconciliation, const SnapshotState& published);
  void look_for_faults(Nanos now_ns, const Reconciliation& reconciliation, const SnapshotState& published);
  std::optional<Explanation> fault_in_game(Nanos now_ns, const Reconciliation& reconciliation,
                                           const SnapshotState& published);
  std::optional<Explanation> try_shadow_worlds(ShadowWorlds& shadows, const Reconciliation& reconciliation,
                                               const SnapshotState& published);
  Explanation blame(Cause cause, const Field* field, bool is_games_fault = false) const {
    return {cause, static_cast<std::size_t>(field - layout_.fields.data()), is_games_fault};
  }
  Cause largest_cause(const Reconciliation& reconciliation, const SnapshotState& published);
  const Field* first_differing_field(const Reconciliation& reconciliation, const SnapshotState& published) const;

  const Recorder& recorder_;
  const Layout& layout_ = recorder_.scenario.schema.player().layout;
  FieldMask position_fields_ = recorder_.scenario.schema.player().position.fields();
  std::uint32_t input_values_ = recorder_.scenario.schema.input.value_count;
  bool replays_exactly_ = recorder_.scenario.prediction.snap_state && recorder_.scenario.prediction.omitted == 0;
  std::uint32_t player_;
  CauseContext& context_;
  std::uint64_t right_predictions_ = 0;
  Ring<Step> steps_;
  std::int64_t first_step_ = 0;
  std::int64_t irregular_steps_ = 0;
  std::int64_t last_number_ = -1;
  Ring<SnapshotState> published_;
  SnapshotState reconciled_;
  std::int64_t reconciled_command_ = -1;
  int moves_in_a_row_ = 0;
  const Field* last_inexact_field_ = nullptr;
};

}  // namespace netplay
