#pragma once

#include "netem/link/correlated_draw.h"

namespace netplay {

/// Decides which packets are lost: independently, in bursts, or by one of netem's Markov models.
class LossStage {
 public:
  explicit LossStage(std::uint64_t seed) : independent_(Random(seed, "loss")), chain_(seed, "loss bursts") {}

  bool drops(const LinkSettings& settings, Nanos now_ns);
  /// Forgets a burst in progress, for when the settings change.
  void restart() { started_ = false; }

 private:
  bool in_timed_burst(const LinkSettings& settings, Nanos now_ns);
  bool step_gilbert_elliott(const GilbertElliott& model);
  bool step_four_state(const FourState& model);

  CorrelatedDraw independent_;
  Random chain_;
  bool started_ = false;
  bool bad_ = false;
  Nanos period_ends_ns_ = 0;
  int state_ = 1;
};

}  // namespace netplay
