#pragma once

#include "harness/observer/fault_finder.h"

namespace netplay {

/// Measures one client's prediction of other entities: its first prediction at each command against the host's state.
class PredictedEntities {
 public:
  PredictedEntities(Recorder& recorder, std::uint32_t player) : recorder_(recorder), player_(player) {}

  void predicted(const PredictedCommand& command) {  ///< Stores the other entities' predicted positions.
    // Limits memory while the host receives nothing.
    constexpr std::size_t kMaxOpenPredictions = std::size_t{1} << 18U;
    for (const PredictedEntity& entity : command.others) {
      if (!entity.exists || !recorder_.scenario.schema.kind_at(entity.slot).position.exists()) continue;
      if (open_.size() == kMaxOpenPredictions) open_.pop_front();
      open_.push_back({command.number, entity});
    }
  }

  void applied(const AppliedCommand& command) {  ///< Compares the stored predictions with the host's positions.
    // If a tick applies none of this client's commands, `played_` keeps its list of players from the tick before.
    if (command.number >= 0 && !std::exchange(has_applied_in_tick_, true)) played_.clear();
    for (; !open_.empty() && open_.front().first <= command.number; open_.pop_front()) {
      const auto& [number, entity] = open_.front();
      if (entity.input != nullptr) note_played_effects(entity.slot, entity.effects);
      const Placement& truth = command.placements[entity.slot];
      const std::uint8_t kind = recorder_.scenario.schema.kind_of_slot[entity.slot];
      if (!recorder_.measuring || number != command.number || truth.generation != entity.generation) continue;
      const double error_m = distance(entity.position, truth.position);
      recorder_.measurements.clients[player_].kinds[kind].prediction_error_m.add(error_m);
      if (kind != 0 && is_correction(error_m)) mispredicted_slots_.push_back(entity.slot);
    }
  }

  /// Ends a host tick. Compares the effects that the client played for other players with `real_effects`, the host's by
  /// player. Then has `faults` examine each non-player entity that was mispredicted in this tick.
  void tick_finished(Nanos now_ns, const EntityTable& table, std::span<const EffectMask> real_effects,
                     FaultFinder& faults) {
    has_applied_in_tick_ = false;
    for (PlayedEffects& played : played_) {
      if (recorder_.measuring) recorder_.add_effects(player_, played.effects, real_effects[played.player]);
      played.effects = 0;
    }
    for (const std::uint32_t slot : mispredicted_slots_)
      if (table.generation(slot) != 0) faults.try_entity(now_ns, player_, slot, table);
    mispredicted_slots_.clear();
  }

 private:
  struct PlayedEffects {  ///< What the client predicted for one other player in this tick.
    std::uint32_t player = 0;
    EffectMask effects = 0;  ///< The one-time effects, such as a sound, that the client played for the other player.
  };

  void note_played_effects(std::uint32_t other_player, EffectMask effects) {  ///< Adds `effects` to `played_`.
    auto place = std::ranges::lower_bound(played_, other_player, {}, &PlayedEffects::player);
    if (place == played_.end() || place->player != other_player) place = played_.insert(place, {other_player});
    place->effects |= effects;
  }

  Recorder& recorder_;
  std::uint32_t player_;
  Ring<std::pair<std::int64_t, PredictedEntity>> open_;  ///< Predictions by command number, until the host applies it.
  /// For each other player that the client predicts, sorted: the effects that the client played for it in this tick.
  std::vector<PlayedEffects> played_;
  bool has_applied_in_tick_ = false;               ///< The host has applied one of this client's commands in this tick.
  std::vector<std::uint32_t> mispredicted_slots_;  ///< The non-player entities mispredicted in this tick.
};

}  // namespace netplay
