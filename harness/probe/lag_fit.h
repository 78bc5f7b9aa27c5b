#pragma once

#include <span>

#include "harness/observer/timed_path.h"

namespace netplay {

/// Lags from -kMaxLead to kMaxFittedLag are searched. The lag can be negative if a client extrapolates.
constexpr Nanos kMaxLead = 250 * kMillisecond;
constexpr Nanos kMaxFittedLag = 5 * kSecond;

struct FittedLag {
  Nanos lag_ns = 0;            ///< How far in the past the entity is drawn.
  double gap_m = 0;            ///< How far the drawn positions are from the true path at this lag.
  bool is_lower_bound = true;  ///< The entity was at rest, so any longer lag might fit equally well.
};

/// Estimates how far in the past a client draws an entity, by finding the lag at which the `drawn` positions best match
/// the true path. If several lags fit, it picks the smallest. Returns nothing if the path has no points in range.
std::optional<FittedLag> fit_lag(const TimedPath& truth, std::span<const TimedPosition> drawn, Nanos last_lag_ns);

}  // namespace netplay
