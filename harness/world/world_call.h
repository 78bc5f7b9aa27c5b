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
    kDisplace = 'D',   ///< A player was teleported.
    kOverwrite = 'O',  ///< A player's state was replaced by the one that its client reported.
    kSettle = 'E',     ///< One entity was saved from the game and, if snapping is on, rounded.
    kStep = 'T',
    kHit = 'H',
    kSettleGame = 'A',  ///< Like kSettle, for all of the game's entities.
  };
  Type type = Type::kStep;        ///< Which function of HostWorld was called.
  std::uint32_t player = 0;       ///< The player concerned. For kHit, the shooter.
  std::uint32_t slot = 0;         ///< For kSettle, the entity. For kHit, the victim.
  const double* input = nullptr;  ///< For kApply, the command.
  const Word* words = nullptr;    ///< For kOverwrite, the player's quantized state.
  Vec3 vector{};                  ///< For kDisplace, the offset. For kHit, the shot's direction.
  std::uint64_t seed = 0;         ///< For kCreate, the world's seed.
};

/// Is called after each WorldCall, with the resulting entity table. A rollback with `load` is not reported.
using WorldListener = std::function<void(const WorldCall& call, const EntityTable& table)>;

}  // namespace netplay
