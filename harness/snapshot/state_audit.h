#pragma once

#include "harness/snapshot/replica.h"
#include "harness/snapshot/snapshot_sender.h"

namespace netplay {

/// A check for tests: after each snapshot, a client must have exactly the entities that the host sent it, with the
/// host's value in every field that was due. A difference throws std::logic_error. It copies every snapshot.
class StateAudit {
 public:
  StateAudit(const Protocol& protocol, const EntityTable& table) : protocol_(protocol), table_(table) {}

  void copy_snapshot(std::int64_t number) {  ///< Keeps the table's latest snapshot, to check clients against it later.
    constexpr std::size_t kMaxKept = 1024;
    if (published_.size() == kMaxKept) published_.pop_front();
    SnapshotCopy& snapshot = published_.recycle_back();
    snapshot.number = number;
    snapshot.words.assign(table_.all_words().begin(), table_.all_words().end());
    snapshot.views.resize(protocol_.scenario.player_count());
  }

  /// Records which entities the newest snapshot gives this player.
  void sent(std::uint32_t player, std::span<const SnapshotSender::ViewEntry> view) {
    std::vector<SentEntity>& shown = published_.back().views[player];
    shown.clear();
    for (const SnapshotSender::ViewEntry& entry : view)
      if (entry.generation != 0) shown.push_back({entry.slot, entry.generation});
  }

  /// Checks the client's replica against the copy of the snapshot that it has just decoded.
  void decoded(std::uint32_t player, const DecodedPart& part, const Replica& replica) {
    if (part.number < published_.front().number) return;
    const SnapshotCopy& snapshot = published_[static_cast<std::size_t>(part.number - published_.front().number)];
    std::ptrdiff_t shown_count = 0;
    for (const SentEntity& shown : snapshot.views[player]) {
      const RemoteEntity* entity = replica.find(shown.slot);
      // If the budget left changes out, only the client's own player and entities with a record must be up to date.
      const bool has_record = entity != nullptr && entity->exists() && entity->last_record_snapshot == part.number;
      if (!part.covers(shown.slot) || (!part.header.complete && shown.slot != player && !has_record)) continue;
      ++shown_count;
      if (!has_record && shown.slot != player && protocol_.thins_with_distance(protocol_.schema.kind_at(shown.slot)))
        continue;
      ensure(entity != nullptr && entity->exists() && entity->generation == shown.generation,
             "a client holds each entity that it was shown");
      FieldMask due = protocol_.due_fields(entity->kind_index, part.number);
      if (shown.slot == player) due = (due | protocol_.own_fields) & ~protocol_.forwarded_fields();
      while (due != 0) {
        const Field& field = entity->kind->layout.fields[pop_field(due)];
        const Word* held = &entity->words[field.first_word];
        ensure(std::equal(held, held + field.word_count,
                          &snapshot.words[table_.first_word(shown.slot) + field.first_word]),
               "a client's decoded state equals what the host sent");
      }
    }
    const auto is_held = [&](const RemoteEntity& entity) { return entity.exists() && part.covers(entity.slot); };
    ensure(!part.header.complete || std::ranges::count_if(replica.entities(), is_held) == shown_count,
           "a client holds no entity that is gone");
  }

 private:
  struct SentEntity {  ///< An entity that a snapshot tells a client to have.
    std::uint32_t slot = 0;
    std::uint8_t generation = 0;
  };
  struct SnapshotCopy {  ///< One snapshot as the host published it: all quantized state, and each client's entities.
    std::int64_t number = 0;
    std::vector<Word> words;
    std::vector<std::vector<SentEntity>> views;  ///< By player.
  };

  const Protocol& protocol_;
  const EntityTable& table_;  ///< The host's entities.
  Ring<SnapshotCopy> published_;
};

}  // namespace netplay
