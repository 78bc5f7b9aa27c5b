#pragma once

#include "harness/snapshot/lag_compensation.h"
#include "harness/snapshot/snapshot_sender.h"

namespace netplay {

/// One step of one player on the host.
struct AppliedCommand {
  std::uint32_t player = 0;
  /// -1 for a command that the host made up because it had none.
  std::int64_t number = -1;
  const double* input = nullptr;
  /// Where it left the player. For the last of a tick, that includes the world's step and any hits.
  const double* state = nullptr;
  EffectMask effects = 0;
};

struct ResolvedShot {
  std::uint32_t player = 0;
  std::int64_t command = -1;
  const LagCompensation::Rewind* rewind = nullptr;
  Nanos rewound_ns = 0;
  std::optional<std::uint32_t> victim;
  double behind_m = 0;
};

/// Is told what the host does, and cannot change it.
class HostWatcher {
 public:
  virtual ~HostWatcher() = default;
  virtual void command_dropped(std::uint32_t /*player*/, std::int64_t /*number*/) {}
  virtual void queue_sampled(std::uint32_t /*player*/, std::size_t /*depth*/) {}
  virtual void command_applied(Nanos /*now_ns*/, const AppliedCommand& /*command*/) {}
  virtual void shot_resolved(const ResolvedShot& /*shot*/) {}
  virtual void tick_finished(std::int64_t /*tick*/, const EntityTable& /*table*/) {}
  virtual void snapshot_published(std::int64_t /*number*/, const EntityTable& /*table*/) {}
  virtual void snapshot_sent(std::uint32_t /*player*/, std::int64_t /*number*/, const SentSnapshot& /*sent*/,
                             std::span<const SnapshotSender::Known> /*view*/) {}
};

}  // namespace netplay
