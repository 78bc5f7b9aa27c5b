#pragma once

#include "harness/observer/fault_finder.h"

namespace netplay {

/// Measures one client's prediction of other entities: its first prediction at each command against the host's state.
class PredictedEntities {
 public:
  PredictedEntities(Recorder& recorder, std::uint32_t player) : recorder_(recorder), player_(player) {}

  void predicted(const PredictedCommand& command);
  void applied(const AppliedCommand& command);
  /// Counts mispredicted effects and looks for faults. `real_effects` has each player's effects on the host.
  void tick_finished(Nanos now_ns, const EntityTable& table, std::span<const EffectMask> real_effects,
                     FaultFinder& faults);

 private:
  struct PlayedEffects {
    std::uint32_t player = 0;
    EffectMask effects = 0;
  };

  void note_played(std::uint32_t other_player, EffectMask effects);

  Recorder& recorder_;
  std::uint32_t player_;
  Ring<std::pair<std::int64_t, PredictedEntity>> open_;  ///< Predictions by command number, until the host applies it.
  /// For each other player that the client predicts, sorted: the effects that the client played for it in this tick.
  std::vector<PlayedEffects> played_;
  bool has_applied_in_tick_ = false;
  /// The entities, other than players, whose position was mispredicted in this tick.
  std::vector<std::uint32_t> mispredicted_slots_;
};

}  // namespace netplay
