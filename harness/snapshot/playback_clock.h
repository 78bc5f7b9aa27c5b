#pragma once

#include "harness/netcode/records.h"
#include "harness/scenario/scenario.h"

namespace netplay {

/// Chooses the moment at which to draw one sender's states: its estimated present, minus the interpolation delay.
class PlaybackClock {
 public:
  explicit PlaybackClock(const InterpolationSettings& settings) : settings_(&settings) {}

  /// Records that a state stamped `stamp_ns` by its sender arrived at `local_ns`, and updates the clock offset and the
  /// jitter. Returns false, and does nothing, if the state is not the newest.
  bool arrive(Nanos stamp_ns, Nanos local_ns) {
    if (arrivals_ > 0 && stamp_ns <= newest_ns_) return false;
    const auto offset_ns = static_cast<double>(stamp_ns - local_ns);
    if (arrivals_++ == 0) {
      offset_ns_ = offset_ns;
    } else {
      offset_ns_ += settings_->clock_gain * (offset_ns - offset_ns_);
      const auto deviation_ns = static_cast<double>(std::abs((local_ns - arrived_ns_) - (stamp_ns - newest_ns_)));
      jitter_ns_ += (deviation_ns > jitter_ns_ ? settings_->jitter_rise_gain : settings_->jitter_fall_gain) *
                    (deviation_ns - jitter_ns_);
    }
    newest_ns_ = stamp_ns;
    arrived_ns_ = local_ns;
    shift_ns_ = round_to_whole(offset_ns_) - delay_ns();
    return true;
  }

  bool started() const { return arrivals_ > 0; }  ///< Whether any state has arrived.
  /// The interpolation delay. In adaptive mode it includes the jitter.
  Nanos delay_ns() const {
    if (!settings_->adaptive) return settings_->delay_ns;
    return std::min(settings_->delay_ns + round_to_whole(jitter_ns_), settings_->max_delay_ns);
  }
  /// Returns the moment to draw at this local time, on the sender's clock. The moment never moves backward.
  Nanos advance(Nanos local_ns) { return moment_ns_ = std::max(moment_ns_, local_ns + shift_ns_); }
  Nanos moment_ns() const { return moment_ns_; }  ///< The last result of `advance`, or -kNever.
  Nanos newest_ns() const { return newest_ns_; }
  /// Whether the current moment is interpolated, extrapolated or stale.
  Playback playback() const {
    if (arrivals_ < 2 || moment_ns_ > newest_ns_ + settings_->max_extrapolation_ns) return Playback::kStale;
    return moment_ns_ > newest_ns_ ? Playback::kExtrapolating : Playback::kInterpolating;
  }
  StreamPlayback stream() const { return {moment_ns_, playback()}; }  ///< The moment drawn, and its Playback.

 private:
  const InterpolationSettings* settings_;
  std::int64_t arrivals_ = 0;  ///< How many states `arrive` has accepted.
  double offset_ns_ = 0;       ///< The sender's time minus the local time of arrival, as a moving average.
  double jitter_ns_ = 0;       ///< The moving average of how much arrival intervals differ from send intervals.
  Nanos newest_ns_ = 0;        ///< The newest state's timestamp, on the sender's clock.
  Nanos arrived_ns_ = 0;       ///< When that state arrived, on the local clock.
  Nanos shift_ns_ = 0;         ///< `offset_ns_` minus the interpolation delay.
  Nanos moment_ns_ = -kNever;  ///< The moment last drawn, on the sender's clock, or -kNever.
};

}  // namespace netplay
