#include "harness/snapshot/interpolation_buffer.h"

#include <algorithm>
#include <utility>

namespace netplay {
namespace {

template <typename Item>
void enlarge(MemoryPool& memory, Item*& items, std::uint32_t count, std::uint32_t room) {
  const Item* const old = std::exchange(items, memory.make<Item>(room));
  std::copy_n(old, count, items);
}

}  // namespace

InterpolationBuffer::InterpolationBuffer(MemoryPool& memory, std::size_t capacity, Nanos max_extrapolation_ns,
                                         bool has_rotation)
    : memory_(&memory), capacity_(static_cast<std::uint32_t>(capacity)), max_extrapolation_ns_(max_extrapolation_ns) {
  constexpr std::uint32_t kInitialStates = 4;
  enlarge(*memory_, samples_, 0, allocated_ = kInitialStates);
  if (has_rotation) enlarge(*memory_, rotations_, 0, allocated_);
}

void InterpolationBuffer::clear() {
  oldest_ = end_ = mask_ = room_ = 0;
  first_ns_ = kNever;
  newest_ns_ = until_ns_ = -kNever;
}

void InterpolationBuffer::make_room(Nanos stamp_ns) {
  if (count() == 0) {
    first_ns_ = stamp_ns;
  } else if (count() == capacity_) {
    ++oldest_;
  } else {
    const auto unwind = [&](auto* ring) { std::rotate(ring, ring + (oldest_ & mask_), ring + count()); };
    unwind(samples_);
    if (rotations_ != nullptr) unwind(rotations_);
    end_ = count();
    oldest_ = 0;
    mask_ = 2 * mask_ + 1;
    if (mask_ >= allocated_) {
      enlarge(*memory_, samples_, count(), allocated_ = mask_ + 1);
      if (rotations_ != nullptr) enlarge(*memory_, rotations_, count(), allocated_);
    }
  }
  room_ = std::min(mask_ + 1, capacity_);
}

void InterpolationBuffer::start_extrapolating(Nanos moment_ns, const std::optional<Vec3>& velocity) {
  while (count() > 2) ++oldest_;
  const Sample& newest = sample(count() - 1);
  velocity_per_ns_ = velocity ? *velocity * 1e-9 : Vec3{};
  if (!velocity && count() > 1) {
    velocity_per_ns_ =
        (newest.position - sample(0).position) * (1 / static_cast<double>(newest.stamp_ns - sample(0).stamp_ns));
  }
  start_ = newest.position;
  from_ns_ = static_cast<double>(newest.stamp_ns);
  until_ns_ = newest.stamp_ns + max_extrapolation_ns_;
  if (moment_ns < until_ns_) return;
  start_ = start_ + velocity_per_ns_ * static_cast<double>(max_extrapolation_ns_);
  velocity_per_ns_ = {};
  until_ns_ = kNever;
}

Quat InterpolationBuffer::rotation_at(Nanos moment_ns) const {
  std::uint32_t index = 0;
  while (index + 1 < count() && sample(index + 1).stamp_ns <= moment_ns) ++index;
  const Quat& earlier = rotations_[(oldest_ + index) & mask_];
  const Nanos from_ns = sample(index).stamp_ns;
  if (index + 1 == count() || moment_ns <= from_ns) return earlier;
  const double fraction =
      static_cast<double>(moment_ns - from_ns) / static_cast<double>(sample(index + 1).stamp_ns - from_ns);
  return slerp(earlier, rotations_[(oldest_ + index + 1) & mask_], fraction);
}

}  // namespace netplay
