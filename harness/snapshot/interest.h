#pragma once

#include "harness/world/entity_table.h"

namespace netplay {

/// Finds the entities that a client is told of. A grid keeps the cost in step with what is near, not with the world.
class Interest {
 public:
  /// A radius of 0 sees everything.
  explicit Interest(double radius_m) : radius_m_(radius_m) {}

  void rebuild(std::span<const Placement> placements);
  /// The live slots within the radius, in order. Valid until the next call.
  std::span<const std::uint32_t> visible_from(const Vec3& position);

 private:
  struct Occupant {
    Vec3 position;
    std::uint32_t slot = 0;
  };

  std::uint32_t cell_along(double offset_m) const;

  double radius_m_;
  std::vector<std::uint32_t> everywhere_;  ///< Live slots; under a radius, only those with no position.
  std::vector<std::uint32_t> visible_;
  Vec3 corner_;
  double cells_per_metre_ = 1;
  std::uint32_t cells_across_ = 1;
  std::vector<std::uint32_t> cells_;  ///< Of each of `visible_`, while it is rebuilt.
  std::vector<std::uint32_t> cell_starts_;
  std::vector<Occupant> occupants_;  ///< In order of cell.
  std::vector<std::uint64_t> marks_;
  std::vector<std::uint64_t> marked_words_;
};

}  // namespace netplay
