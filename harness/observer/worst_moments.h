#pragma once

#include "harness/observer/recorder.h"

namespace netplay {

/// Keeps the largest corrections, each with the player's path for a second before and after.
class WorstMoments {
 public:
  explicit WorstMoments(Recorder& recorder) : recorder_(recorder), paths_(recorder.scenario.player_count()) {}

  /// Counts a correction under its cause and the field that differed first, and keeps it if it is among the largest.
  void corrected(std::uint32_t player, Nanos now_ns, double size_m, Cause cause, std::size_t field);
  bool wants_point(std::uint32_t player, Nanos now_ns) const {
    return paths_[player].empty() || now_ns - paths_[player].back().time_ns >= kPointInterval;
  }
  void add_point(std::uint32_t player, const PathPoint& point);

 private:
  static constexpr Nanos kPointInterval = 30 * kMillisecond;
  static constexpr Nanos kPathMargin = kSecond;

  Recorder& recorder_;
  std::vector<Ring<PathPoint>> paths_;
  Nanos recording_until_ns_ = -1;
};

}  // namespace netplay
