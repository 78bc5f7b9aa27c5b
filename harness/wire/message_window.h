#pragma once

#include <algorithm>
#include <utility>

#include "netem/base/round_trip.h"

namespace netplay {

/// Congestion control for reliable messages: it limits the bytes that are unacknowledged. TCP's waits for loss, and so
/// fills the link's queue, where snapshots would wait too. This one watches the delay, as FAST TCP does. Once in each
/// round trip, it scales the window so that packets queue for about 30 ms.
class MessageWindow {
 public:
  explicit MessageWindow(double packet_bytes) : packet_bytes_(packet_bytes) {}

  /// Call it once a tick. `idle_ns` is how long an acknowledgement should take if no packet queues. Returns how many
  /// bytes may be sent now, which spreads a window over half a round trip.
  double room_bytes(Nanos now_ns, double unacknowledged_bytes, Nanos idle_ns, double tick_ns) {
    if (round_.acknowledged + round_.resent > 0 && now_ns >= round_.from_ns + std::max(latest_ns_, base_ns_))
      end_round(now_ns);
    // For a while after a burst of messages, the smoothed round trip still includes the queue that it caused.
    if (round_.is_limited || unacknowledged_bytes > 2 * packet_bytes_) busy_ns_ = now_ns;
    base_ns_ = now_ns - kQueueMemory > busy_ns_ ? idle_ns : std::min(base_ns_, idle_ns);
    const double paced_bytes = std::max(packet_bytes_, 2 * bytes_ * tick_ns / static_cast<double>(base_ns_ + 1));
    return std::min(bytes_ - unacknowledged_bytes, paced_bytes);
  }
  void on_full() { round_.is_limited = true; }  ///< A part had to wait.
  void on_resend() { ++round_.resent; }
  void on_acknowledgement(Nanos round_trip_ns) {
    ++round_.acknowledged;
    round_.total_ns += latest_ns_ = round_trip_ns;
  }
  /// A lower limit for the resend timeout, which would otherwise expire while a part waits in the link's queue.
  Nanos min_timeout_ns() const { return round_.is_limited || was_limited_ ? 2 * std::max(base_ns_, latest_ns_) : 0; }

 private:
  static constexpr Nanos kTargetQueue = 30 * kMillisecond;
  static constexpr Nanos kQueueMemory = 2 * kSecond;
  static constexpr double kGrowth = 1.5;

  struct Round {
    Nanos from_ns = 0;
    Nanos total_ns = 0;
    std::int64_t acknowledged = 0, resent = 0;
    bool is_limited = false;
  };

  void end_round(Nanos now_ns) {
    const Round round = std::exchange(round_, {now_ns});
    was_limited_ = round.is_limited;
    if (!round.is_limited) return;
    const Nanos mean_ns = round.total_ns / std::max<std::int64_t>(1, round.acknowledged);
    // One packet cannot queue behind others, so this much delay is the link's own.
    if (bytes_ <= packet_bytes_) base_ns_ = std::max(base_ns_, mean_ns);
    const double gain = mean_ns < base_ns_ + kTargetQueue / 2
                            ? kGrowth
                            : static_cast<double>(base_ns_ + kTargetQueue) / static_cast<double>(mean_ns);
    const double delivered =
        static_cast<double>(round.acknowledged) / static_cast<double>(round.acknowledged + round.resent);
    bytes_ = std::max(packet_bytes_, bytes_ * gain * delivered);
  }

  double packet_bytes_;
  double bytes_ = 4 * packet_bytes_;
  Nanos base_ns_ = 0;        ///< The round trip with no queue.
  Nanos latest_ns_ = 0;      ///< The round trip of the part that was last acknowledged.
  Nanos busy_ns_ = -kNever;  ///< When several packets were last on their way.
  Round round_;
  bool was_limited_ = false;  ///< Whether a part had to wait in the round before this one.
};

/// A host's limit on the rate of its large reliable messages to all clients together: a token bucket. Each connection's
/// own window is at least one packet, so many of those would still fill a link that they share.
class DownloadLimit {
 public:
  DownloadLimit(double upload_bits_per_second, double tick_hz)
      : bytes_per_tick_(kFractionOfUpload * upload_bits_per_second / 8 / tick_hz) {}

  void start_tick() { credit_bytes_ = std::min(credit_bytes_, 0.0) + bytes_per_tick_; }
  bool has_room() const { return credit_bytes_ > 0; }
  void spend(double bytes) { credit_bytes_ -= bytes; }

 private:
  static constexpr double kFractionOfUpload = 0.75;
  double bytes_per_tick_;
  double credit_bytes_ = 0;
};

}  // namespace netplay
