#pragma once

#include "harness/snapshot/replica.h"

namespace netplay {

/// The remote entities as a client last drew them.
class Scene {
 public:
  explicit Scene(const Schema& schema)
      : rotates_(std::ranges::any_of(schema.kinds, [](const Kind& kind) { return kind.rotation_field.has_value(); })) {}

  /// `moment_of` gives the moment at which to draw an entity.
  void draw(std::span<RemoteEntity> entities, const auto& moment_of) {
    if (seen_.size() < entities.size()) [[unlikely]] {
      seen_.resize(entities.size() + entities.size() / 4);
      drawn_.resize(seen_.size());
      if (rotates_) rotations_.resize(seen_.size());
    }
    Seen* seen = seen_.data();
    Drawn* drawn = drawn_.data();
    const bool rotates = rotates_;
    const RemoteEntity* const end = entities.data() + entities.size();
    for (RemoteEntity& entity : entities) {
      const Nanos moment_ns = moment_of(entity);
      if (end - &entity > kLookAhead) (&entity)[kLookAhead].track.prefetch_for_drawing(moment_ns);
      if (moment_ns < entity.track.first_ns()) continue;
      const Vec3 position = entity.track.position_at(moment_ns, [&]() -> std::optional<Vec3> {
        if (!entity.kind->velocity.exists()) return std::nullopt;
        return entity.kind->velocity.of_words(entity.words.data());
      });
      if (rotates && entity.kind->rotation_field) [[unlikely]]
        rotations_[static_cast<std::size_t>(seen - seen_.data())] = entity.track.rotation_at(moment_ns);
      *drawn++ = {entity.track.newest_ns(), position != entity.seen.position && entity.was_drawn, entity.exists()};
      *seen = entity.seen;
      seen++->position = entity.seen.position = position;
      entity.was_drawn = true;
    }
    count_ = static_cast<std::size_t>(seen - seen_.data());
  }

  /// Draws an entity of this frame elsewhere.
  void move(std::uint32_t slot, const Vec3& position) {
    const std::span seen(seen_.data(), count_);
    const auto found = std::ranges::lower_bound(seen, slot, {}, &Seen::slot);
    if (found != seen.end() && found->slot == slot) found->position = position;
  }

  /// In order of slot.
  std::span<const Seen> seen() const { return {seen_.data(), count_}; }
  std::span<const Drawn> drawn() const { return {drawn_.data(), count_}; }

  std::span<const Quat> rotations() const { return rotations_; }

 private:
  bool rotates_;
  std::vector<Seen> seen_;
  std::vector<Drawn> drawn_;
  std::vector<Quat> rotations_;
  std::size_t count_ = 0;
};

}  // namespace netplay
