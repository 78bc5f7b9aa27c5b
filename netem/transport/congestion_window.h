#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "netem/base/math.h"
#include "netem/base/time.h"

namespace netplay {

/// TCP's congestion window, in segments. It follows CUBIC (RFC 9438), and rounds down after a loss as Linux does.
class CongestionWindow {
 public:
  /// Whether the window has room for one more segment while `in_flight` segments are unacknowledged.
  bool allows_more_than(std::size_t in_flight) const { return static_cast<double>(in_flight) + 1 <= segments_; }
  bool is_recovering() const { return recovering_until_ >= 0; }  ///< Whether a loss is still being repaired.

  /// Grows the window for one acknowledged segment, if the `in_flight` segments show that it limits the sender.
  void on_delivery(Nanos now_ns, std::size_t in_flight) {
    if (segments_ < threshold_) {
      segments_ += segments_ < 2 * static_cast<double>(in_flight) ? 1 : 0;
    } else if (!is_recovering() && !allows_more_than(in_flight)) {
      constexpr double kMinGrowthPerRoundTrip = 3 * (1 - kBeta) / (1 + kBeta);
      const double seconds = to_seconds(now_ns - regained_ns_);
      const double aim = segments_before_loss_ + kCubicScale * seconds * seconds * seconds;
      segments_ += std::clamp(aim - segments_, kMinGrowthPerRoundTrip, segments_ / 2) / segments_;
    }
  }
  /// Cuts the window to 70%. It then ignores losses until the ACKs reach `next_number`, the first unsent segment.
  void on_loss(Nanos now_ns, std::int64_t next_number) {
    if (is_recovering()) return;
    recovering_until_ = next_number;
    segments_before_loss_ = segments_;
    segments_ = threshold_ = std::max(2.0, std::floor(kBeta * std::floor(segments_)));
    regained_ns_ =
        now_ns + from_seconds(exponential(natural_log(segments_before_loss_ * (1 - kBeta) / kCubicScale) / 3));
  }
  void on_timeout(Nanos now_ns, std::int64_t next_number) {  ///< Starts loss recovery with a window of one segment.
    on_loss(now_ns, next_number);
    recovering_until_ = next_number;
    segments_ = 1;
  }
  void on_progress(std::int64_t first_unacknowledged) {  ///< Ends loss recovery if this reaches `recovering_until_`.
    if (first_unacknowledged >= recovering_until_) recovering_until_ = -1;
  }
  /// Restores the window after a spurious retransmission, when the segment turned out not to be lost.
  void undo() {
    segments_ = std::max(segments_, segments_before_loss_);
    threshold_ = std::max(threshold_, segments_before_loss_);
  }

 private:
  static constexpr double kBeta = 0.7;        ///< The fraction of the window that is kept after a loss.
  static constexpr double kCubicScale = 0.4;  ///< CUBIC's constant C, in segments per second cubed.

  double segments_ = 10;                                        ///< The window's size (cwnd).
  double threshold_ = std::numeric_limits<double>::infinity();  ///< Slow start ends at this size (ssthresh).
  double segments_before_loss_ = 0;                             ///< The window's size before the latest loss (W_max).
  Nanos regained_ns_ = 0;               ///< When the cubic curve returns to `segments_before_loss_`.
  std::int64_t recovering_until_ = -1;  ///< Recovery ends when all segments below this are acknowledged. -1 outside it.
};

}  // namespace netplay
