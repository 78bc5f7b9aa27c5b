#pragma once

#include "harness/snapshot/replica.h"

namespace netplay {

/// The remote entities as a client last drew them.
class Scene {
 public:
  explicit Scene(const Protocol& protocol) : kinds_(protocol.schema.kinds.size()), kind_ends_(kinds_.size()) {
    for (std::size_t index = 0; index < kinds_.size(); ++index) {
      const Kind& kind = protocol.schema.kinds[index];
      kinds_[index] = {protocol.is_scenery(kind), kind.rotation_field.has_value()};
    }
  }

  /// Draws each entity as it was at the time `moment_of(entity)`, which for scenery is `host_moment_ns`. It skips one
  /// whose first state is later than that.
  void draw(Replica& replica, Nanos host_moment_ns, const auto& moment_of) {
    const std::span<RemoteEntity> entities = replica.entities();
    if (seen_.size() < entities.size()) [[unlikely]] {
      seen_.resize(entities.size() + entities.size() / 4);
      drawn_.resize(seen_.size());
      if (std::ranges::any_of(kinds_, &DrawnKind::rotates)) rotations_.resize(seen_.size());
    }
    count_ = 0;
    std::size_t index = 0;
    for (DrawnKind& kind : kinds_) {
      const Replica::KindRange& range = replica.range_of(index);
      if (!kind.is_scenery) {
        draw_moving(entities.subspan(range.first, range.count), kind.rotates, moment_of);
      } else if (kind.first != count_ || kind.changes != range.changes || host_moment_ns >= kind.valid_until_ns) {
        kind.changes = range.changes;
        draw_scenery(kind, entities.subspan(range.first, range.count), host_moment_ns);
      } else {
        count_ = kind_ends_[index];
      }
      kind_ends_[index++] = count_;
    }
  }

  /// Overrides where an entity is drawn in this frame, such as with its predicted position.
  void move(std::uint32_t slot, const Vec3& position) {
    const std::span seen(seen_.data(), count_);
    const auto found = std::ranges::lower_bound(seen, slot, {}, &Seen::slot);
    if (found != seen.end() && found->slot == slot) found->position = position;
  }

  std::span<const Seen> seen() const { return {seen_.data(), count_}; }  ///< What the last frame drew, sorted by slot.
  /// For each entity in `seen`: the time of its newest state, and whether it still exists.
  std::span<const DrawnEntity> drawn() const { return {drawn_.data(), count_}; }
  std::span<const Quat> rotations() const { return rotations_; }  ///< Indexed like `seen`. Empty if no kind rotates.
  std::span<const std::size_t> kind_ends() const { return kind_ends_; }  ///< See `Frame::kind_ends`.

 private:
  struct DrawnKind {
    bool is_scenery = false, rotates = false;
    // Scenery stays in place until something about it changes.
    std::size_t first = 0;          ///< Where it starts in `seen_`.
    std::uint64_t changes = 0;      ///< `Replica::KindRange::changes` when it was drawn.
    Nanos valid_until_ns = kNever;  ///< When the next entity that the client already has is due to appear.
  };

  /// Member by member, because g++ would build a whole record on the stack, and then stall on reading it back.
  static void describe(DrawnEntity& drawn, const RemoteEntity& entity) {
    drawn.newest_ns = entity.buffer.newest_ns();
    drawn.exists = entity.exists();
    drawn.is_far = entity.is_far;
  }

  [[gnu::noinline]] void draw_moving(std::span<RemoteEntity> entities, bool rotates, const auto moment_of) {
    Seen* seen = seen_.data() + count_;
    DrawnEntity* drawn = drawn_.data() + count_;
    for (RemoteEntity& entity : entities) {
      const Nanos moment_ns = moment_of(entity);
      if (!entity.buffer.is_ready_for(moment_ns) && !entity.advance_to(moment_ns)) continue;
      if (rotates) [[unlikely]]
        rotations_[static_cast<std::size_t>(seen - seen_.data())] = entity.buffer.rotation_at(moment_ns);
      const auto [x, y, z] = entity.buffer.position_at(moment_ns);
      *seen = entity.seen;
      Vec3& last = entity.seen.position;
      seen->has_moved = x != last.x || y != last.y || z != last.z;
      seen->position.x = last.x = x;
      seen->position.y = last.y = y;
      seen->position.z = last.z = z;
      ++seen;
      describe(*drawn++, entity);
    }
    count_ = static_cast<std::size_t>(seen - seen_.data());
  }

  void draw_scenery(DrawnKind& kind, std::span<RemoteEntity> entities, Nanos moment_ns) {
    kind.first = count_;
    kind.valid_until_ns = kNever;
    Seen* seen = seen_.data() + count_;
    DrawnEntity* drawn = drawn_.data() + count_;
    for (RemoteEntity& entity : entities) {
      if (!entity.was_drawn) [[unlikely]] {
        if (moment_ns < entity.buffer.first_ns()) {
          kind.valid_until_ns = std::min(kind.valid_until_ns, entity.buffer.first_ns());
          continue;
        }
        entity.was_drawn = true;
        entity.seen.position = entity.newest_position();
      }
      *seen++ = entity.seen;
      describe(*drawn++, entity);
    }
    count_ = static_cast<std::size_t>(seen - seen_.data());
  }

  std::vector<DrawnKind> kinds_;
  std::vector<std::size_t> kind_ends_;
  std::vector<Seen> seen_;
  std::vector<DrawnEntity> drawn_;
  std::vector<Quat> rotations_;
  std::size_t count_ = 0;  ///< How many entities the last frame drew. The vectors may be longer.
};

}  // namespace netplay
