#pragma once

#include <memory>
#include <optional>

#include "netem/base/prefetch.h"
#include "netem/base/time.h"
#include "netem/base/vector.h"

namespace netplay {

/// The recent states of one remote entity, in a bounded ring. Between two it blends; past the newest it goes on by
/// velocity, with the rotation held; past the limit of that it stands still. Only a ring fuller than ever before
/// allocates.
///
/// The moment drawn never runs backward, so a state is let go once the moment is past the next one. That needs no
/// search, and keeps the part of the ring in use to a few cache lines.
class Track {
 public:
  Track(std::size_t capacity, Nanos max_extrapolation_ns, bool has_rotation);

  void clear();

  /// Refuses, and returns false for, a state that is no newer than the newest.
  bool insert(Nanos stamp_ns, const Vec3& position) {
    if (stamp_ns <= newest_ns_) return false;
    if (until_ns_ > newest_ns_) until_ns_ = -kNever;
    if (count_ == room_) [[unlikely]]
      make_room(stamp_ns);
    samples_[(oldest_ + count_++) & mask_] = {stamp_ns, position};
    newest_ns_ = stamp_ns;
    return true;
  }
  void set_newest_rotation(const Quat& rotation) { rotations_[(oldest_ + count_ - 1) & mask_] = rotation; }

  // g++ takes a function that only prefetches for one that does nothing, unless it is inlined first.
  [[gnu::always_inline]] void prefetch_next_insert() const { prefetch(&sample(count_)); }
  [[gnu::always_inline]] void prefetch_for_drawing(Nanos moment_ns) const {
    if (moment_ns < until_ns_) return;
    prefetch(&sample(1));
    prefetch(&sample(2));
  }

  /// An entity is not drawn at moments before this.
  Nanos first_ns() const { return first_ns_; }
  Nanos newest_ns() const { return newest_ns_; }

  /// `newest_velocity` is called only to extrapolate. If it gives nothing, the last two states give the velocity.
  Vec3 position_at(Nanos moment_ns, const auto& newest_velocity) {
    if (moment_ns >= until_ns_) {
      if (moment_ns < newest_ns_) [[likely]]
        aim_between(moment_ns);
      else
        aim_beyond(moment_ns, newest_velocity());
    }
    return start_ + per_nano_ * static_cast<double>(moment_ns - from_ns_);
  }
  /// At the moment that `position_at` was last asked for, or a later one.
  Quat rotation_at(Nanos moment_ns) const;

 private:
  struct Sample {
    Nanos stamp_ns = 0;
    Vec3 position;
  };

  /// Counting from the oldest.
  const Sample& sample(std::uint32_t index) const { return samples_[(oldest_ + index) & mask_]; }
  void drop_oldest() {
    ++oldest_;
    --count_;
  }
  void make_room(Nanos stamp_ns);
  void aim_between(Nanos moment_ns) {
    while (count_ > 1 && sample(1).stamp_ns <= moment_ns) drop_oldest();
    const Sample& earlier = sample(0);
    start_ = earlier.position;
    from_ns_ = until_ns_ = earlier.stamp_ns;
    per_nano_ = {};
    // A full ring can have lost the states about the moment; the oldest is then held.
    if (moment_ns < from_ns_) return;
    const Sample& later = sample(1);
    until_ns_ = later.stamp_ns;
    per_nano_ = (later.position - earlier.position) * (1 / static_cast<double>(until_ns_ - from_ns_));
  }
  void aim_beyond(Nanos moment_ns, const std::optional<Vec3>& velocity);

  // The straight stretch that was last drawn from. Most frames fall in the same one as the frame before.
  Nanos from_ns_ = 0;
  Nanos until_ns_ = -kNever;
  Vec3 start_;
  Vec3 per_nano_;
  Nanos first_ns_ = kNever;
  Nanos newest_ns_ = -kNever;
  std::uint32_t oldest_ = 0;
  std::uint32_t count_ = 0;
  std::uint32_t mask_ = 0;             ///< Of the part of the ring in use, which doubles as need be.
  std::uint32_t room_ = 0;             ///< How many states fit before that part must grow, or the oldest go.
  std::unique_ptr<Sample[]> samples_;  // NOLINT(modernize-avoid-c-arrays): a vector is three times the size.
  std::unique_ptr<Quat[]> rotations_;  // NOLINT(modernize-avoid-c-arrays)
  std::uint32_t allocated_ = 0;
  std::uint32_t capacity_;
  Nanos max_extrapolation_ns_;
};

}  // namespace netplay
