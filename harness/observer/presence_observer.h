#pragma once

#include "harness/observer/recorder.h"
#include "netem/base/ring.h"
#include "netem/os/thread_team.h"

namespace netplay {

/// Counts the entities that a client should draw but does not. An entity is expected from the first snapshot that has
/// it in the client's view until the first that does not. One that lives between two snapshots counts too.
class PresenceObserver {
 public:
  PresenceObserver(Recorder& recorder, const ThreadTeam& team)
      : recorder_(recorder),
        viewers_(recorder.scenario.player_count()),
        occupants_(schema_.slot_count()),
        entering_(team) {}

  void joined(std::uint32_t player) { viewers_[player].emplace(); }
  void left(std::uint32_t player) { viewers_[player].reset(); }
  void tick_finished(std::int64_t tick, const EntityTable& table);  ///< Notes entities that spawned or vanished.
  void snapshot_published() { snapshot_ns_ = tick_ns_; }  ///< Notes that the host's latest tick made a snapshot.
  /// From this tick on, expects the player to draw what is now in these slots, and no longer what was.
  void view_changed(std::uint32_t player, std::span<const ViewChange> changes);
  void frame_drawn(std::uint32_t player, Nanos now_ns, const Frame& frame);  ///< Counts expected and missing entities.

 private:
  struct ExpectedEntity {  ///< An entity that one client should draw for a span of time.
    std::uint32_t slot = 0;
    std::uint8_t generation = 0;
    bool was_drawn = false;
    Window during;  ///< When the client should show the entity, in host time. Ends at kNever while in view.
  };
  struct PastFrame {
    Nanos drawn_at_ns = 0;
    Nanos moment_ns = 0;  ///< The host time that the frame showed.
  };
  struct Viewer {                          ///< What one client should be drawing.
    std::vector<ExpectedEntity> expected;  ///< Sorted by slot, and then by time.
    Nanos first_end_ns = kNever;           ///< The earliest time at which one of those ends.
    Nanos moment_ns = -kNever;             ///< The host time that the client's latest frame showed.
    std::vector<double> expected_by_kind;  ///< How many entities of each kind it should draw. This is a cache.
    Nanos valid_until_ns = -kNever;        ///< The cache is stale once `moment_ns` reaches this time.
    std::size_t entities_drawn = 0;        ///< How many were drawn when the cache was filled. A change makes it stale.
    /// The frames that showed a moment after the host's latest snapshot. They may lack an entity that is still alive.
    Ring<PastFrame> frames_past_snapshot;
  };
  struct Occupant {  ///< The entity in a slot, and where and when it spawned.
    Placement first;
    Nanos spawned_ns = 0;
  };

  /// Expects each client in range to draw an entity that spawned after the last snapshot and has just vanished.
  /// Only now is it known that no snapshot will have it, so this also counts it in the frames that were already drawn.
  void expect_short_lived(std::uint32_t slot, const Occupant& occupant, const EntityTable& table);
  void count_as_missing(std::uint32_t player, Nanos now_ns, const ExpectedEntity& entity);  ///< For one frame.
  /// Counts the expected entities that a frame's `seen` lacks, and refills the viewer's `expected_by_kind`.
  void count_missing_entities(std::uint32_t player, Nanos now_ns, const Frame& frame);

  Recorder& recorder_;
  const Schema& schema_ = recorder_.scenario.schema;
  std::vector<std::optional<Viewer>> viewers_;
  std::vector<Occupant> occupants_;                                                             ///< By slot.
  std::vector<std::uint64_t> changes_seen_ = std::vector<std::uint64_t>(schema_.kinds.size());  ///< By kind.
  PerSlice<std::vector<ExpectedEntity>> entering_;  ///< Scratch space for what a viewer's `expected` gains.
  Nanos tick_ns_ = 0;                               ///< The time of the host's latest tick.
  Nanos snapshot_ns_ = 0;                           ///< The time of the host's latest snapshot.
};

}  // namespace netplay
