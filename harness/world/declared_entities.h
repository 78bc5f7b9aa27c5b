#pragma once

#include "harness/world/entity_table.h"
#include "netem/base/random.h"

namespace netplay {

/// Spawns, moves and ends the entities that a scenario declares. Their paths are laid out in seconds, so they are the
/// same at any tick rate. They stay at height 0, and meet nothing but the walls.
class DeclaredEntities {
 public:
  DeclaredEntities(const Schema& schema, std::uint64_t seed);

  /// Puts each where it is at this time, which must not go back.
  void advance(double seconds, EntityTable& table);

 private:
  /// A straight run, or the start of an orbit.
  struct Leg {
    double from_seconds = 0;
    double until_seconds = 0;
    Vec3 start;
    Vec3 velocity;
    double start_radians = 0;
    Random random{0};
  };

  void advance_kind(const Kind& kind, const Motion& motion, double seconds, EntityTable& table);
  void begin(const Kind& kind, const Motion& motion, std::uint32_t index, std::uint64_t identity, double born_seconds);
  void move(const Kind& kind, const Motion& motion, std::uint32_t slot, double seconds, double* values);

  const Schema& schema_;
  std::uint64_t seed_;
  double reach_m_;
  std::vector<Leg> legs_;  ///< By slot.
};

}  // namespace netplay
