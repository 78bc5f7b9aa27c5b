#include "harness/probe/lag_fit.h"

#include <algorithm>

namespace netplay {
namespace {

/// Positions are printed, and sent, with some rounding.
constexpr double kNearEnoughMetres = 0.002;
constexpr double kLeastSpeed = 0.005;

struct Candidate {
  Nanos lag_ns = 0;
  double gap_m = 0;
  /// Whether the path moves in the stretch that this lag picks out.
  bool moves = false;
};

/// Over the parts of the path that move.
double usual_speed(const TimedPath& truth) {
  const Ring<Stamped>& points = truth.points();
  double metres = 0;
  Nanos moving_ns = 1;
  for (std::size_t index = 1; index < points.size(); ++index) {
    if (points[index].position == points[index - 1].position) continue;
    metres += distance(points[index].position, points[index - 1].position);
    moving_ns += points[index].time_ns - points[index - 1].time_ns;
  }
  return metres / to_seconds(moving_ns);
}

/// Each time that the path came nearest to one drawn position, from the latest. Of a rest, that is its end.
std::vector<Candidate> passes_by(const TimedPath& truth, const Stamped& drawn) {
  const Ring<Stamped>& points = truth.points();
  std::vector<Candidate> passes;
  double last_gap_m = HUGE_VAL;
  bool is_nearing = false;
  for (std::size_t index = points.size() - 1; index > 0; --index) {
    if (points[index].time_ns <= drawn.time_ns - kMostFittedLag) break;
    const Stamped& earlier = points[index - 1];
    if (earlier.time_ns > drawn.time_ns + kMostLead) continue;
    const Vec3 step = points[index].position - earlier.position;
    const double share =
        step == Vec3{} ? 1 : std::clamp(dot(drawn.position - earlier.position, step) / dot(step, step), 0.0, 1.0);
    const double gap_m = distance(drawn.position, earlier.position + step * share);
    const Nanos into_ns = round_to_whole(share * static_cast<double>(points[index].time_ns - earlier.time_ns));
    if (gap_m < last_gap_m - 1e-9) {
      if (!is_nearing) passes.emplace_back();
      passes.back() = {drawn.time_ns - earlier.time_ns - into_ns, gap_m};
    }
    if (std::abs(gap_m - last_gap_m) > 1e-9) is_nearing = gap_m < last_gap_m;
    last_gap_m = gap_m;
  }
  return passes;
}

/// Slides the whole stretch along the path, by Gauss and Newton's method. The gap is then the root mean square.
Candidate refined(const TimedPath& truth, std::span<const Stamped> drawn, Nanos lag_ns) {
  constexpr int kMostSlides = 5;
  Candidate best{lag_ns, HUGE_VAL};
  for (int slide = 0; slide < kMostSlides; ++slide) {
    double count = 0;
    double gaps_squared = 0;
    double along = 0;
    double speeds_squared = 0;
    for (const Stamped& sample : drawn) {
      const std::optional<TimedPath::Point> real = truth.at(sample.time_ns - lag_ns);
      if (!real) continue;
      count += 1;
      gaps_squared += distance_squared(real->position, sample.position);
      along += dot(real->position - sample.position, real->velocity);
      speeds_squared += dot(real->velocity, real->velocity);
    }
    if (count == 0 || std::sqrt(gaps_squared / count) >= best.gap_m) break;
    best = {lag_ns, std::sqrt(gaps_squared / count), std::sqrt(speeds_squared / count) > kLeastSpeed};
    const Nanos change_ns = speeds_squared > 0 ? from_seconds(std::clamp(along / speeds_squared, -0.1, 0.1)) : 0;
    if (std::abs(change_ns) < 10 * kMicrosecond) break;
    lag_ns += change_ns;
  }
  return best;
}

}  // namespace

std::optional<FittedLag> fit_lag(const TimedPath& truth, std::span<const Stamped> drawn, Nanos last_lag_ns) {
  constexpr std::size_t kMostRefined = 8;
  // A frame in which the entity moves says most about the time.
  const Stamped* pivot = &drawn.back();
  double longest_move_m = 0;
  double travel_m = 0;
  for (std::size_t index = 1; index < drawn.size(); ++index) {
    const double move_m = distance(drawn[index].position, drawn[index - 1].position);
    if (move_m > longest_move_m && (index + 1 < drawn.size() || longest_move_m == 0)) pivot = &drawn[index];
    longest_move_m = std::max(longest_move_m, move_m);
    travel_m += move_m;
  }
  std::vector<Candidate> candidates = passes_by(truth, *pivot);
  if (candidates.empty()) return std::nullopt;
  const double farthest_m = std::ranges::min(candidates, {}, &Candidate::gap_m).gap_m + travel_m + kNearEnoughMetres;
  std::erase_if(candidates, [&](const Candidate& candidate) { return candidate.gap_m > farthest_m; });
  candidates.resize(std::min(candidates.size(), kMostRefined));
  // A rest that is drawn a little short of its place is nearest to the moment of arrival, however long ago that was.
  if (const std::optional<TimedPath::Point> real = truth.at(pivot->time_ns - last_lag_ns))
    candidates.push_back({last_lag_ns, distance(real->position, pivot->position)});
  const bool is_drawn_moving = travel_m > kNearEnoughMetres;
  if (is_drawn_moving)
    for (Candidate& candidate : candidates) candidate = refined(truth, drawn, candidate.lag_ns);
  // So a longer lag must fit much better, since a client's own errors can make it fit a little better.
  const double metres_for_a_second = 0.04 * usual_speed(truth);
  const Candidate best = std::ranges::min(candidates, {}, [&](const Candidate& each) {
    return each.gap_m + metres_for_a_second * std::abs(to_seconds(each.lag_ns));
  });
  return FittedLag{best.lag_ns, !best.moves};
}

}  // namespace netplay
