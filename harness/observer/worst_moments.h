#pragma once

#include "harness/observer/recorder.h"

namespace netplay {

/// Keeps the largest corrections, each with the player's path for a second before and after.
class WorstMoments {
 public:
  explicit WorstMoments(Recorder& recorder) : recorder_(recorder), paths_(recorder.measurements.clients.size()) {}

  /// Counts a correction under its cause and the field that differed first, and keeps it if it is among the largest.
  /// A client's corrections that are within a second of each other count as one moment, which keeps the largest.
  void corrected(std::uint32_t player, Nanos now_ns, const Vec3& moved, std::optional<Cause> cause,
                 const std::string& field) {
    Measurements& measurements = recorder_.measurements;
    const double size_m = length(moved);
    recorder_.journal.add_correction(player, now_ns, moved, cause);
    if (cause) {
      const auto index = static_cast<std::size_t>(*cause);
      ++measurements.clients[player].causes[index];
      if (!recorder_.scenario.is_on_host(player)) {
        ++measurements.first_fields[index].slot(field);
        measurements.corrected_m[index] += size_m;
      }
    }
    std::vector<WorstMoment>& worst = measurements.worst_moments;
    auto replaced = std::ranges::find_if(worst, [&](const WorstMoment& moment) {
      return moment.client == player && now_ns - moment.time_ns < kPathMargin;
    });
    if (replaced == worst.end() && worst.size() < kWorstMoments) {
      replaced = worst.emplace(worst.end());
      replaced->path.reserve(2 * kPathMargin / kPointInterval + 2);
    }
    if (replaced == worst.end()) --replaced;
    if (size_m <= replaced->size_m) return;
    replaced->seed = recorder_.seed;
    replaced->client = player;
    replaced->time_ns = now_ns;
    replaced->size_m = size_m;
    replaced->cause = cause;
    replaced->field = field;
    replaced->detail.reset();
    replaced->path.clear();
    const Ring<PathPoint>& path = path_of(player).points;
    for (std::size_t index = 0; index < path.size(); ++index)
      if (std::abs(path[index].time_ns - now_ns) <= kPathMargin) replaced->path.push_back(path[index]);
    for (; replaced != worst.begin() && (replaced - 1)->size_m < size_m; --replaced)
      std::iter_swap(replaced, replaced - 1);
    recording_until_ns_ = std::max(recording_until_ns_, now_ns + kPathMargin);
  }

  /// Whether the player's path needs a point at this time. If so, the caller must add one. Threads may call it at once.
  bool takes_point_at(std::uint32_t player, Nanos now_ns) {
    Nanos& due_ns = path_of(player).next_point_ns;
    if (now_ns < due_ns) return false;
    due_ns = now_ns + kPointInterval;
    return true;
  }

  /// Extends the player's recorded path.
  void add_point(std::uint32_t player, const PathPoint& point) {
    Ring<PathPoint>& path = path_of(player).points;
    while (!path.empty() && path.front().time_ns < point.time_ns - kPathMargin - kMaxLateness) path.pop_front();
    path.push_back(point);
    if (point.time_ns > recording_until_ns_) return;
    for (WorstMoment& moment : recorder_.measurements.worst_moments)
      if (moment.client == player && point.time_ns <= moment.time_ns + kPathMargin) moment.path.push_back(point);
  }

 private:
  static constexpr Nanos kPointInterval = 30 * kMillisecond;  ///< The minimum time between two points of a path.
  static constexpr Nanos kPathMargin = kSecond;               ///< How much path is kept before and after a correction.

  static constexpr Nanos kMaxLateness = 250 * kMillisecond;  ///< How long after a correction it may be reported.

  struct Path {
    Ring<PathPoint> points;
    Nanos next_point_ns = -kNever;
  };

  Path& path_of(std::uint32_t player) {
    if (player >= paths_.size()) paths_.resize(player + 1);
    return paths_[player];
  }

  Recorder& recorder_;
  std::vector<Path> paths_;        ///< By player: its path during the last kPathMargin.
  Nanos recording_until_ns_ = -1;  ///< After this time, no kept correction needs more points.
};

}  // namespace netplay
