#pragma once

#include "harness/observer/recorder.h"

namespace netplay {

/// Measures the size and loss of one player's snapshots.
class SnapshotObserver {
 public:
  SnapshotObserver(Recorder& recorder, std::uint32_t player, Nanos measured_from_ns)
      : recorder_(recorder), client_(recorder.measurements.clients[player]), measured_from_ns_(measured_from_ns) {}

  /// Records a snapshot's size and whether the link loses it. Call this for every snapshot of the player, in order.
  void sent(std::int64_t number, const SentSnapshot& snapshot) {
    constexpr std::size_t kMaxOpenSnapshots = std::size_t{1} << 16U;
    if (snapshot.packets > 0 && !snapshot.is_for_joining) first_steady_number_ = std::min(first_steady_number_, number);
    if (!recorder_.measuring) {
      if (snapshot.packets == 0) return;
      client_.metrics.add_in_warmup("snapshot_size", as_number(snapshot.bytes));
      client_.metrics.add_in_warmup("snapshots_fragmented", snapshot.packets > 1 ? 100 : 0);
      return;
    }
    if (awaited_.size() == kMaxOpenSnapshots) close_oldest();
    if (awaited_.empty()) first_number_ = number;
    awaited_.push_back(snapshot.arrives ? 1 : 0);
    client_.metrics.ratio("snapshots_lost").count(!snapshot.arrives);
    if (snapshot.packets == 0) return;
    client_.metrics.histogram("snapshot_size").add(as_number(snapshot.bytes));
    client_.metrics.ratio("snapshots_fragmented").count(snapshot.packets > 1);
    client_.snapshots_cut_short.count(snapshot.is_cut_short);
  }

  void arrived(Nanos now_ns, std::int64_t number) {  ///< The client has received a packet of this snapshot.
    if (!has_joined_ && number >= first_steady_number_) {
      has_joined_ = true;
      client_.joining_seconds += to_seconds(std::max<Nanos>(0, now_ns - measured_from_ns_));
    }
    const std::int64_t place = number - first_number_;
    if (place < 0 || place >= std::ssize(awaited_)) return;
    awaited_[static_cast<std::size_t>(place)] = 0;
    while (!awaited_.empty() && awaited_.front() == 0) close_oldest();
    // A transport may drop a snapshot that a newer one has overtaken, so overdue ones count as lost.
    if (number >= first_number_)
      close_those_before(recorder_.scenario.rates.time_of_snapshot(number) - recorder_.scenario.overdue_ns());
  }

  /// Ends the measurement. Snapshots that are overdue and have still not arrived count as lost.
  void finish(Nanos now_ns) { close_those_before(now_ns - recorder_.scenario.overdue_ns()); }

 private:
  void close_those_before(Nanos time_ns) {  ///< Counts the awaited snapshots made before this time as lost.
    while (!awaited_.empty() && recorder_.scenario.rates.time_of_snapshot(first_number_) < time_ns) close_oldest();
  }

  void close_oldest() {  ///< Stops waiting for the oldest snapshot, and counts it as lost if it is still awaited.
    client_.metrics.ratio("snapshots_lost").amount += awaited_.front();
    awaited_.pop_front();
    ++first_number_;
  }

  Recorder& recorder_;
  ClientMeasurements& client_;
  Nanos measured_from_ns_;  ///< When the player joined, or the end of the warm-up if that is later.
  /// For each snapshot from `first_number_` on: 1 if the link will deliver it but it has not yet reached the game.
  Ring<std::uint8_t> awaited_;
  std::int64_t first_number_ = 0;  ///< The number of the first snapshot in `awaited_`.
  /// A join lasts until the client gets a snapshot that was sent after it had acknowledged its whole first view.
  bool has_joined_ = false;
  std::int64_t first_steady_number_ = std::numeric_limits<std::int64_t>::max();
};

}  // namespace netplay
