#include "netem/link/delay_stage.h"

#include <algorithm>
#include <cmath>

namespace netplay {

double jitter_multiple(JitterShape shape, double quantile) {
  if (shape == JitterShape::kUniform) return 2 * quantile - 1;
  const auto clipped = [](double multiple) { return std::clamp(multiple, -4.0, 4.0); };
  if (shape == JitterShape::kNormal) return clipped(normal_quantile(quantile));
  const double pareto = clipped(4.0 / 3 * (exponential(-natural_log(std::max(1 - quantile, 1e-18)) / 3) - 1.5));
  if (shape == JitterShape::kPareto) return pareto;
  return clipped(normal_quantile(quantile) / 4 + 3 * pareto / 4);
}

Nanos DelayStage::exit_time(const LinkSettings& settings, Nanos enters_ns, Nanos recorded_ns) {
  Nanos delay_ns = settings.delay_ns + recorded_ns;
  if (settings.jitter_ns > 0) {
    const double multiple = jitter_multiple(settings.jitter_shape, jitter_quantile(settings));
    delay_ns = std::max<Nanos>(0, delay_ns + static_cast<Nanos>(multiple * static_cast<double>(settings.jitter_ns)));
  }
  Nanos exit_ns = enters_ns + delay_ns;
  if (settings.keeps_order) exit_ns = std::max(exit_ns, last_exit_ns_);
  if (settings.slot_max_ns > 0) exit_ns = next_slot(settings, exit_ns);
  return last_exit_ns_ = exit_ns;
}

// Linux takes the correlated 32-bit draw modulo the jitter range or table size, so the distribution keeps its width.
double DelayStage::jitter_quantile(const LinkSettings& settings) {
  constexpr double kTableSize = 4096;
  const double draw = jitter_.next(settings.jitter_correlation);
  if (settings.jitter_correlation == 0) return draw;
  const double span = settings.jitter_shape == JitterShape::kUniform
                          ? std::min(2 * static_cast<double>(settings.jitter_ns), 0x1p32)
                          : kTableSize;
  return std::fmod(draw * 0x1p32, span) / span;
}

// As in netem, the first packet to miss a slot starts the wait for the next. The kernel lets that wait overlap a delay,
// by an amount that depends on packets not yet sent; here it follows the delay.
Nanos DelayStage::next_slot(const LinkSettings& settings, Nanos ready_ns) {
  if (ready_ns <= slot_ns_) return slot_ns_;
  const double gap_ns =
      slots_.between(static_cast<double>(settings.slot_min_ns), static_cast<double>(settings.slot_max_ns));
  return slot_ns_ = ready_ns + round_to_whole(gap_ns);
}

}  // namespace netplay
