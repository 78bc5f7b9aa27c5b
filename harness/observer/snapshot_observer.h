#pragma once

#include "harness/observer/recorder.h"

namespace netplay {

/// Follows one player's snapshots until they reach its game or are lost.
class SnapshotObserver {
 public:
  SnapshotObserver(Recorder& recorder, std::uint32_t player)
      : recorder_(recorder), client_(recorder.measurements.clients[player]) {}

  /// Must see every snapshot, in order.
  void sent(std::int64_t number, const SentSnapshot& snapshot);
  void arrived(std::int64_t number);
  /// Counts the overdue ones as lost.
  void finish(Nanos now_ns) { close_those_before(now_ns - recorder_.scenario.overdue_ns()); }

 private:
  void close_those_before(Nanos time_ns);
  void close_oldest();

  Recorder& recorder_;
  ClientMeasurements& client_;
  /// For each snapshot from the first: whether it counts as delivered, and has yet to arrive.
  Ring<std::uint8_t> awaited_;
  std::int64_t first_number_ = 0;
};

}  // namespace netplay
