#pragma once

#include "harness/wire/protocol.h"
#include "harness/world/entity_table.h"
#include "netem/base/prefetch.h"

namespace netplay {

/// Caches the encoded entity records of one snapshot. Clients that need the same fields of an entity get the same bits,
/// so each record's body is encoded only once.
class RecordCache {
 public:
  explicit RecordCache(const Protocol& protocol)
      : protocol_(protocol), newest_of_slot_(protocol.schema.slot_count()), bodies_(1) {}

  /// Writes an entity's record. With no `fields` it despawns the entity, and with all of them it spawns the entity.
  void write(BitCursor& cursor, std::uint32_t slot, FieldMask fields, const EntityTable& table) {
    std::uint32_t index = newest_of_slot_[slot];
    while (index != 0 && bodies_[index].fields != fields) index = bodies_[index].older;
    Body& body = index != 0 ? bodies_[index] : encode(slot, fields, table);
    ++body.uses;
    write_packed(cursor, &words_[body.first_word], body.bits);
  }
  void prefetch(std::uint32_t slot, const EntityTable& table) const {  ///< Loads what `write` needs into the CPU cache.
    const std::uint32_t index = newest_of_slot_[slot];
    netplay::prefetch(index != 0 ? static_cast<const void*>(&bodies_[index]) : table.words(slot));
  }
  void close_snapshot(Ledger& ledger);  ///< Counts the written bits, and empties the cache. Call it after a snapshot.

 private:
  struct Body {  ///< One encoded record, without the slot number that comes before it.
    FieldMask fields = 0;
    std::size_t first_word = 0;  ///< Where the record's bits start in `words_`.
    std::size_t bits = 0;
    std::uint32_t slot = 0;
    std::uint32_t older = 0;  ///< The index of the previous body for the same slot, or 0.
    std::uint32_t uses = 0;   ///< How many packets the record was written to.
  };

  [[gnu::noinline]] Body& encode(std::uint32_t slot, FieldMask fields, const EntityTable& table);

  const Protocol& protocol_;
  std::vector<std::uint32_t> newest_of_slot_;  ///< For each slot: the index of its newest body, or 0.
  std::vector<Body> bodies_;                   ///< Index 0 is unused, and means "none".
  std::vector<Word> words_;                    ///< The encoded bits of all bodies.
  std::size_t words_used_ = 0;                 ///< How many of `words_` the current snapshot's bodies fill.
};

}  // namespace netplay
