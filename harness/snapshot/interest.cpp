#include "harness/snapshot/interest.h"

#include <numeric>
#include <utility>

#include "netem/base/sorted.h"

namespace netplay {
namespace {

/// With more, testing them costs each player more than searching a new grid would.
constexpr std::size_t kMaxStrays = 64;
constexpr double kRoundingMetres = 1e-3;  ///< Far more than the rounding errors that a slack can gather.

bool is_somewhere(const Vec3& position) { return std::isfinite(position.x + position.y + position.z); }

}  // namespace

// The limit is a little under half of the margin, so that rounding cannot hide an entity at the edge.
bool InterestGrid::has_drifted(const Vec3& from, const Vec3& to) const {
  const double limit_m = 0.49 * margin_m_;
  const bool is_near = distance_squared(from, to) <= limit_m * limit_m;
  return radius_m_ > 0 && !is_near;
}

void InterestGrid::follow_entities() {
  first_new_stray_ = strays_.size();
  longest_step_m_ = 0;
  for (std::size_t kind = 0; kind < schema_.kinds.size(); ++kind) {
    if (std::exchange(changes_seen_[kind], table_.occupant_changes(kind)) != table_.occupant_changes(kind))
      longest_step_m_ = HUGE_VAL;
    else if (radius_m_ <= 0 || schema_.kinds[kind].is_static())
      continue;
    follow(schema_.kinds[kind]);
  }
  if (strays_.size() > strays_at_rebuild_ + kMaxStrays) rebuild();
}

void InterestGrid::follow(const Kind& kind) {
  double longest_squared = 0;
  for (std::uint32_t slot = kind.first_slot; slot < kind.end_slot(); ++slot) {
    const auto& [position, generation] = table_.placements()[slot];
    if (generation == 0) continue;
    if (const Vec3 last = std::exchange(last_positions_[slot], position); last != position)
      longest_squared = std::max(longest_squared, distance_squared(last, position));
    Listing& listing = listings_[slot];
    if (listing.is_stray || (listing.is_in_cell && !has_drifted(listing.position, position))) continue;
    listing.is_stray = true;
    strays_.push_back(slot);
  }
  longest_step_m_ = std::max(longest_step_m_, std::sqrt(longest_squared));
}

std::uint32_t InterestGrid::cell_along(double offset_m) const {
  const double cell = offset_m * cells_per_metre_;
  return cell > 0 ? static_cast<std::uint32_t>(std::min(cell, static_cast<double>(cells_across_ - 1))) : 0;
}

void InterestGrid::rebuild() {
  ++grid_number_;
  strays_.clear();
  Vec3 corner;
  Vec3 far_corner;
  for (std::uint32_t slot = 0; slot < listings_.size(); ++slot) {
    const auto& [at, generation] = table_.placements()[slot];
    const bool fits_in_cell = radius_m_ > 0 && is_somewhere(at);
    listings_[slot] = {at, generation != 0 && fits_in_cell, generation != 0 && !fits_in_cell};
    if (listings_[slot].is_stray) strays_.push_back(slot);
    if (!listings_[slot].is_in_cell) continue;
    corner = {std::min(corner.x, at.x), 0, std::min(corner.z, at.z)};
    far_corner = {std::max(far_corner.x, at.x), 0, std::max(far_corner.z, at.z)};
  }
  strays_at_rebuild_ = strays_.size();
  if (radius_m_ <= 0) return;
  corner_ = corner;
  const double side_m = std::max(far_corner.x - corner_.x, far_corner.z - corner_.z);
  const double max_cells_across = 1 + std::sqrt(static_cast<double>(listings_.size()));
  cells_per_metre_ = 1 / std::max(radius_m_ / 2, side_m / max_cells_across);
  cells_across_ = static_cast<std::uint32_t>(std::min(max_cells_across, side_m * cells_per_metre_)) + 1;
  cell_starts_.assign(std::size_t{cells_across_} * cells_across_ + 1, 0);
  const auto start_of_cell = [&](const Vec3& at) -> std::uint32_t& {
    return cell_starts_[cell_along(at.z - corner.z) * cells_across_ + cell_along(at.x - corner.x)];
  };
  for (const Listing& listing : listings_)
    if (listing.is_in_cell) ++start_of_cell(listing.position);
  std::partial_sum(cell_starts_.begin(), cell_starts_.end(), cell_starts_.begin());
  occupants_.resize(cell_starts_.back());
  for (std::uint32_t slot = 0; slot < listings_.size(); ++slot)
    if (const Listing& listing = listings_[slot]; listing.is_in_cell)
      occupants_[--start_of_cell(listing.position)] = {listing.position, slot};
}

// The slots are sorted by setting bits in a bitmap, which is faster than std::sort. A second bitmap marks the words of
// the first that are not zero.
void InterestGrid::search(Viewer& viewer, const Vec3& position, Scratch& scratch) const {
  viewer.searched_at = position;
  viewer.searched_grid = grid_number_;
  scratch.generations.resize(listings_.size());
  scratch.marks.resize((listings_.size() + 63) / 64);
  scratch.marked_words.resize((scratch.marks.size() + 63) / 64);
  const auto mark = [&](std::uint32_t slot) {
    scratch.marks[slot / 64] |= std::uint64_t{1} << (slot % 64);
    scratch.marked_words[slot / 4096] |= std::uint64_t{1} << (slot / 64 % 64);
  };
  // What was in view stays listed, so that `update` sees it leave.
  for (const Nearby& viewed : viewer.nearby) {
    scratch.generations[viewed.slot] = viewed.generation;
    if (viewed.generation != 0) mark(viewed.slot);
  }
  std::ranges::for_each(strays_, mark);
  const double reach_m = radius_m_ + margin_m_;
  const Vec3 offset = position - corner_;
  const std::size_t first_column = cell_along(offset.x - reach_m);
  const std::size_t last_column = cell_along(offset.x + reach_m);
  const std::size_t last_row = cell_along(offset.z + reach_m);
  for (std::size_t row = cell_along(offset.z - reach_m); row <= last_row; ++row) {
    const std::uint32_t end = cell_starts_[row * cells_across_ + last_column + 1];
    for (std::uint32_t index = cell_starts_[row * cells_across_ + first_column]; index < end; ++index)
      if (distance_squared(occupants_[index].position, position) <= reach_m * reach_m) mark(occupants_[index].slot);
  }
  viewer.nearby.clear();
  for (std::uint32_t group = 0; group < scratch.marked_words.size(); ++group) {
    for (std::uint64_t words = std::exchange(scratch.marked_words[group], 0); words != 0;) {
      const std::uint32_t word = 64 * group + pop_field(words);
      for (std::uint64_t marks = std::exchange(scratch.marks[word], 0); marks != 0;) {
        const std::uint32_t slot = 64 * word + pop_field(marks);
        viewer.nearby.push_back({slot, std::exchange(scratch.generations[slot], 0)});
      }
    }
  }
}

ViewUpdate InterestGrid::update(Viewer& viewer, const Vec3& position, Scratch& scratch) const {
  if (viewer.searched_grid != grid_number_ || has_drifted(viewer.searched_at, position)) {
    search(viewer, position, scratch);
  } else if (first_new_stray_ < strays_.size()) {
    scratch.added.clear();
    for (const std::uint32_t slot : std::span(strays_).subspan(first_new_stray_))
      if (!std::ranges::binary_search(viewer.nearby, slot, {}, &Nearby::slot)) scratch.added.push_back({slot});
    merge_into(viewer.nearby, scratch.added, &Nearby::slot);
  }
  const double step_m = longest_step_m_ + distance(std::exchange(viewer.position, position), position);
  scratch.changes.clear();
  for (Nearby& nearby : viewer.nearby) {
    nearby.slack_m -= step_m;
    if (nearby.slack_m > kRoundingMetres) [[likely]]
      continue;
    const Placement& entity = table_.placements()[nearby.slot];
    const bool has_edge = entity.generation != 0 && radius_m_ > 0 && is_somewhere(entity.position);
    const double squared = has_edge ? distance_squared(entity.position, position) : 0;
    nearby.slack_m = has_edge ? std::abs(std::sqrt(squared) - radius_m_) : HUGE_VAL;
    const std::uint8_t generation = squared <= radius_m_ * radius_m_ ? entity.generation : 0;
    if (generation == nearby.generation) continue;
    if (nearby.generation == 0) ++viewer.entity_count;
    if (generation == 0) --viewer.entity_count;
    nearby.generation = generation;
    scratch.changes.push_back({nearby.slot, generation});
  }
  return {scratch.changes, viewer.entity_count};
}

}  // namespace netplay
