#pragma once

#include "harness/observer/recorder.h"

namespace netplay {

/// Measures one player's shots. It follows each hit on the shooter's screen until the host confirms or rejects it.
class ShotObserver {
 public:
  ShotObserver(Recorder& recorder, std::uint32_t player) : recorder_(recorder), metrics_(recorder.metrics(player)) {}

  void hit_on_screen(std::int64_t command, const Seen& target) {  ///< The shooter saw this command's shot hit.
    hits_.push_back({command, target, recorder_.measuring});
  }
  void shot_resolved(const ResolvedShot& shot) {  ///< Compares the host's result with what the shooter saw.
    if (shot.command < 0) return;
    if (recorder_.measuring) {
      metrics_.ratio("rewinds_clamped").count(shot.clamped);
      metrics_.histogram("rewind_time").add(to_millis(shot.rewound_ns));
      if (shot.victim) metrics_.histogram("hit_behind").add(shot.behind_m);
    }
    for (; !hits_.empty() && hits_.front().command <= shot.command; hits_.pop_front()) {
      const SeenHit& hit = hits_.front();
      if (!hit.measured) continue;
      const bool is_this_shot = hit.command == shot.command;
      metrics_.ratio("hits_confirmed").count(is_this_shot && shot.victim == hit.target.slot);
      const std::optional<Vec3> tested = is_this_shot ? shot.bodies.position(hit.target.slot) : std::nullopt;
      if (tested) metrics_.histogram("rewind_error").add(distance(hit.target.position, *tested));
    }
  }
  /// Counts the remaining hits of earlier commands as not confirmed, since the host will never fire those shots.
  void close_those_before(std::int64_t command) {
    for (; !hits_.empty() && hits_.front().command < command; hits_.pop_front())
      if (hits_.front().measured) metrics_.ratio("hits_confirmed").count(false);
  }

 private:
  struct SeenHit {  ///< A hit on the shooter's screen: the command that fired, and the target as it was drawn.
    std::int64_t command = 0;
    Seen target;
    bool measured = false;  ///< The shot was fired after the warm-up.
  };

  Recorder& recorder_;
  MetricSet& metrics_;
  Ring<SeenHit> hits_;  ///< The hits on the shooter's screen that the host has not yet judged, oldest first.
};

}  // namespace netplay
