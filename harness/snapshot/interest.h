#pragma once

#include "harness/netcode/records.h"

namespace netplay {

/// Interest management: keeps track of which entities are near each player.
///
/// Little changes from one snapshot to the next. So a player's search of the grid reaches a margin beyond the radius,
/// and its result is used until the player has moved by half of that margin. An entity that has moved as far from its
/// place in the grid, or that is new, is a stray. Every player lists the strays, and many strays cause a new grid. A
/// listed entity is tested again only when it may have reached the edge of the view.
class InterestGrid {
 public:
  struct Nearby {
    std::uint32_t slot = 0;
    std::uint8_t generation = 0;  ///< That of the entity in this slot, if it is in view. Otherwise 0.
    double slack_m = 0;           ///< It is at least this far from the edge of the view.
  };
  struct Viewer {                  ///< What is kept for one player.
    std::vector<Nearby> nearby;    ///< The slots that may be in view, sorted.
    std::size_t entity_count = 0;  ///< How many of them are.
    Vec3 position, searched_at;
    std::int64_t searched_grid = -1;  ///< The `grid_number_` of that search.
  };
  struct Scratch {  ///< Each thread that searches needs its own.
    std::vector<Nearby> added;
    std::vector<ViewChange> changes;
    std::vector<std::uint8_t> generations;    ///< By slot. All are 0 between two searches.
    std::vector<std::uint64_t> marks;         ///< One bit for each slot found. Reading the bits sorts the slots.
    std::vector<std::uint64_t> marked_words;  ///< One bit for each word of `marks` that is not 0.
  };

  /// With a radius of 0, every entity is in view. So is one that has no finite position.
  InterestGrid(double radius_m, const Schema& schema, const EntityTable& table)
      : radius_m_(radius_m), schema_(schema), table_(table) {}

  void follow_entities();  ///< Call it once for each snapshot, and then `update` for every viewer.
  /// Finds what is within the radius of a position now. The result is valid until `scratch` is next used.
  ViewUpdate update(Viewer& viewer, const Vec3& position, Scratch& scratch) const;

 private:
  struct Occupant {  ///< An entity in a cell of the grid.
    Vec3 position;
    std::uint32_t slot = 0;
  };
  struct Listing {  ///< Where the grid has a slot. An empty slot is in no cell, and is no stray.
    Vec3 position;
    bool is_in_cell = false, is_stray = false;
  };

  bool has_drifted(const Vec3& from, const Vec3& to) const;
  void follow(const Kind& kind);
  void rebuild();                                   ///< Puts each entity in its cell.
  std::uint32_t cell_along(double offset_m) const;  ///< The column or row at this distance from `corner_`.
  void search(Viewer& viewer, const Vec3& position, Scratch& scratch) const;  ///< Refills `viewer.nearby`.

  double radius_m_;
  double margin_m_ = radius_m_ / 8;
  const Schema& schema_;
  const EntityTable& table_;
  std::vector<Vec3> last_positions_ = std::vector<Vec3>(schema_.slot_count());
  std::vector<std::uint64_t> changes_seen_ = std::vector<std::uint64_t>(schema_.kinds.size());  ///< By kind.
  double longest_step_m_ = 0;  ///< Of any entity since the last snapshot. Infinite if one has spawned or despawned.
  std::vector<Listing> listings_ = std::vector<Listing>(schema_.slot_count());  ///< By slot.
  std::vector<std::uint32_t> strays_;
  std::size_t first_new_stray_ = 0;  ///< Those from here on are new in this snapshot, and sorted.
  std::size_t strays_at_rebuild_ = 0;
  std::int64_t grid_number_ = 0;
  Vec3 corner_;  ///< The grid's lowest x and z.
  double cells_per_metre_ = 1;
  std::uint32_t cells_across_ = 1;                ///< The number of cells on each side of the square grid.
  std::vector<std::uint32_t> cell_starts_{0, 0};  ///< For each cell: the index of its first entity in `occupants_`.
  std::vector<Occupant> occupants_;               ///< Sorted by cell.
};

}  // namespace netplay
