#pragma once

#include <cstdlib>

#include "netem/base/time.h"

namespace netplay {

/// Estimates the smoothed round-trip time and its variation from samples, as RFC 6298 does.
class RoundTrip {
 public:
  void add(Nanos sample_ns) {  ///< Updates the smoothed round trip and its variation with one measured round trip.
    if (!known_) {
      known_ = true;
      smoothed_ns_ = sample_ns;
      variation_ns_ = sample_ns / 2;
      return;
    }
    variation_ns_ += (std::abs(smoothed_ns_ - sample_ns) - variation_ns_) / 4;
    smoothed_ns_ += (sample_ns - smoothed_ns_) / 8;
  }

  bool known() const { return known_; }               ///< Whether there has been a sample yet.
  Nanos smoothed_ns() const { return smoothed_ns_; }  ///< The smoothed round trip (SRTT). 0 before any sample.
  /// The retransmission timeout: the round trip + max(4 x variation, `slack_ns`), or `first_ns` before any sample.
  Nanos timeout_ns(Nanos slack_ns, Nanos first_ns = kSecond) const {
    return known_ ? smoothed_ns_ + (4 * variation_ns_ > slack_ns ? 4 * variation_ns_ : slack_ns) : first_ns;
  }

 private:
  bool known_ = false;  ///< Whether there has been a sample yet.
  Nanos smoothed_ns_ = 0;
  Nanos variation_ns_ = 0;  ///< The smoothed deviation of the samples from `smoothed_ns_` (RTTVAR).
};

}  // namespace netplay
