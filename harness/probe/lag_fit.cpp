#include "harness/probe/lag_fit.h"

#include <algorithm>

namespace netplay {
namespace {

/// This allows for the rounding of positions when they are sent and printed.
constexpr double kNearEnoughMetres = 0.002;
constexpr double kMinSpeed = 0.005;

/// The mean speed in m/s, not counting the time at rest.
double mean_moving_speed(const TimedPath& truth) {
  const Ring<TimedPosition>& points = truth.points();
  double metres = 0;
  Nanos moving_ns = 1;
  for (std::size_t index = 1; index < points.size(); ++index) {
    if (points[index].position == points[index - 1].position) continue;
    metres += distance(points[index].position, points[index - 1].position);
    moving_ns += points[index].time_ns - points[index - 1].time_ns;
  }
  return metres / to_seconds(moving_ns);
}

/// Finds each closest approach of the path to one drawn position, latest first. A time at rest counts as its end.
std::vector<FittedLag> closest_approaches(const TimedPath& truth, const TimedPosition& drawn) {
  const Ring<TimedPosition>& points = truth.points();
  std::vector<FittedLag> passes;
  double last_gap_m = HUGE_VAL;
  bool is_nearing = false;
  for (std::size_t index = points.size() - 1; index > 0; --index) {
    if (points[index].time_ns <= drawn.time_ns - kMaxFittedLag) break;
    const TimedPosition& earlier = points[index - 1];
    if (earlier.time_ns > drawn.time_ns + kMaxLead) continue;
    const Vec3 step = points[index].position - earlier.position;
    const double fraction =
        step == Vec3{} ? 1 : std::clamp(dot(drawn.position - earlier.position, step) / dot(step, step), 0.0, 1.0);
    const double gap_m = distance(drawn.position, earlier.position + step * fraction);
    const Nanos into_ns = round_to_whole(fraction * static_cast<double>(points[index].time_ns - earlier.time_ns));
    if (gap_m < last_gap_m - 1e-9) {
      if (!is_nearing) passes.emplace_back();
      passes.back() = {drawn.time_ns - earlier.time_ns - into_ns, gap_m};
    }
    if (std::abs(gap_m - last_gap_m) > 1e-9) is_nearing = gap_m < last_gap_m;
    last_gap_m = gap_m;
  }
  return passes;
}

/// Refines a lag over all drawn positions by the Gauss-Newton method. `gap_m` becomes the root-mean-square distance.
FittedLag refined(const TimedPath& truth, std::span<const TimedPosition> drawn, Nanos lag_ns) {
  constexpr int kMaxIterations = 5;
  FittedLag best{lag_ns, HUGE_VAL};
  for (int iteration = 0; iteration < kMaxIterations; ++iteration) {
    double count = 0;
    double gaps_squared = 0;
    double along = 0;
    double speeds_squared = 0;
    for (const TimedPosition& sample : drawn) {
      const std::optional<TimedPath::Point> real = truth.at(sample.time_ns - lag_ns);
      if (!real) continue;
      count += 1;
      gaps_squared += distance_squared(real->position, sample.position);
      along += dot(real->position - sample.position, real->velocity);
      speeds_squared += dot(real->velocity, real->velocity);
    }
    if (count == 0 || std::sqrt(gaps_squared / count) >= best.gap_m) break;
    best = {lag_ns, std::sqrt(gaps_squared / count), std::sqrt(speeds_squared / count) <= kMinSpeed};
    const Nanos change_ns = speeds_squared > 0 ? from_seconds(std::clamp(along / speeds_squared, -0.1, 0.1)) : 0;
    if (std::abs(change_ns) < 10 * kMicrosecond) break;
    lag_ns += change_ns;
  }
  return best;
}

}  // namespace

std::optional<FittedLag> fit_lag(const TimedPath& truth, std::span<const TimedPosition> drawn, Nanos last_lag_ns) {
  constexpr std::size_t kMaxRefined = 8;
  // The frame with the largest movement determines the lag most precisely.
  const TimedPosition* pivot = &drawn.back();
  double longest_move_m = 0;
  double travel_m = 0;
  for (std::size_t index = 1; index < drawn.size(); ++index) {
    const double move_m = distance(drawn[index].position, drawn[index - 1].position);
    if (move_m > longest_move_m && (index + 1 < drawn.size() || longest_move_m == 0)) pivot = &drawn[index];
    longest_move_m = std::max(longest_move_m, move_m);
    travel_m += move_m;
  }
  std::vector<FittedLag> candidates = closest_approaches(truth, *pivot);
  if (candidates.empty()) return std::nullopt;
  const double farthest_m = std::ranges::min(candidates, {}, &FittedLag::gap_m).gap_m + travel_m + kNearEnoughMetres;
  std::erase_if(candidates, [&](const FittedLag& candidate) { return candidate.gap_m > farthest_m; });
  candidates.resize(std::min(candidates.size(), kMaxRefined));
  // Try the previous lag too. An entity drawn just short of where it rests would otherwise match its time of arrival.
  if (const std::optional<TimedPath::Point> real = truth.at(pivot->time_ns - last_lag_ns))
    candidates.push_back({last_lag_ns, distance(real->position, pivot->position)});
  const bool is_drawn_moving = travel_m > kNearEnoughMetres;
  if (is_drawn_moving)
    for (FittedLag& candidate : candidates) candidate = refined(truth, drawn, candidate.lag_ns);
  // Longer lags get a penalty, because a client's own errors can make a wrong lag fit slightly better.
  const double penalty_m_per_s = 0.04 * mean_moving_speed(truth);
  return std::ranges::min(candidates, {}, [&](const FittedLag& each) {
    return each.gap_m + penalty_m_per_s * std::abs(to_seconds(each.lag_ns));
  });
}

}  // namespace netplay
