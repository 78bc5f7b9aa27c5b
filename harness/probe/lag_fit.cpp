#include "harness/probe/lag_fit.h"

#include <algorithm>

namespace netplay {
namespace {

/// Positions are printed, and sent, with some rounding.
constexpr double kNearEnoughMetres = 0.002;

struct Candidate {
  Nanos lag_ns = 0;
  double gap_m = 0;
};

/// Each time that the path came nearest to one drawn position, from the latest. Of a rest, that is its end.
std::vector<Candidate> passes_by(const TimedPath& truth, const Stamped& drawn) {
  const Ring<Stamped>& points = truth.points();
  std::vector<Candidate> passes;
  double last_gap_m = HUGE_VAL;
  bool is_nearing = false;
  for (std::size_t index = points.size(); index-- > 1 && points[index].time_ns > drawn.time_ns - kMostFittedLag;) {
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
    best = {lag_ns, std::sqrt(gaps_squared / count)};
    const Nanos change_ns = speeds_squared > 0 ? from_seconds(std::clamp(along / speeds_squared, -0.1, 0.1)) : 0;
    if (std::abs(change_ns) < 10 * kMicrosecond) break;
    lag_ns += change_ns;
  }
  return best;
}

}  // namespace

std::optional<FittedLag> fit_lag(const TimedPath& truth, std::span<const Stamped> drawn) {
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
  if (travel_m == 0) return FittedLag{candidates[0].lag_ns, true};

  candidates.resize(std::min(candidates.size(), kMostRefined));
  for (Candidate& candidate : candidates) candidate = refined(truth, drawn, candidate.lag_ns);
  // An earlier pass over the same ground must fit much better, since a client's own errors can make it fit a little
  // better.
  constexpr double kTravelsForEachSecond = 0.15;
  const auto cost_m = [&](const Candidate& each) {
    return each.gap_m + kTravelsForEachSecond * travel_m * std::abs(to_seconds(each.lag_ns));
  };
  return FittedLag{std::ranges::min(candidates, {}, cost_m).lag_ns};
}

}  // namespace netplay
