#pragma once

#include "netem/base/random.h"
#include "netem/link/link_settings.h"

namespace netplay {

/// Uniform random draws with netem's correlation: each is blended with the last, which also pulls it toward 0.5.
class CorrelatedDraw {
 public:
  explicit CorrelatedDraw(Random random) : random_(random) {}

  /// Draws a number in [0, 1): the last draw, weighted by `correlation` (0 to 1), plus a new one for the rest.
  double next(double correlation) { return last_ = random_.uniform() * (1 - correlation) + last_ * correlation; }
  bool happens(const Chance& chance) { return chance.probability > 0 && next(chance.correlation) < chance.probability; }

 private:
  Random random_;
  double last_ = 0.5;  ///< The previous draw, from 0 to 1.
};

}  // namespace netplay
