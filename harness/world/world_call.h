#pragma once

#include <functional>

#include "harness/world/entity_table.h"

namespace netplay {

/// One thing that has been done to the host's world. Doing the same things to a new world gives the same states.
struct WorldCall {
  /// The values are the tags of a run log's records, so they cannot change.
  enum class Type : std::uint8_t {
    kCreate = 'R',
    kJoin = 'J',
    kLeave = 'L',
    kApply = 'C',
    kDisplace = 'D',
    kOverwrite = 'O',
    kSettle = 'E',
    kStep = 'T',
    kHit = 'H',
    kSettleGame = 'A',
  };
  Type type = Type::kStep;
  std::uint32_t player = 0;
  std::uint32_t slot = 0;
  const double* input = nullptr;
  const Word* words = nullptr;
  Vec3 vector{};
  std::uint64_t seed = 0;
};

/// Is given the table as the call left it.
using WorldListener = std::function<void(const WorldCall& call, const EntityTable& table)>;

}  // namespace netplay
