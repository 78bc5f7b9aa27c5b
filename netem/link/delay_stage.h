#pragma once

#include "netem/link/correlated_draw.h"

namespace netplay {

/// Adds delay and jitter to packets, and picks the packets that netem's `reorder` sends without delay.
class DelayStage {
 public:
  explicit DelayStage(std::uint64_t seed)
      : jitter_(Random(seed, "jitter")), reorder_(Random(seed, "reorder")), slots_(seed, "slots") {}

  /// Decides whether the next packet skips this stage and so overtakes earlier ones. Call it once per packet.
  bool skips_delay(const LinkSettings& settings) {
    if (settings.reorder.probability == 0 || ++since_skip_ < settings.reorder_gap ||
        !reorder_.happens(settings.reorder))
      return false;
    since_skip_ = 0;
    return true;
  }
  /// When a packet that enters at `enters_ns` comes out, after delay, jitter, slots and a ping log's `recorded_ns`.
  Nanos exit_time(const LinkSettings& settings, Nanos enters_ns, Nanos recorded_ns);

 private:
  double jitter_quantile(const LinkSettings& settings);  ///< Draws the next packet's jitter, as a quantile from 0 to 1.
  Nanos next_slot(const LinkSettings& settings, Nanos ready_ns);  ///< When netem's `slot` releases a ready packet.

  CorrelatedDraw jitter_;        ///< The random draws for each packet's jitter.
  CorrelatedDraw reorder_;       ///< The random draws that pick the packets that skip the delay.
  Random slots_;                 ///< The random draws for the wait before each of netem's slots.
  Nanos last_exit_ns_ = 0;       ///< When the previous delayed packet comes out.
  Nanos slot_ns_ = 0;            ///< When the latest of netem's slots releases the packets that it holds.
  std::int64_t since_skip_ = 0;  ///< The number of packets since a packet last skipped the delay.
};

/// The inverse CDF of a jitter distribution, in multiples of the jitter setting. Uniform jitter gives -1 to 1. The
/// other shapes are netem's, clipped to -4 to 4.
double jitter_multiple(JitterShape shape, double quantile);

}  // namespace netplay
