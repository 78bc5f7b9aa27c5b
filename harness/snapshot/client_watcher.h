#pragma once

#include "bots/bot.h"
#include "harness/snapshot/predictor.h"
#include "harness/snapshot/scene.h"

namespace netplay {

struct SampledCommand {
  std::int64_t number = 0;
  Nanos due_ns = 0;  ///< When its tick was due, which a hitch leaves earlier than now.
  Vec3 predicted;
  EffectMask effects = 0;
  /// What its first shot hit on the shooter's screen.
  const Seen* target = nullptr;
};

struct Reconciliation {
  std::int64_t snapshot = 0;
  std::int64_t applied = -1;
  Predictor::Outcome outcome;
  /// Its history still holds what the client believed of the commands up to `applied`.
  const Predictor* predictor = nullptr;
};

struct Frame {
  const PlaybackClock* clock = nullptr;  ///< Of the host's snapshots.
  std::span<const Seen> seen;
  std::span<const Drawn> drawn;
  bool has_own_player = false;
  Vec3 predicted;
  Vec3 smoothing_offset;
  /// The newest command whose outcome this frame shows.
  std::int64_t shown_command = -1;
};

/// Is told what clients do and believe, and cannot change it.
class ClientWatcher {
 public:
  virtual ~ClientWatcher() = default;
  virtual void command_sampled(std::uint32_t /*player*/, Nanos /*now_ns*/, const SampledCommand& /*command*/) {}
  /// A packet held commands from `first` to the newest. No later packet will hold any below `next_first`.
  virtual void commands_sent(std::uint32_t /*player*/, std::int64_t /*first*/, std::int64_t /*next_first*/,
                             bool /*arrives*/) {}
  virtual void unit_decoded(std::uint32_t /*player*/, const DecodedUnit& /*unit*/, const Replica& /*replica*/) {}
  virtual void unit_refused(std::uint32_t /*player*/, Decoded /*reason*/) {}
  virtual void round_trip_estimated(std::uint32_t /*player*/, Nanos /*round_trip_ns*/) {}
  virtual void reconciled(std::uint32_t /*player*/, Nanos /*now_ns*/, const Reconciliation& /*reconciliation*/) {}
  virtual void frame_drawn(std::uint32_t /*player*/, Nanos /*now_ns*/, const Frame& /*frame*/) {}
};

}  // namespace netplay
