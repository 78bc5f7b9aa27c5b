#pragma once

#include "harness/observer/recorder.h"

namespace netplay {

/// Counts the entities that a client should draw but does not. An entity is expected from the first snapshot that has
/// it in the client's view until the first that does not. One that lives between two snapshots counts too.
class PresenceObserver {
 public:
  explicit PresenceObserver(Recorder& recorder)
      : recorder_(recorder), viewers_(recorder.scenario.player_count()), occupants_(schema_.slot_count()) {}

  void joined(std::uint32_t player) { viewers_[player].emplace(); }
  void left(std::uint32_t player) { viewers_[player].reset(); }
  void tick_finished(std::int64_t tick, const EntityTable& table);
  void snapshot_published() { snapshot_ns_ = tick_ns_; }
  void view_chosen(std::uint32_t player, std::span<const std::uint32_t> visible, const EntityTable& table);
  void frame_drawn(std::uint32_t player, Nanos now_ns, const Frame& frame);

 private:
  struct ExpectedEntity {
    std::uint32_t slot = 0;
    std::uint8_t generation = 0;
    bool was_drawn = false;
    Window during;
  };
  struct Viewer {
    std::vector<ExpectedEntity> expected;  ///< Sorted by slot, and then by time.
    Nanos moment_ns = -kNever;
    /// The cached result of `search`. It is valid until `valid_until_ns`, if as many entities are drawn.
    std::vector<double> expected_by_kind;
    Nanos valid_until_ns = -kNever;
    std::size_t entities_drawn = 0;
  };
  /// The entity in a slot, and where and when it spawned.
  struct Occupant {
    Placement first;
    Nanos spawned_ns = 0;
  };

  void add_unpublished(std::uint32_t slot, const Occupant& occupant, const EntityTable& table);
  void search(std::uint32_t player, Nanos now_ns, std::span<const Seen> seen);

  Recorder& recorder_;
  const Schema& schema_ = recorder_.scenario.schema;
  std::vector<std::optional<Viewer>> viewers_;
  std::vector<Occupant> occupants_;  ///< By slot.
  std::vector<ExpectedEntity> next_expected_;
  Nanos tick_ns_ = 0;
  Nanos snapshot_ns_ = 0;
};

}  // namespace netplay
