#pragma once

#include "harness/observer/recorder.h"

namespace netplay {

/// Finds the entities that a client should draw, and does not. One is due from the first snapshot that has it in the
/// client's view until the first that does not, or for all its life if that falls between two snapshots.
class PresenceObserver {
 public:
  explicit PresenceObserver(Recorder& recorder);

  void joined(std::uint32_t player) { viewers_[player].emplace(); }
  void left(std::uint32_t player) { viewers_[player].reset(); }
  void tick_finished(std::int64_t tick, const EntityTable& table);
  void snapshot_published() { snapshot_ns_ = tick_ns_; }
  void view_chosen(std::uint32_t player, std::span<const std::uint32_t> visible, const EntityTable& table);
  void frame_drawn(std::uint32_t player, Nanos now_ns, const Frame& frame);

 private:
  struct Due {
    std::uint32_t slot = 0;
    std::uint8_t life = 0;
    bool was_drawn = false;
    Window during;
  };
  struct Viewer {
    std::vector<Due> due;  ///< In order of slot, and then of time.
    Nanos moment_ns = -kNever;
    /// What the last search found. It holds until that moment, while as many entities are drawn and none is missing.
    std::vector<double> due_by_kind;
    Nanos holds_until_ns = -kNever;
    std::size_t entities_drawn = 0;
  };
  struct Holder {
    Placement first;
    Nanos born_ns = 0;
  };

  void add_unpublished(std::uint32_t slot, const Holder& holder, const EntityTable& table);
  void search(std::uint32_t player, Nanos now_ns, std::span<const Seen> seen);

  Recorder& recorder_;
  const Schema& schema_;
  std::vector<std::optional<Viewer>> viewers_;
  std::vector<Holder> holders_;  ///< By slot.
  std::vector<Due> next_due_;
  Nanos tick_ns_ = 0;
  Nanos snapshot_ns_ = 0;
};

}  // namespace netplay
