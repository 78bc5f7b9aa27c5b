#pragma once

#include "harness/observer/recorder.h"

namespace netplay {

/// Measures the size and loss of one player's snapshots.
class SnapshotObserver {
 public:
  SnapshotObserver(Recorder& recorder, std::uint32_t player)
      : recorder_(recorder), client_(recorder.measurements.clients[player]) {}

  /// Call this for every snapshot, in order.
  void sent(std::int64_t number, const SentSnapshot& snapshot);
  void arrived(std::int64_t number);
  /// Counts the overdue snapshots as lost.
  void finish(Nanos now_ns) { close_those_before(now_ns - recorder_.scenario.overdue_ns()); }

 private:
  void close_those_before(Nanos time_ns);
  void close_oldest();

  Recorder& recorder_;
  ClientMeasurements& client_;
  /// For each snapshot from `first_number_` on: 1 if the link will deliver it but it has not yet reached the game.
  Ring<std::uint8_t> awaited_;
  std::int64_t first_number_ = 0;
};

}  // namespace netplay
