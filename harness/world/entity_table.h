#pragma once

#include "harness/game/schema.h"
#include "netem/base/prefetch.h"

namespace netplay {

/// A slot's position and generation. The generation is 0 for an empty slot, and changes when a new entity takes it.
struct Placement {
  Vec3 position;
  std::uint8_t generation = 0;
};

/// The host's entities, indexed by slot: their current values, and their quantized words in the latest snapshot.
class EntityTable {
 public:
  explicit EntityTable(const Schema& schema);

  std::span<const Placement> placements() const { return placements_; }
  std::uint8_t generation(std::uint32_t slot) const { return placements_[slot].generation; }
  const Vec3& position(std::uint32_t slot) const { return placements_[slot].position; }
  double* values(std::uint32_t slot) { return values_.data() + rows_[slot].first_value; }
  const double* values(std::uint32_t slot) const { return values_.data() + rows_[slot].first_value; }
  std::span<const double> all_values() const { return values_; }
  std::size_t first_value(std::uint32_t slot) const { return rows_[slot].first_value; }
  /// The buffer for the entity's quantized words in the next snapshot. Fill it before calling `publish`.
  Word* staged_words(std::uint32_t slot) { return staged_words_.data() + rows_[slot].first_word; }

  /// Sets a slot's entity and position. An `identity` of 0 empties the slot, and a new one starts the next generation.
  void place(std::uint32_t slot, std::uint64_t identity, const Vec3& position) {
    Row& row = rows_[slot];
    if (identity != row.identity) [[unlikely]] {
      row.identity = identity;
      if (identity != 0) row.last_generation = static_cast<std::uint8_t>(row.last_generation % 255 + 1);
      placements_[slot].generation = identity == 0 ? 0 : row.last_generation;
    }
    placements_[slot].position = position;
  }
  std::uint64_t identity(std::uint32_t slot) const { return rows_[slot].identity; }

  /// Makes the staged words the contents of the snapshot with this number, and records which fields have changed.
  void publish(std::int64_t snapshot);
  const Word* words(std::uint32_t slot) const { return words_.data() + rows_[slot].first_word; }
  std::span<const Word> all_words() const { return words_; }
  std::size_t first_word(std::uint32_t slot) const { return rows_[slot].first_word; }
  /// Returns those of `fields` that have changed in any snapshot after number `snapshot`.
  FieldMask changed_since(std::uint32_t slot, FieldMask fields, std::int64_t snapshot) const {
    if (snapshot >= published_) return 0;
    if (published_ - snapshot <= std::int64_t{kRecentSnapshots}) [[likely]]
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
  FieldMask just_changed(std::uint32_t slot) const { return changed_[slot]; }  ///< In the latest snapshot.

 private:
  static constexpr std::size_t kRecentSnapshots = 8;

  struct Row {
    std::size_t first_value = 0;
    std::size_t first_word = 0;
    std::size_t first_field = 0;
    std::uint64_t identity = 0;
    std::uint8_t last_generation = 0;
  };

  const Schema& schema_;
  std::vector<Row> rows_;
  std::vector<Placement> placements_;
  std::vector<double> values_;
  std::vector<Word> staged_words_;
  std::vector<Word> words_;
  std::vector<FieldMask> changed_;
  /// For each slot: the fields that changed within the last 1, 2, 3, ... snapshots.
  std::vector<std::array<FieldMask, kRecentSnapshots>> recent_;
  std::vector<std::int64_t> changed_at_;  ///< For each field of each slot: the last snapshot in which it changed.
  std::int64_t published_ = -1;
};

}  // namespace netplay
