#pragma once

#include "harness/wire/protocol.h"
#include "harness/world/entity_table.h"
#include "netem/base/prefetch.h"

namespace netplay {

/// Caches the encoded entity records of one snapshot. Clients that need the same fields of an entity get the same bits,
/// so each record's body is encoded only once. Each thread has its own, aligned so that they share no line of the CPU
/// cache.
class alignas(64) RecordCache {
 public:
  explicit RecordCache(const Protocol& protocol)
      : protocol_(protocol), newest_of_slot_(protocol.schema.slot_count()), bodies_(1) {}

  void start_snapshot(std::int64_t number) {  ///< Empties the cache, if it has another snapshot's records.
    if (std::exchange(snapshot_, number) != number) count_and_clear();
  }
  /// Writes an entity's record. With no `fields` it despawns the entity, and with all of them it spawns the entity.
  void write(BitCursor& cursor, std::uint32_t slot, FieldMask fields, const EntityTable& table) {
    std::uint32_t index = newest_of_slot_[slot];
    while (index != 0 && bodies_[index].fields != fields) index = bodies_[index].older;
    Body& body = index != 0 ? bodies_[index] : encode(slot, fields, table);
    ++body.uses;
    write_packed(cursor, &words_[body.first_word], body.bits);
  }
  void warm_cache(std::uint32_t slot,
                  const EntityTable& table) const {  ///< Loads what `write` needs into the CPU cache.
    const std::uint32_t index = newest_of_slot_[slot];
    load_into_cache(index != 0 ? &words_[bodies_[index].first_word] : table.words(slot));
  }
  void move_bits_into(Ledger& ledger);  ///< Adds the bits of the records written since the last call.

 private:
  struct Body {  ///< One encoded record, without the slot number that comes before it.
    FieldMask fields = 0;
    std::uint32_t first_word = 0;  ///< Where the record's bits start in `words_`.
    std::uint32_t bits = 0;
    std::uint32_t slot = 0;
    std::uint32_t older = 0;  ///< The index of the previous body for the same slot, or 0.
    std::uint32_t uses = 0;   ///< How many packets the record was written to.
  };

  [[gnu::noinline]] Body& encode(std::uint32_t slot, FieldMask fields, const EntityTable& table);
  void count_and_clear();

  const Protocol& protocol_;
  Ledger ledger_{protocol_.labels.size()};
  std::int64_t snapshot_ = -1;
  std::vector<std::uint32_t> newest_of_slot_;  ///< For each slot: the index of its newest body, or 0.
  std::vector<Body> bodies_;                   ///< Index 0 is unused, and means "none".
  std::vector<Word> words_;                    ///< The encoded bits of all bodies.
  std::size_t words_used_ = 0;                 ///< How many of `words_` the current snapshot's bodies fill.
};

}  // namespace netplay
