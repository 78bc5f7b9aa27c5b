#pragma once

#include <span>

#include "harness/observer/timed_path.h"

namespace netplay {

/// The most that `fit_lag` lets a client draw ahead of the true path, as it may if it extrapolates.
constexpr Nanos kMaxLead = 250 * kMillisecond;
constexpr Nanos kMaxFittedLag = 5 * kSecond;  ///< The longest lag that `fit_lag` searches.

struct FittedLag {             ///< An estimate of how far in the past a client draws an entity, and how well it fits.
  Nanos lag_ns = 0;            ///< How far in the past the entity is drawn.
  double gap_m = 0;            ///< How far the drawn positions are from the true path at this lag.
  bool is_lower_bound = true;  ///< The entity was at rest or drawn at rest, so a longer lag might fit as well.
};

/// Estimates how far in the past a client draws an entity, as the lag at which `drawn` best matches the true path. It
/// favors small lags, and also tries `last_lag_ns`, the previous fit. Empty if the path has no points in range.
std::optional<FittedLag> fit_lag(const TimedPath& truth, std::span<const TimedPosition> drawn, Nanos last_lag_ns);

}  // namespace netplay
