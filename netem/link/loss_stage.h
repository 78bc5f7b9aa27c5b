#pragma once

#include "netem/link/correlated_draw.h"

namespace netplay {

/// Decides which packets are lost: independently, in bursts, or by one of netem's Markov models.
class LossStage {
 public:
  explicit LossStage(std::uint64_t seed) : independent_(Random(seed, "loss")), chain_(seed, "loss bursts") {}

  bool drops(const LinkSettings& settings, Nanos now_ns);  ///< Decides whether the next packet is lost.
  void restart() { started_ = false; }  ///< Makes the next packet draw a new burst state, after settings change.

 private:
  bool in_timed_burst(const LinkSettings& settings, Nanos now_ns);  ///< Advances to now. True in a burst of loss.
  bool step_gilbert_elliott(const GilbertElliott& model);  ///< Advances by one packet, and returns whether it is lost.
  bool step_four_state(const FourState& model);            ///< Advances by one packet, and returns whether it is lost.

  CorrelatedDraw independent_;  ///< The random draws for loss without bursts.
  Random chain_;                ///< The random draws for bursts and for the Markov models.
  bool started_ = false;        ///< Whether the first state for bursts has been drawn since the last restart.
  bool bad_ = false;            ///< Whether the link is in a loss burst, or in Gilbert-Elliott's bad state.
  Nanos period_ends_ns_ = 0;    ///< With timed bursts, when the current good or bad period ends.
  int state_ = 1;               ///< The state of the FourState model, from 1 to 4.
};

}  // namespace netplay
