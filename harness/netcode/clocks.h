#pragma once

#include "harness/scenario/scenario.h"
#include "netem/base/random.h"

namespace netplay {

/// A client's own clock. It has a random offset and may run fast or slow, so a client cannot rely on the host's time.
class LocalClock {
 public:
  LocalClock(std::uint64_t run_seed, std::uint32_t player, double skew)
      : epoch_ns_(from_seconds(Random(run_seed, "clock", player).between(100, 1000))), skew_(skew) {}

  Nanos read(Nanos true_ns) const {  ///< Converts true (simulation) time to this clock's time.
    return epoch_ns_ + true_ns + static_cast<Nanos>(static_cast<double>(true_ns) * skew_);
  }
  Nanos true_time_of(Nanos local_ns) const {  ///< Converts this clock's time to true (simulation) time.
    return round_to_whole(true_length(static_cast<double>(local_ns - epoch_ns_)));
  }
  /// Converts a duration on this clock to true time.
  double true_length(double local_ns) const { return local_ns / (1 + skew_); }

 private:
  Nanos epoch_ns_;  ///< What this clock reads at true time 0.
  double skew_;     ///< How much too fast the clock runs, as a fraction. Negative if it is slow.
};

/// A timer that fires at a fixed rate by a player's local clock, starting at a random phase. Its times are doubles, so
/// that rounding to nanoseconds does not make it drift.
struct PeriodicTimer {
  PeriodicTimer() = default;
  PeriodicTimer(const LocalClock& clock, Random phase, Nanos start_ns, double rate_hz)
      : interval_ns(clock.true_length(1e9 / rate_hz)),
        next_ns(static_cast<double>(start_ns) + interval_ns * phase.uniform()) {}

  Nanos due_ns() const { return static_cast<Nanos>(next_ns); }  ///< The true time of the next firing.
  /// Schedules the next firing, and skips any that are already in the past.
  void skip_missed(Nanos now_ns) {
    const auto now = static_cast<double>(now_ns);
    next_ns += interval_ns;
    if (next_ns < now) next_ns += interval_ns * std::ceil((now - next_ns) / interval_ns);
  }

  double interval_ns = 0;                        ///< In true time.
  double next_ns = static_cast<double>(kNever);  ///< The true time of the next firing.
};

/// Times a player's frames. A real display is never locked to the host's ticks. If it were, the seed would decide
/// whether it always or never draws just before a late snapshot. So the phase drifts by one frame and back, about every
/// 120 frames, and the mean rate stays exact.
class FrameTimer {
 public:
  FrameTimer(const Scenario& scenario, const LocalClock& clock, std::uint64_t seed, std::uint32_t player,
             Nanos start_ns)
      : timer_(clock, Random(seed, "frame phase", player), start_ns, scenario.group_of(player).frame_rate_hz) {
    if (const Nanos smoothing_ns = scenario.prediction.smoothing_ns; smoothing_ns > 0)
      decay_per_frame_ =
          exponential(-2e9 / scenario.group_of(player).frame_rate_hz / static_cast<double>(smoothing_ns));
  }

  Nanos due_ns() const { return timer_.due_ns(); }  ///< The true time of the next frame.
  void advance(Nanos now_ns) {                      ///< Schedules the next frame, and skips any that were missed.
    double drift = drift_ + drift_step_;
    if (drift < 0 || drift > 1) {
      drift = drift < 0 ? -drift : 2 - drift;
      drift_step_ = -drift_step_;
    }
    timer_.next_ns += (drift - drift_) * timer_.interval_ns;
    drift_ = drift;
    timer_.skip_missed(now_ns);
  }

  /// Hides a correction: subtracts `moved` from the offset at which an entity is drawn. Does nothing without smoothing.
  void add_correction(Vec3& offset, const Vec3& moved) const {
    if (decay_per_frame_ > 0) offset = offset - moved;
  }
  /// Shrinks a smoothing offset, once a frame. Below 1 micrometre it becomes zero, since denormal numbers are slow.
  void decay(Vec3& offset) const { offset = dot(offset, offset) < 1e-12 ? Vec3{} : offset * decay_per_frame_; }

 private:
  PeriodicTimer timer_;             ///< Fires once a frame. `advance` shifts its phase.
  double decay_per_frame_ = 0;      ///< The fraction of a smoothing offset that is left after one frame.
  double drift_ = 0;                ///< The present shift of the frame timer's phase, from 0 to 1 frame.
  double drift_step_ = 0.01618034;  ///< Added to `drift_` each frame. The golden ratio / 100 resonates with no rate.
};

/// Chooses the ticks on which to send a packet. At 60 ticks and 20 packets a second, it chooses every third tick.
class SendRateLimiter {
 public:
  bool should_send_this_tick(const Rates& rates) {  ///< Call it once a tick. It is true `input_hz` times a second.
    credit_ += rates.input_hz / rates.tick_hz;
    if (credit_ < 1 - 1e-9) return false;
    credit_ -= 1;
    return true;
  }

 private:
  double credit_ = 0;  ///< The fraction of a packet earned so far. Sending a packet costs 1.
};

}  // namespace netplay
