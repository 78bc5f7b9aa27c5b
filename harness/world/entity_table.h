#pragma once

#include "harness/game/schema.h"
#include "netem/base/prefetch.h"

namespace netplay {

/// Where an entity is. `life` is 0 for an empty slot, and tells one holder of a slot from the next.
struct Placement {
  Vec3 position;
  std::uint8_t life = 0;
};

/// The host's entities by slot: their values now, and their words as last published to snapshots.
class EntityTable {
 public:
  explicit EntityTable(const Schema& schema);

  std::span<const Placement> placements() const { return placements_; }
  std::uint8_t life(std::uint32_t slot) const { return placements_[slot].life; }
  const Vec3& position(std::uint32_t slot) const { return placements_[slot].position; }
  double* values(std::uint32_t slot) { return values_.data() + rows_[slot].first_value; }
  const double* values(std::uint32_t slot) const { return values_.data() + rows_[slot].first_value; }
  std::span<const double> all_values() const { return values_; }
  std::size_t first_value(std::uint32_t slot) const { return rows_[slot].first_value; }
  /// Scratch for the owner of the slot to fill in before `publish`.
  Word* draft(std::uint32_t slot) { return drafts_.data() + rows_[slot].first_word; }

  /// `identity` is 0 for an empty slot. A new one begins a new life.
  void place(std::uint32_t slot, std::uint64_t identity, const Vec3& position) {
    Row& row = rows_[slot];
    if (identity != row.identity) [[unlikely]] {
      row.identity = identity;
      if (identity != 0) row.last_life = static_cast<std::uint8_t>(row.last_life % 255 + 1);
      placements_[slot].life = identity == 0 ? 0 : row.last_life;
    }
    placements_[slot].position = position;
  }
  std::uint64_t identity(std::uint32_t slot) const { return rows_[slot].identity; }

  /// Makes the drafts the contents of a snapshot, and notes which fields that changes.
  void publish(std::int64_t snapshot);
  const Word* words(std::uint32_t slot) const { return words_.data() + rows_[slot].first_word; }
  std::span<const Word> all_words() const { return words_; }
  std::size_t first_word(std::uint32_t slot) const { return rows_[slot].first_word; }
  /// Of these fields, the ones that have changed in a later snapshot than this one.
  FieldMask changed_since(std::uint32_t slot, FieldMask fields, std::int64_t snapshot) const {
    if (snapshot >= published_) return 0;
    if (published_ - snapshot <= std::int64_t{kRecent}) [[likely]]
      return fields & recent_[slot][static_cast<std::size_t>(published_ - snapshot - 1)];
    FieldMask changed = 0;
    const std::int64_t* changed_at = &changed_at_[rows_[slot].first_field];
    while (fields != 0) {
      const unsigned field = pop_field(fields);
      changed |= static_cast<FieldMask>(changed_at[field] > snapshot) << field;
    }
    return changed;
  }
  void prefetch_changes(std::uint32_t slot) const { prefetch(&recent_[slot]); }
  FieldMask just_changed(std::uint32_t slot) const { return changed_[slot]; }

 private:
  static constexpr std::size_t kRecent = 8;

  struct Row {
    std::size_t first_value = 0;
    std::size_t first_word = 0;
    std::size_t first_field = 0;
    std::uint64_t identity = 0;
    std::uint8_t last_life = 0;
  };

  const Schema& schema_;
  std::vector<Row> rows_;
  std::vector<Placement> placements_;
  std::vector<double> values_;
  std::vector<Word> drafts_;
  std::vector<Word> words_;
  std::vector<FieldMask> changed_;
  /// What has changed within the last snapshot, the last two, and so on.
  std::vector<std::array<FieldMask, kRecent>> recent_;
  std::vector<std::int64_t> changed_at_;
  std::int64_t published_ = -1;
};

}  // namespace netplay
