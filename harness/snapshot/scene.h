#pragma once

#include "harness/snapshot/replica.h"

namespace netplay {

/// The remote entities as a client last drew them.
class Scene {
 public:
  explicit Scene(const Schema& schema)
      : rotates_(std::ranges::any_of(schema.kinds, [](const Kind& kind) { return kind.rotation_field.has_value(); })) {}

  /// Draws each entity as it was at the time `moment_of(entity)`. It skips one whose first state is later than that.
  void draw(std::span<RemoteEntity> entities, const auto& moment_of) {
    if (seen_.size() < entities.size()) [[unlikely]] {
      seen_.resize(entities.size() + entities.size() / 4);
      drawn_.resize(seen_.size());
      if (rotates_) rotations_.resize(seen_.size());
    }
    Seen* seen = seen_.data();
    DrawnEntity* drawn = drawn_.data();
    const bool rotates = rotates_;
    const RemoteEntity* const end = entities.data() + entities.size();
    for (RemoteEntity& entity : entities) {
      const Nanos moment_ns = moment_of(entity);
      if (end - &entity > kPrefetchDistance) (&entity)[kPrefetchDistance].buffer.prefetch_for_drawing(moment_ns);
      if (moment_ns < entity.buffer.first_ns()) continue;
      const Vec3 position = entity.buffer.position_at(moment_ns, [&]() -> std::optional<Vec3> {
        if (!entity.kind->velocity.exists()) return std::nullopt;
        return entity.kind->velocity.of_words(entity.words.data());
      });
      if (rotates && entity.kind->rotation_field) [[unlikely]]
        rotations_[static_cast<std::size_t>(seen - seen_.data())] = entity.buffer.rotation_at(moment_ns);
      *drawn++ = {entity.buffer.newest_ns(), position != entity.seen.position && entity.was_drawn, entity.exists(),
                  entity.is_far};
      *seen = entity.seen;
      seen++->position = entity.seen.position = position;
      entity.was_drawn = true;
    }
    count_ = static_cast<std::size_t>(seen - seen_.data());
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
  bool rotates_;  ///< Whether any kind has a rotation field.
  std::vector<Seen> seen_;
  std::vector<DrawnEntity> drawn_;
  std::vector<Quat> rotations_;
  std::size_t count_ = 0;  ///< How many entities the last frame drew. The vectors may be longer.
};

}  // namespace netplay
