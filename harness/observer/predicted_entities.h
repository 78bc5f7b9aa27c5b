#pragma once

#include "harness/observer/recorder.h"

namespace netplay {

/// Compares where one client first predicted other entities, at each command, with where the host has them at it.
class PredictedEntities {
 public:
  PredictedEntities(Recorder& recorder, std::uint32_t player) : recorder_(recorder), player_(player) {}

  void predicted(const PredictedCommand& command) {
    for (const PredictedEntity& entity : command.others) {
      if (!entity.exists || !recorder_.scenario.schema.kind_at(entity.slot).position.exists()) continue;
      if (open_.size() == kMostOpen) open_.pop_front();
      open_.push_back({command.number, entity});
    }
  }

  void applied(const AppliedCommand& command) {
    for (; !open_.empty() && open_.front().first <= command.number; open_.pop_front()) {
      const auto& [number, entity] = open_.front();
      const Placement& truth = command.placements[entity.slot];
      const std::uint8_t kind = recorder_.scenario.schema.kind_of_slot[entity.slot];
      if (!recorder_.measuring || number != command.number || truth.life != entity.life) continue;
      KindSamples& samples = recorder_.measurements.clients[player_].kinds[kind];
      samples.prediction_error_m.add(distance(entity.position, truth.position));
    }
  }

 private:
  /// Bounds the record while the host hears nothing.
  static constexpr std::size_t kMostOpen = std::size_t{1} << 18U;

  Recorder& recorder_;
  std::uint32_t player_;
  Ring<std::pair<std::int64_t, PredictedEntity>> open_;
};

}  // namespace netplay
