#pragma once

#include "harness/game/schema.h"

namespace netplay {

/// A table with more slots leaves the CPU cache between two uses, so it pays to load the needed ones all at once.
constexpr std::uint32_t kSlotsInCache = 2000;

/// Where the entity in one slot is, and which of the slot's successive entities it is.
struct Placement {
  Vec3 position;                ///< In metres. x is infinite for one of the game's entities that has no position.
  std::uint8_t generation = 0;  ///< 0 for an empty slot. It changes when a new entity takes the slot.
};

/// The host's entities, indexed by slot: their current values, and their quantized words in the latest snapshot.
class EntityTable {
 public:
  explicit EntityTable(const Schema& schema);

  std::span<const Placement> placements() const { return placements_; }  ///< Indexed by slot.
  std::uint8_t generation(std::uint32_t slot) const { return placements_[slot].generation; }
  const Vec3& position(std::uint32_t slot) const { return placements_[slot].position; }
  /// The fields of the entity in this slot, with one double for each component.
  double* values(std::uint32_t slot) { return values_.data() + slots_[slot].first_value; }
  const double* values(std::uint32_t slot) const { return values_.data() + slots_[slot].first_value; }
  std::span<const double> all_values() const { return values_; }  ///< Every slot's unpacked fields, in slot order.
  std::size_t first_value(std::uint32_t slot) const { return slots_[slot].first_value; }  ///< In `all_values`.
  /// The buffer for the entity's quantized words in the next snapshot. Fill it before calling `publish`.
  Word* staged_words(std::uint32_t slot) {
    is_staged_[slot] = 1;
    return staged_words_.data() + slots_[slot].first_word;
  }

  /// Sets a slot's entity and position. An `identity` of 0 empties the slot, and a new one starts the next generation.
  void place(std::uint32_t slot, std::uint64_t identity, const Vec3& position) {
    SlotInfo& info = slots_[slot];
    if (identity != info.identity) [[unlikely]] {
      info.identity = identity;
      ++occupant_changes_[schema_.kind_of_slot[slot]];
      if (identity != 0) info.last_generation = static_cast<std::uint8_t>(info.last_generation % 255 + 1);
      placements_[slot].generation = identity == 0 ? 0 : info.last_generation;
    }
    placements_[slot].position = position;
  }
  std::uint64_t identity(std::uint32_t slot) const { return slots_[slot].identity; }  ///< 0 for an empty slot.
  /// Counts a kind's spawns and despawns. While it stays the same, nobody needs to look for those slot by slot.
  std::uint64_t occupant_changes(std::size_t kind) const { return occupant_changes_[kind]; }

  /// Makes the staged words the contents of the snapshot with this number, and records which fields have changed.
  void publish(std::int64_t snapshot);
  /// The quantized fields of the entity in this slot, as they are in the latest snapshot.
  const Word* words(std::uint32_t slot) const { return words_.data() + slots_[slot].first_word; }
  std::span<const Word> all_words() const { return words_; }  ///< Every entity, quantized, in the latest snapshot.
  std::size_t first_word(std::uint32_t slot) const { return slots_[slot].first_word; }  ///< In `all_words`.
  /// Returns those of `fields` that have changed in any snapshot after number `snapshot`.
  FieldMask changed_since(std::uint32_t slot, FieldMask fields, std::int64_t snapshot) const;
  /// The same for all fields, by slot. It is empty unless `snapshot` is one of the 8 before the latest.
  std::span<const FieldMask> recent_changes(std::int64_t snapshot) const {
    if (snapshot >= published_ || published_ - snapshot > std::int64_t{kRecentSnapshots}) return {};
    return changes_after_[static_cast<std::size_t>(snapshot) % kRecentSnapshots];
  }

 private:
  static constexpr std::size_t kRecentSnapshots = 8;  ///< How many snapshots back `changes_after_` covers.

  struct SlotInfo {               ///< Where one slot's data starts in the shared arrays, and which entity it holds.
    std::size_t first_value = 0;  ///< An index in `values_`.
    std::size_t first_word = 0;   ///< An index in `words_` and `staged_words_`.
    std::size_t first_field = 0;  ///< An index in `changed_at_`.
    std::uint64_t identity = 0;   ///< Tells apart the entities that use this slot in turn. 0 if it is empty.
    std::uint8_t last_generation = 0;  ///< From 1 to 255 once used. It is kept while the slot is empty.
  };

  /// Copies a slot's staged words into `words_`, and returns the fields that this changed.
  FieldMask take_staged_words(std::uint32_t slot, const Layout& layout);

  const Schema& schema_;
  std::vector<SlotInfo> slots_;
  std::vector<Placement> placements_;
  std::vector<double> values_;
  std::vector<Word> staged_words_;       ///< The quantized state for the next snapshot.
  std::vector<Word> words_;              ///< The quantized state in the latest snapshot.
  std::vector<std::uint8_t> is_staged_;  ///< By slot: whether its staged words may have changed since `publish`.
  std::vector<std::uint64_t> occupant_changes_;  ///< By kind.
  /// For each recent snapshot, and each slot: the fields that have changed in any later snapshot.
  std::array<std::vector<FieldMask>, kRecentSnapshots> changes_after_;
  std::vector<std::int64_t> changed_at_;  ///< For each field of each slot: the last snapshot in which it changed.
  std::int64_t published_ = -1;           ///< The number of the latest snapshot, or -1.
};

}  // namespace netplay
