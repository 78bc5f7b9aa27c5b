#pragma once

#include "harness/world/entity_table.h"
#include "netem/base/random.h"

namespace netplay {

/// Spawns, moves and removes the entities that a scenario declares in addition to the game's. Their paths are functions
/// of time, so they are the same at any tick rate. They stay at height 0, and collide only with the walls.
class DeclaredEntities {
 public:
  DeclaredEntities(const Schema& schema, std::uint64_t seed);

  /// Writes the entities of a kind that has a `motion` into the table. `seconds` must not decrease between calls.
  void advance(const Kind& kind, double seconds, EntityTable& table);

 private:
  /// The part of its path that an entity is on: a straight line, or a whole orbit.
  struct Leg {
    double from_seconds = 0;
    double until_seconds = 0;
    Vec3 start;
    Vec3 velocity;
    double start_radians = 0;  ///< For an orbit: the angle at `from_seconds`.
    Random random{0};
  };

  /// Picks a random start and direction for a new entity. `index` is within its kind, and `identity` seeds the choice.
  void start_path(const Kind& kind, std::uint32_t index, std::uint64_t identity, double born_seconds);
  /// Follows the entity's path to `seconds`, and writes its position, velocity and any rotation into `values`.
  void write_state_at(const Kind& kind, std::uint32_t slot, double seconds, double* values);

  std::uint64_t seed_;     ///< Seeds the spawn times and the paths.
  double half_extent_m_;   ///< The distance from the world's centre to each wall.
  std::vector<Leg> legs_;  ///< By slot: the entity's current part of its path.
};

}  // namespace netplay
