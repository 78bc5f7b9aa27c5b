#pragma once

#include <functional>

#include "harness/world/entity_table.h"

namespace netplay {

/// One call that changed a HostWorld. Repeating the same calls on a new world reproduces the same states.
struct WorldCall {
  /// The values are the record tags in run log files, so they must not change.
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

/// Is called after each change to a HostWorld, with the resulting entity table.
using WorldListener = std::function<void(const WorldCall& call, const EntityTable& table)>;

}  // namespace netplay
