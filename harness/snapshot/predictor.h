#pragma once

#include "harness/snapshot/replica.h"
#include "netem/base/ring.h"

namespace netplay {

/// A command that a client has made, and where it now believes that command leaves its player.
struct Prediction {
  std::int64_t number = -1;
  std::vector<double> input;
  std::vector<double> state;
  // As it is sent.
  std::vector<Word> words;
  std::int64_t moment = 0;
  int packets = 0;
};

/// Runs a client's own player ahead of the host, and replays the commands in flight when the host disagrees.
class Predictor {
 public:
  /// What a snapshot did to the prediction.
  struct Outcome {
    Vec3 moved;
    /// The state that the replay started from. Null if the host agreed, and none was needed.
    const double* replayed_from = nullptr;
    std::uint64_t effects_muted = 0;
    /// The host is so far behind that the commands since are no longer all kept.
    bool skipped = false;
  };

  Predictor(const Scenario& scenario, std::uint64_t seed, std::uint32_t player);

  bool started() const { return !history_.empty(); }
  /// Begins from the host's first word on the player.
  void start(const Replica& replica, const Word* host_words);

  /// The next command, with zeros for its input. Fill it in, then call `predict`.
  Prediction& begin_command();
  /// Afterwards `world()` has the command's shots and effects.
  void predict();

  /// Starts again from the host's state after command `applied`, and replays those that follow. The history keeps
  /// the earlier commands until `forget_before`.
  Outcome reconcile(const Replica& replica, const Word* host_words, std::int64_t applied);
  void forget_before(std::int64_t applied, const Outcome& outcome);

  /// The first entry is the last command that the host has acknowledged, or stands for the start.
  Ring<Prediction>& history() { return history_; }
  const Ring<Prediction>& history() const { return history_; }
  const std::vector<double>& state() const { return state_; }
  const Vec3& position() const { return position_; }
  const World& world() const { return world_; }

 private:
  void step(const double* input, bool replaying);
  void copy_predicted_kinds(const Replica& replica);

  const Schema& schema_;
  const PredictionSettings& settings_;
  std::uint32_t player_;
  bool simulates_;
  bool copies_others_;
  bool always_replays_;
  std::size_t history_limit_;
  World world_;
  Ring<Prediction> history_;
  std::vector<double> no_input_;
  std::vector<double> state_;
  Vec3 position_;
  std::vector<double> host_state_;
  std::vector<Word> scratch_words_;
  std::vector<double> scratch_values_;
  std::vector<std::uint32_t> copied_slots_;
  std::vector<std::uint32_t> copied_before_;
};

}  // namespace netplay
