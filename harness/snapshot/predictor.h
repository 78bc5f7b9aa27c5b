#pragma once

#include "harness/snapshot/forwarded_commands.h"
#include "harness/snapshot/replica.h"
#include "harness/world/predicted_world.h"

namespace netplay {

/// A copy of one snapshot's state of everything that a client predicts. It is kept until the client reconciles with it.
struct HostState {
  struct OtherEntity {  ///< A predicted entity other than the client's own player.
    std::uint32_t slot = 0;
    std::uint8_t generation = 0;  ///< Tells apart the entities that use this slot one after another.
    std::size_t first_word = 0;   ///< Where the entity's state starts in `words`.
  };

  /// Copies the player's quantized state from the replica, and with `with_others` that of every other predicted entity.
  void copy_from(const Replica& replica, std::uint32_t player, bool with_others) {
    const RemoteEntity& own = *replica.find(player);
    refill(words, own.words, own.kind->layout.word_count);
    others.clear();
    if (!with_others) return;
    for (const RemoteEntity& entity : replica.entities()) {
      if (!entity.kind->predicted || !entity.exists() || entity.slot == player) continue;
      others.push_back({entity.slot, entity.generation, words.size()});
      words.insert(words.end(), entity.words, entity.words + entity.kind->layout.word_count);
    }
  }

  std::int64_t snapshot = 0;        ///< The snapshot's number.
  std::int64_t applied = -1;        ///< The last of the client's commands that the host had applied, or -1.
  std::vector<Word> words;          ///< The quantized state: the client's own player first, and then `others`.
  std::vector<OtherEntity> others;  ///< The other predicted entities, sorted by slot.
};

/// Client-side prediction and reconciliation. It simulates a client's own player and the predicted kinds ahead of the
/// host. For each snapshot, it restores the host's state and replays the commands that the host had not yet applied.
class Predictor {
 public:
  /// If `simulates` is false, the player stays at the last state from the host. `history_limit` is in commands.
  Predictor(const Scenario& scenario, std::uint64_t seed, std::uint32_t player, bool simulates,
            std::size_t history_limit);

  bool started() const { return !history_.empty(); }  ///< Whether `start` has been called.
  void start(const Replica& replica);  ///< Starts predicting from the player's first state from the host.

  /// Adds a command with an all-zero input to the history. Fill in the input, and then call `predict`.
  Prediction& begin_command();
  void predict();  ///< Simulates the newest command. Afterwards `world()` has its shots and effects.

  /// Queues the replica's state for snapshot number `snapshot`, in which `applied` was the host's last applied command.
  /// Returns the newest queued state that has waited for prediction.reconcile_delay, or null.
  const HostState* queue_snapshot(const Replica& replica, std::int64_t snapshot, std::int64_t applied);
  /// Restores the state that `queue_snapshot` returned, and replays the commands that the host had not applied.
  ReplayOutcome reconcile();
  /// Discards the acknowledged commands. It is separate from `reconcile` so that the observer can see them first.
  void finish_reconciliation(const ReplayOutcome& outcome);

  /// The first entry is the newest acknowledged command, or at first the initial state. Unacknowledged ones follow.
  Ring<Prediction>& history() { return history_; }
  const std::vector<double>& state() const { return world_.state(); }  ///< The own player's predicted fields.
  const Vec3& position() const { return world_.position(); }           ///< The own player's predicted position.
  std::span<PredictedEntity> others() { return world_.others; }        ///< The other entities that are predicted.
  const PredictedWorld& world() const { return world_; }

 private:
  void step(const double* input, bool replaying);  ///< Simulates one tick of the own player and the predicted others.
  void replay_commands_after(std::size_t place);   ///< Simulates again each command after this index of `history_`.
  void restore_predicted_entities(const HostState& host);  ///< Resets the other predicted entities to `host`.
  void read_forwarded_commands(const HostState& host);     ///< Loads the other players' next commands from `host`.
  void measure_corrections_of_others();  ///< Records how far the replay moved each other predicted entity.

  const Schema& schema_;
  const PredictionSettings& settings_;
  const Rates& rates_;
  std::uint32_t player_;
  bool simulates_;  ///< Whether commands move the player. If false, it stays at the last state from the host.
  bool predicts_others_ = std::ranges::any_of(schema_.kinds, &Kind::predicted);
  /// Whether a replay depends only on the player's state and commands, so that it must repeat a correct prediction.
  bool is_self_contained_ = settings_.enabled && settings_.snap_state && settings_.omitted == 0 && !predicts_others_;
  bool is_built_in_;  ///< Whether the game is built in, so that a replay that must repeat the prediction is skipped.
  std::size_t history_limit_;  ///< The most commands that `history_` keeps.
  PredictedWorld world_;       ///< The client's own copy of the game, in which it predicts.
  Ring<Prediction> history_;
  Ring<HostState> waiting_;  ///< The snapshots that wait for prediction.reconcile_delay, oldest first.
  std::vector<double> zero_input_;
  std::vector<double> host_state_;  ///< The own player's fields that the last reconciliation started from.
  std::vector<double> scratch_values_;
  std::vector<double> state_before_;              ///< The own player's fields just before the last replay.
  std::vector<PredictedEntity> previous_others_;  ///< The other predicted entities just before the last replay.
  std::optional<ForwardedCommands> forwarded_;    ///< Empty unless other players are predicted.
  std::size_t steps_since_snapshot_ = 0;          ///< The ticks simulated since forwarded commands were last read.
};

}  // namespace netplay
