#include "harness/snapshot/interest.h"

#include <numeric>
#include <utility>

namespace netplay {

std::uint32_t InterestGrid::cell_along(double offset_m) const {
  const double cell = offset_m * cells_per_metre_;
  return cell > 0 ? static_cast<std::uint32_t>(std::min(cell, static_cast<double>(cells_across_ - 1))) : 0;
}

void InterestGrid::rebuild(std::span<const Placement> placements) {
  always_visible_.clear();
  placed_.clear();
  Vec3 corner;
  Vec3 far_corner;
  for (std::uint32_t slot = 0; slot < placements.size(); ++slot) {
    const Vec3& at = placements[slot].position;
    if (placements[slot].generation == 0) continue;
    if (radius_m_ <= 0 || !std::isfinite(at.x + at.y + at.z)) {
      always_visible_.push_back(slot);
      continue;
    }
    placed_.push_back(slot);
    corner = {std::min(corner.x, at.x), 0, std::min(corner.z, at.z)};
    far_corner = {std::max(far_corner.x, at.x), 0, std::max(far_corner.z, at.z)};
  }
  if (radius_m_ <= 0) return;
  corner_ = corner;
  const double side_m = std::max(far_corner.x - corner_.x, far_corner.z - corner_.z);
  const double max_cells_across = 1 + std::sqrt(static_cast<double>(placements.size()));
  cells_per_metre_ = 1 / std::max(radius_m_ / 2, side_m / max_cells_across);
  cells_across_ = static_cast<std::uint32_t>(std::min(max_cells_across, side_m * cells_per_metre_)) + 1;
  cell_starts_.assign(std::size_t{cells_across_} * cells_across_ + 1, 0);
  cells_.resize(placed_.size());
  for (std::size_t index = 0; index < placed_.size(); ++index) {
    const Vec3 offset = placements[placed_[index]].position - corner_;
    cells_[index] = cell_along(offset.z) * cells_across_ + cell_along(offset.x);
    ++cell_starts_[cells_[index]];
  }
  std::partial_sum(cell_starts_.begin(), cell_starts_.end(), cell_starts_.begin());
  occupants_.resize(placed_.size());
  for (std::size_t index = 0; index < placed_.size(); ++index)
    occupants_[--cell_starts_[cells_[index]]] = {placements[placed_[index]].position, placed_[index]};
  slot_count_ = placements.size();
}

// The slots are sorted by setting bits in a bitmap, which is faster than std::sort. A second bitmap marks the words of
// the first that are not zero.
std::span<const std::uint32_t> InterestGrid::visible_from(const Vec3& position, Scratch& scratch) const {
  if (radius_m_ <= 0) return always_visible_;
  scratch.slots.resize(always_visible_.size() + occupants_.size() + 1);
  scratch.marks.resize((slot_count_ + 63) / 64);
  scratch.marked_words.resize((scratch.marks.size() + 63) / 64);
  std::uint32_t* const slots = scratch.slots.data();
  std::uint32_t* next = std::copy(always_visible_.begin(), always_visible_.end(), slots);
  const double reach_squared = radius_m_ * radius_m_;
  const Vec3 offset = position - corner_;
  const std::size_t first_column = cell_along(offset.x - radius_m_);
  const std::size_t last_column = cell_along(offset.x + radius_m_);
  const std::size_t last_row = cell_along(offset.z + radius_m_);
  for (std::size_t row = cell_along(offset.z - radius_m_); row <= last_row; ++row) {
    const std::uint32_t end = cell_starts_[row * cells_across_ + last_column + 1];
    for (std::uint32_t index = cell_starts_[row * cells_across_ + first_column]; index < end; ++index) {
      const Occupant& other = occupants_[index];
      *next = other.slot;
      next += distance_squared(other.position, position) <= reach_squared ? 1 : 0;
    }
  }
  for (const std::uint32_t slot : std::span(slots, next)) {
    scratch.marks[slot / 64] |= std::uint64_t{1} << (slot % 64);
    scratch.marked_words[slot / 4096] |= std::uint64_t{1} << (slot / 64 % 64);
  }
  next = slots;
  for (std::uint32_t group = 0; group < scratch.marked_words.size(); ++group) {
    for (std::uint64_t words = std::exchange(scratch.marked_words[group], 0); words != 0;) {
      const std::uint32_t word = 64 * group + pop_field(words);
      for (std::uint64_t marks = std::exchange(scratch.marks[word], 0); marks != 0;)
        *next++ = 64 * word + pop_field(marks);
    }
  }
  return {slots, next};
}

}  // namespace netplay
