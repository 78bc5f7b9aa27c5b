#pragma once

#include <optional>
#include <utility>

#include "netem/base/memory_pool.h"
#include "netem/base/time.h"
#include "netem/base/vector.h"

namespace netplay {

/// The recent states of one remote entity. It interpolates between two states. Past the newest state it extrapolates
/// the position up to a limit, and then freezes; it never extrapolates the rotation.
///
/// The moment drawn never moves backward, so a state is dropped once the moment passes the next one. That needs no
/// search, and keeps the ring within a few cache lines. It allocates only when it is fuller than ever before.
class InterpolationBuffer {
 public:
  InterpolationBuffer(MemoryPool& memory, std::size_t capacity, Nanos max_extrapolation_ns, bool has_rotation);

  void clear();

  /// Adds the position at the sender's time `stamp_ns`. Ignores an out-of-order or duplicate state, and returns false.
  bool insert(Nanos stamp_ns, const Vec3& position) {
    if (stamp_ns <= newest_ns_) return false;
    if (until_ns_ > newest_ns_) until_ns_ = -kNever;
    if (count() == room_) [[unlikely]]
      make_room(stamp_ns);
    samples_[end_++ & mask_] = {stamp_ns, position};
    newest_ns_ = stamp_ns;
    return true;
  }
  void set_newest_rotation(const Quat& rotation) { rotations_[(end_ - 1) & mask_] = rotation; }

  Nanos first_ns() const { return first_ns_; }    ///< The time of the first state. The entity is not drawn before it.
  Nanos newest_ns() const { return newest_ns_; }  ///< The timestamp of the newest state, or -kNever if there is none.

  /// Whether the line segment that was last drawn from also has this moment, as it does in most frames.
  bool is_ready_for(Nanos moment_ns) const { return moment_ns < until_ns_; }
  /// Selects the segment for a moment from `first_ns()` on, and drops states that are no longer needed.
  /// `newest_velocity()` is called only to extrapolate, and gives m/s. If it returns nullopt, the last two states do.
  [[gnu::always_inline]] void advance_to(Nanos moment_ns, const auto& newest_velocity) {
    if (moment_ns < newest_ns_) [[likely]]
      start_interpolating(moment_ns);
    else
      start_extrapolating(moment_ns, newest_velocity());
  }
  /// The position on the selected segment. A double holds every whole nanosecond of the longest run.
  Vec3 position_at(Nanos moment_ns) const {
    return start_ + velocity_per_ns_ * (static_cast<double>(moment_ns) - from_ns_);
  }
  Quat rotation_at(Nanos moment_ns) const;  ///< The rotation to draw, at or after the moment of `advance_to`.

 private:
  struct Sample {        ///< One received state of the entity.
    Nanos stamp_ns = 0;  ///< The time of the state, on its sender's clock.
    Vec3 position;
  };

  /// Index 0 is the oldest state.
  const Sample& sample(std::uint32_t index) const { return samples_[(oldest_ + index) & mask_]; }
  std::uint32_t count() const { return end_ - oldest_; }
  void make_room(Nanos stamp_ns);  ///< Grows the ring, or drops the oldest state if it has `capacity_` states.
  /// Selects the segment around a moment that is before the newest state, and drops older states.
  [[gnu::always_inline]] void start_interpolating(Nanos moment_ns) {
    const Sample* earlier = &sample(0);
    const Sample* later = &sample(1);
    for (; later->stamp_ns <= moment_ns; earlier = std::exchange(later, &sample(1))) ++oldest_;
    const Nanos from_ns = earlier->stamp_ns;
    const Nanos until_ns = later->stamp_ns;
    velocity_per_ns_ = (later->position - earlier->position) * (1 / static_cast<double>(until_ns - from_ns));
    start_ = earlier->position;
    from_ns_ = static_cast<double>(from_ns);
    until_ns_ = until_ns;
    // A full ring may have dropped the states around this moment. The entity then stays at the oldest state.
    if (moment_ns < from_ns) [[unlikely]] {
      velocity_per_ns_ = {};
      until_ns_ = from_ns;
    }
  }
  /// Selects the segment that continues from the newest state. Past the extrapolation limit, that segment stands still.
  void start_extrapolating(Nanos moment_ns, const std::optional<Vec3>& velocity);

  double from_ns_ = 0;         ///< When the line segment that is being drawn starts.
  Nanos until_ns_ = -kNever;   ///< When the line segment that is being drawn ends. -kNever forces a new segment.
  Vec3 start_;                 ///< The position at `from_ns_`.
  Vec3 velocity_per_ns_;       ///< The velocity along the segment that is being drawn, in metres per nanosecond.
  Nanos first_ns_ = kNever;    ///< The timestamp of the first state since `clear`, or kNever.
  Nanos newest_ns_ = -kNever;  ///< The timestamp of the newest state, or -kNever.
  std::uint32_t oldest_ = 0;   ///< The oldest state's index in the ring, before `mask_` is applied.
  std::uint32_t end_ = 0;      ///< The same for the next state.
  std::uint32_t mask_ = 0;     ///< The size of the ring in use, minus 1. That size doubles when needed.
  std::uint32_t room_ = 0;     ///< How many states fit before the ring must grow or drop its oldest.
  Sample* samples_ = nullptr;
  Quat* rotations_ = nullptr;
  MemoryPool* memory_;           ///< It owns those two arrays.
  std::uint32_t allocated_ = 0;  ///< The length of `samples_`, and of `rotations_` if it exists.
  std::uint32_t capacity_;       ///< The most states that are kept.
  Nanos max_extrapolation_ns_;
};

}  // namespace netplay
