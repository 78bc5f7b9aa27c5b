#pragma once

#include "harness/world/entity_table.h"

namespace netplay {

/// Interest management: finds the entities near a player. With a grid, the cost depends on those nearby, not on all.
class InterestGrid {
 public:
  struct Scratch {  ///< Each thread that searches needs its own.
    std::vector<std::uint32_t> slots;
    std::vector<std::uint64_t> marks;         ///< One bit for each visible slot. Reading the bits sorts the slots.
    std::vector<std::uint64_t> marked_words;  ///< One bit for each word of `marks` that is not 0.
  };

  explicit InterestGrid(double radius_m) : radius_m_(radius_m) {}  ///< With a radius of 0, every entity is visible.

  void rebuild(std::span<const Placement> placements);  ///< Puts each entity in its cell. The span is indexed by slot.
  /// The occupied slots within the radius of a position, sorted. The span is valid until `scratch` is next used.
  std::span<const std::uint32_t> visible_from(const Vec3& position, Scratch& scratch) const;

 private:
  struct Occupant {  ///< An entity in a cell of the grid.
    Vec3 position;
    std::uint32_t slot = 0;
  };

  std::uint32_t cell_along(double offset_m) const;  ///< The column or row at this distance from `corner_`.

  double radius_m_;
  std::vector<std::uint32_t> always_visible_;  ///< Entities with no finite position, or all of them if the radius is 0.
  std::vector<std::uint32_t> placed_;          ///< Scratch space for `rebuild`: the slots that go into a cell.
  Vec3 corner_;                                ///< The grid's lowest x and z.
  double cells_per_metre_ = 1;
  std::uint32_t cells_across_ = 1;          ///< The number of cells on each side of the square grid.
  std::vector<std::uint32_t> cells_;        ///< Scratch space for `rebuild`: the cell of each entity in `placed_`.
  std::vector<std::uint32_t> cell_starts_;  ///< For each cell: the index of its first entity in `occupants_`.
  std::vector<Occupant> occupants_;         ///< Sorted by cell.
  std::size_t slot_count_ = 0;
};

}  // namespace netplay
