#pragma once

#include <span>

#include "harness/observer/timed_path.h"

namespace netplay {

/// The range that is searched. A client that extrapolates can be ahead.
constexpr Nanos kMostLead = 250 * kMillisecond;
constexpr Nanos kMostFittedLag = 5 * kSecond;

struct FittedLag {
  Nanos lag_ns = 0;
  /// The entity was at rest, so any longer lag might do as well.
  bool is_least = false;
};

/// The lag at which a short stretch of drawn positions lies nearest to the true path. Where several fit, as on a path
/// that repeats, it is the least. Nothing if the path has no part in the range.
std::optional<FittedLag> fit_lag(const TimedPath& truth, std::span<const Stamped> drawn, Nanos last_lag_ns);

}  // namespace netplay
