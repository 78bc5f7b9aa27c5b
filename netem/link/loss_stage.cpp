#include "netem/link/loss_stage.h"

#include <algorithm>

namespace netplay {

bool LossStage::drops(const LinkSettings& settings, Nanos now_ns) {
  if (settings.gilbert_elliott) return step_gilbert_elliott(*settings.gilbert_elliott);
  if (settings.four_state) return step_four_state(*settings.four_state);
  const double loss = settings.loss.probability;
  if (loss <= 0 || loss >= 1) return loss >= 1;
  if (settings.burst_ns > 0) return in_timed_burst(settings, now_ns);
  if (settings.burst_packets > 0) {
    if (!started_) bad_ = chain_.chance(loss);
    started_ = true;
    const double to_good = 1 / settings.burst_packets;
    return step_gilbert_elliott({.to_bad = to_good * loss / (1 - loss), .to_good = to_good});
  }
  return independent_.happens(settings.loss);
}

// Good and bad periods alternate in time regardless of traffic, so every send rate sees the same loss bursts.
bool LossStage::in_timed_burst(const LinkSettings& settings, Nanos now_ns) {
  const double loss = settings.loss.probability;
  const auto period_ns = [&] {
    const double mean_ns = static_cast<double>(settings.burst_ns) * (bad_ ? 1 : (1 - loss) / loss);
    return 1 + round_to_whole(std::min(chain_.exponential_with_mean(std::min(mean_ns, 1e18)), 1e18));
  };
  if (!started_) {
    started_ = true;
    bad_ = chain_.chance(loss);
    period_ends_ns_ = now_ns + period_ns();
  }
  while (period_ends_ns_ <= now_ns) {
    bad_ = !bad_;
    period_ends_ns_ += period_ns();
  }
  return bad_;
}

bool LossStage::step_gilbert_elliott(const GilbertElliott& model) {
  const bool lost = chain_.chance(bad_ ? model.loss_when_bad : model.loss_when_good);
  if (chain_.chance(bad_ ? model.to_good : model.to_bad)) bad_ = !bad_;
  return lost;
}

bool LossStage::step_four_state(const FourState& model) {
  const double draw = chain_.uniform();
  switch (state_) {
    case 1:
      if (draw < model.p14 + model.p13) state_ = draw < model.p14 ? 4 : 3;
      break;
    case 2:
      if (draw < model.p23) state_ = 3;
      break;
    case 3:
      if (draw < model.p32 + model.p31) state_ = draw < model.p32 ? 2 : 1;
      break;
    default:
      state_ = 1;
  }
  return state_ >= 3;
}

}  // namespace netplay
