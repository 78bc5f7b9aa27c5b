#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

namespace netplay {

/// How many segments TCP may have in flight. It follows cubic where windows are small (RFC 9438, section 4.3),
/// and cuts to whole segments as Linux does.
class CongestionWindow {
 public:
  bool allows_more_than(std::size_t in_flight) const { return static_cast<double>(in_flight) + 1 <= segments_; }
  bool is_recovering() const { return recovering_until_ >= 0; }

  /// For each segment that is acknowledged. It grows only while it is what holds the sender back.
  void on_delivery(std::size_t in_flight) {
    constexpr double kGrowthPerRoundTrip = 3 * (1 - kKeptShare) / (1 + kKeptShare);
    if (segments_ < threshold_)
      segments_ += segments_ < 2 * static_cast<double>(in_flight) ? 1 : 0;
    else if (!is_recovering() && !allows_more_than(in_flight))
      segments_ += kGrowthPerRoundTrip / segments_;
  }
  /// Losses count as one until all that is numbered below `next_number` has been acknowledged.
  void on_loss(std::int64_t next_number) {
    if (is_recovering()) return;
    recovering_until_ = next_number;
    segments_before_loss_ = segments_;
    segments_ = threshold_ = std::max(2.0, std::floor(kKeptShare * std::floor(segments_)));
  }
  void on_timeout(std::int64_t next_number) {
    on_loss(next_number);
    recovering_until_ = next_number;
    segments_ = 1;
  }
  void on_progress(std::int64_t first_unacknowledged) {
    if (first_unacknowledged >= recovering_until_) recovering_until_ = -1;
  }
  /// The loss was none.
  void undo() {
    segments_ = std::max(segments_, segments_before_loss_);
    threshold_ = std::max(threshold_, segments_before_loss_);
  }

 private:
  static constexpr double kKeptShare = 0.7;

  double segments_ = 10;
  double threshold_ = std::numeric_limits<double>::infinity();
  double segments_before_loss_ = 0;
  std::int64_t recovering_until_ = -1;
};

}  // namespace netplay
