#pragma once

#include "netem/base/random.h"

namespace netplay {

/// A client's own clock. It starts anywhere and may run fast or slow, so a client cannot lean on the host's time.
class LocalClock {
 public:
  LocalClock(std::uint64_t run_seed, std::uint32_t player, double skew)
      : epoch_ns_(from_seconds(Random(run_seed, "clock", player).between(100, 1000))), skew_(skew) {}

  Nanos read(Nanos true_ns) const {
    return epoch_ns_ + true_ns + static_cast<Nanos>(static_cast<double>(true_ns) * skew_);
  }
  Nanos true_time_of(Nanos local_ns) const {
    return round_to_whole(true_length(static_cast<double>(local_ns - epoch_ns_)));
  }
  /// How long something that this clock times really lasts.
  double true_length(double local_ns) const { return local_ns / (1 + skew_); }

 private:
  Nanos epoch_ns_;
  double skew_;
};

}  // namespace netplay
