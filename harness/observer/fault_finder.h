#pragma once

#include "harness/observer/recorder.h"
#include "harness/world/agreed_changes.h"

namespace netplay {

/// Limits how often trials (replays that look for a bug in the game) run: the first 32, and then one every 250 ms.
class TrialSampler {
 public:
  bool should_run(Nanos now_ns) {  ///< Whether a replay may look for a bug now. If so, the next wait starts.
    if (++requests_ > kInitialTrials && now_ns < next_ns_) return false;
    next_ns_ = now_ns + kTrialPeriod;
    return true;
  }

 private:
  static constexpr std::uint64_t kInitialTrials = 32;        ///< The first trials, which run without any wait.
  static constexpr Nanos kTrialPeriod = 250 * kMillisecond;  ///< The minimum time between later trials.

  std::uint64_t requests_ = 0;  ///< How many times `should_run` has been called.
  Nanos next_ns_ = 0;           ///< The earliest time for the next trial.
};

/// Runs trials: it replays a misprediction on a shadow host and a shadow client, and records any fault that this proves
/// in the game's code. It also finds faults that never move the player, such as in its ammunition.
class FaultFinder {
 public:
  explicit FaultFinder(Recorder& recorder);

  /// Whether the finder looks for bugs. False for a built-in game, and after the game has thrown in a test replay.
  bool is_active() const { return is_active_; }
  /// Looks for state that is not rewound, after the client mispredicted `fields` somewhere in this sequence of inputs.
  void try_mispredicted(Nanos now_ns, const InputSequence& sequence, FieldMask fields);
  /// Replays one command that led the host to the state `real_outcome`, to test if client code differs in `fields`.
  void try_command(Nanos now_ns, const InputSequence& sequence, const double* real_outcome, FieldMask fields);
  /// Looks for both kinds of fault, after this player's client mispredicted the position of the entity in `slot`.
  void try_entity(Nanos now_ns, std::uint32_t player, std::uint32_t slot, const EntityTable& table);

  AgreedChanges& agreed_changes() { return agreed_changes_; }  ///< The changes that host and client both made.
  bool has_suspects() const { return !suspects_.empty(); }     ///< Whether some difference in code awaits `finish`.
  /// At the end of the run: records a suspected difference in code as a fault, unless AgreedChanges explains it.
  void finish();

  /// Stores "kind.field", for the entity in `slot`, in the member `fault` of the run's Faults, unless that is set.
  void record(std::string Faults::* fault, std::uint32_t slot, const Field& field);

 private:
  static bool should_run_for_any_field(std::vector<TrialSampler>& by_field, FieldMask fields, Nanos now_ns);
  void run_trial(const std::function<void(ShadowWorlds&)>& trial);  ///< A GameError in `trial` ends all trials.
  void record_any_unrewound_field(ShadowWorlds& shadows, const InputSequence& sequence, FieldMask mispredicted);
  /// Whether to look for host and client code that differs. False once that is found, or state that is not rewound.
  bool may_blame_code() const { return !faults_.has_unrewound_state() && faults_.differing_field.empty(); }

  Recorder& recorder_;
  const Schema& schema_ = recorder_.scenario.schema;
  Faults& faults_ = recorder_.measurements.faults;
  bool is_active_ = !recorder_.scenario.game.source.is_built_in;  ///< Whether trials still run.
  std::optional<ShadowWorlds> shadows_;
  AgreedChanges agreed_changes_{schema_.player().layout};  ///< Changes that host and client both made.
  std::vector<Divergence> suspects_;  ///< Suspected differences between host and client code, for `finish` to judge.
  // One sampler per field, so that a field that is always wrong, such as a host-only score, cannot use up all trials.
  std::vector<TrialSampler> replay_trials_by_field_;
  std::vector<TrialSampler> command_trials_by_field_;
  std::vector<TrialSampler> entity_trials_by_kind_;
};

}  // namespace netplay
