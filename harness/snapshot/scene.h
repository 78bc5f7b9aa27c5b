#pragma once

#include "harness/snapshot/replica.h"

namespace netplay {

/// The remote entities as a client last drew them.
class Scene {
 public:
  explicit Scene(const Protocol& protocol) {
    for (std::size_t index = 0; index < protocol.schema.kinds.size(); ++index) {
      const Kind& kind = protocol.schema.kinds[index];
      rotates_ |= kind.rotation_field.has_value();
      if (protocol.is_scenery(kind)) scenery_.push_back({index});
    }
  }

  /// Draws each entity as it was at the time `moment_of(entity)`, which for scenery is `host_moment_ns`. It skips one
  /// whose first state is later than that.
  void draw(Replica& replica, Nanos host_moment_ns, const auto& moment_of) {
    const std::span<RemoteEntity> entities = replica.entities();
    if (seen_.size() < entities.size()) [[unlikely]] {
      seen_.resize(entities.size() + entities.size() / 4);
      drawn_.resize(seen_.size());
      if (rotates_) rotations_.resize(seen_.size());
    }
    count_ = 0;
    std::size_t next = 0;
    for (Scenery& scenery : scenery_) {
      const Replica::KindRange& range = replica.range_of(scenery.kind);
      draw_moving(entities.subspan(next, range.first - next), moment_of);
      if (scenery.first != count_ || scenery.changes != range.changes || host_moment_ns >= scenery.valid_until_ns) {
        scenery.changes = range.changes;
        draw_scenery(scenery, entities.subspan(range.first, range.count), host_moment_ns);
      }
      count_ = scenery.end;
      next = range.end;
    }
    draw_moving(entities.subspan(next), moment_of);
  }

  /// Overrides where an entity is drawn in this frame, such as with its predicted position.
  void move(std::uint32_t slot, const Vec3& position) {
    const std::span seen(seen_.data(), count_);
    const auto found = std::ranges::lower_bound(seen, slot, {}, &Seen::slot);
    if (found != seen.end() && found->slot == slot) found->position = position;
  }

  std::span<const Seen> seen() const { return {seen_.data(), count_}; }  ///< What the last frame drew, sorted by slot.
  /// For each entity in `seen`: the time of its newest state, whether it moved, and whether it still exists.
  std::span<const DrawnEntity> drawn() const { return {drawn_.data(), count_}; }
  std::span<const Quat> rotations() const { return rotations_; }  ///< Indexed like `seen`. Empty if no kind rotates.

 private:
  struct Scenery {  ///< One kind's part of the last frame, which stays in place until something about it changes.
    std::size_t kind = 0;
    std::size_t first = 0, end = 0;  ///< Where it is in `seen_`.
    std::uint64_t changes = 0;       ///< `Replica::KindRange::changes` when it was drawn.
    Nanos valid_until_ns = kNever;   ///< When the next entity that the client already has is due to appear.
  };

  [[gnu::noinline]] void draw_moving(std::span<RemoteEntity> entities, const auto moment_of) {
    Seen* seen = seen_.data() + count_;
    DrawnEntity* drawn = drawn_.data() + count_;
    const bool rotates = rotates_;
    for (RemoteEntity& entity : entities) {
      const Nanos moment_ns = moment_of(entity);
      if (!entity.buffer.is_ready_for(moment_ns) && !entity.advance_to(moment_ns)) continue;
      if (rotates && entity.kind->rotation_field) [[unlikely]]
        rotations_[static_cast<std::size_t>(seen - seen_.data())] = entity.buffer.rotation_at(moment_ns);
      const Vec3 position = entity.buffer.position_at(moment_ns);
      *drawn++ = {entity.buffer.newest_ns(), position != entity.seen.position, entity.exists(), entity.is_far};
      *seen++ = {position, entity.seen.slot, entity.seen.generation, entity.seen.is_player, entity.seen.can_be_hit};
      entity.seen.position = position;
    }
    count_ = static_cast<std::size_t>(seen - seen_.data());
  }

  void draw_scenery(Scenery& scenery, std::span<RemoteEntity> entities, Nanos moment_ns) {
    scenery.first = scenery.end = count_;
    scenery.valid_until_ns = kNever;
    for (RemoteEntity& entity : entities) {
      if (moment_ns < entity.buffer.first_ns()) {
        scenery.valid_until_ns = std::min(scenery.valid_until_ns, entity.buffer.first_ns());
        continue;
      }
      if (!std::exchange(entity.was_drawn, true)) entity.seen.position = entity.newest_position();
      drawn_[scenery.end] = {entity.buffer.newest_ns(), false, entity.exists(), false};
      seen_[scenery.end++] = entity.seen;
    }
  }

  std::vector<Scenery> scenery_;
  bool rotates_ = false;  ///< Whether any kind has a rotation field.
  std::vector<Seen> seen_;
  std::vector<DrawnEntity> drawn_;
  std::vector<Quat> rotations_;
  std::size_t count_ = 0;  ///< How many entities the last frame drew. The vectors may be longer.
};

}  // namespace netplay
