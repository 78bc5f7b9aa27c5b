#pragma once

#include "harness/snapshot/interpolation_buffer.h"
#include "harness/snapshot/playback_clock.h"
#include "harness/wire/protocol.h"

namespace netplay {

struct RemoteEntity {  ///< A client's copy of one entity. Its Replica's memory pool owns its arrays.
  RemoteEntity(MemoryPool& memory, const Kind& of, const InterpolationSettings& settings)
      : buffer(memory, settings.buffer_snapshots, settings.max_extrapolation_ns, of.rotation_field.has_value()),
        kind(&of),
        words(memory.make<Word>(of.layout.word_count)) {}

  Seen seen;  ///< The entity's position and identity as last drawn, which is what a bot sees.
  std::uint32_t slot = 0;
  std::uint8_t generation = 0;  ///< Tells apart the entities that use this slot one after another.
  std::uint8_t kind_index = 0;  ///< An index into `Schema::kinds`.
  bool was_drawn = false;       ///< Whether any frame has drawn the entity since it spawned.
  bool is_scenery = false;      ///< See `Protocol::is_scenery`.
  bool is_far = false;          ///< Whether snapshots.distance_rates may thin its updates.
  /// Whether snapshots feed `buffer`. False for the own player, a relayed player, a kind with no position, and
  /// scenery once it has its first state.
  bool interpolates_snapshots = false;
  /// The time of the snapshot that despawned it. The client draws it until playback reaches that time.
  Nanos despawn_ns = kNever;
  InterpolationBuffer buffer;
  const Kind* kind;
  std::int64_t last_record_snapshot = 0;  ///< The newest snapshot that had a record of it.
  Word* words;                            ///< The newest received value of each field, quantized.
  PlaybackClock* clock = nullptr;         ///< Only for a relayed player, whose states have its own client's timestamps.

  bool exists() const { return despawn_ns == kNever; }  ///< False once the entity has despawned, even if still drawn.
  Vec3 newest_position() const { return kind->position.of_words(words); }
  /// Adds the pose in `words` to `buffer`.
  [[gnu::always_inline]] void buffer_state(Nanos stamp_ns) {
    if (buffer.insert(stamp_ns, kind->position.of_words(words)) && kind->rotation_field) buffer_rotation();
  }
  void buffer_rotation();  ///< Sets the rotation of the newest state in `buffer`, from `words`.
  /// Makes `buffer` ready to draw this moment. Returns false if the entity's first state is later.
  [[gnu::always_inline]] bool advance_to(Nanos moment_ns) {
    if (!was_drawn && moment_ns < buffer.first_ns()) return false;
    buffer.advance_to(moment_ns, [&] {
      return kind->velocity.exists() ? std::optional(kind->velocity.of_words(words)) : std::nullopt;
    });
    // To appear is not to move.
    if (!was_drawn) [[unlikely]]
      seen.position = buffer.position_at(moment_ns);
    was_drawn = true;
    return true;
  }
};

struct DecodedPart {  ///< The header of a snapshot that a client has decoded, or of one part of a split snapshot.
  SnapshotHeader header;
  std::int64_t number = 0;            ///< The snapshot's number, with its wraparound undone.
  bool is_first_of_snapshot = false;  ///< Whether no other part of this snapshot was decoded before it.

  /// Whether the slot is in this part's range. A snapshot that is not split covers every slot.
  bool covers(std::uint32_t slot) const { return header.first_slot <= slot && slot < header.end_slot; }
};

class Replica {  ///< A client's copy of the world. It contains only what the client has decoded from packets.
 public:
  using Entities = std::vector<RemoteEntity>;

  struct KindRange {  ///< Where the entities of one kind are in `entities()`.
    std::size_t first = 0, end = 0;
    std::size_t count = 0;      ///< Unlike those, it includes what the part being read has spawned.
    std::uint64_t changes = 0;  ///< Counts their spawns, despawns and removals.
  };

  Replica(const Protocol& protocol, std::uint32_t player)
      : protocol_(protocol), player_(player), ranges_(protocol.schema.kinds.size()), spares_(ranges_.size()) {}

  /// Decodes a snapshot whose packet type has been read. After a missing baseline or a malformed record, the
  /// acknowledgement asks for a full snapshot, and deltas are refused until one arrives.
  DecodeResult decode(BitReader& reader, DecodedPart& part);
  /// The acknowledgement to send. The caller fills in how long it was held.
  const Acknowledgement& acknowledgement() const { return ack_; }

  /// Sorted by slot, with despawned entities that are still drawn. `decode` and `forget_until` invalidate the span.
  std::span<const RemoteEntity> entities() const { return entities_; }
  std::span<RemoteEntity> entities() { return entities_; }
  const KindRange& range_of(std::size_t kind) const { return ranges_[kind]; }
  const RemoteEntity* find(std::uint32_t slot) const;  ///< Null if the client has no entity in that slot.
  RemoteEntity* find(std::uint32_t slot) { return const_cast<RemoteEntity*>(std::as_const(*this).find(slot)); }
  /// Under client authority, snapshots do not move the client's own player, so the client says where that is.
  void place_own_player(const Vec3& position) { own_position_ = position; }
  void warm_cache() const;  ///< Loads the moving entities into the CPU cache.
  /// Removes the entities that despawned at or before this moment.
  void forget_until(Nanos moment_ns) {
    if (moment_ns >= first_despawn_ns_) remove_despawned(moment_ns);
  }

 private:
  std::size_t index_of(std::uint32_t slot) const;  ///< Where the slot is in `entities_`, or would be inserted.
  bool is_outdated_or_duplicate(const DecodedPart& part) const;  ///< One snapshot's parts may come in any order.
  /// Whether the client has the snapshot that this part is a delta against, and is not waiting for a full snapshot.
  bool can_decode_delta(const DecodedPart& part) const;
  bool read_records(BitReader reader, const DecodedPart& part, Nanos stamp_ns);  ///< False if a record is malformed.
  /// `held` is the entity that is in the slot already, or null. It is reused.
  [[gnu::noinline]] RemoteEntity& spawn(RemoteEntity* held, std::uint32_t slot, std::uint8_t generation);
  [[gnu::always_inline]] inline void handle_record(RemoteEntity& entity, FieldMask fields, const DecodedPart& part,
                                                   Nanos stamp_ns) const;
  /// Whether the send rate of the entity's position lets the snapshot being decoded include that position.
  bool is_position_due(const RemoteEntity& entity) const {
    return ((kinds_with_position_due_ >> entity.kind_index) & 1U) != 0;
  }
  void mark_far_entities();
  /// Whether a snapshot would have a record of the entity if it had changed, as far as its distance decides that.
  bool is_in_turn(const RemoteEntity& entity, std::int64_t snapshot) const {
    return !entity.is_far ||
           protocol_.far_snapshots.is_surely_due(own_position_, entity.newest_position(), snapshot + entity.slot);
  }
  void find_ranges();  ///< Call it after entities were added or removed.
  /// Handles the entities from `next` on that are below `slot`, which the part leaves out. Returns the one after them.
  /// One has despawned if the host has reset since its last record. Otherwise, if its position was due and the snapshot
  /// is complete, it has not moved.
  RemoteEntity* pass_over(RemoteEntity* next, std::uint32_t slot, const DecodedPart& part, Nanos stamp_ns);
  void despawn(RemoteEntity& entity, Nanos stamp_ns);  ///< Marks the entity gone from `stamp_ns`. Removal is later.
  void record_for_ack(const DecodedPart& part);        ///< Marks the part as received.
  void remove_despawned(Nanos moment_ns);  ///< Moves the entities that despawned by this moment into `spares_`.

  const Protocol& protocol_;
  std::uint32_t player_;  ///< The slot of this client's own player.
  Vec3 own_position_;     ///< Where the host last had that player. It is kept only for snapshots.distance_rates.
  /// Whether the longest change mask is still within `BitReader::peek` after a gap of one slot.
  bool head_fits_after_gap_ = gamma_bits(1) + protocol_.schema.max_per_entity(&Layout::field_count) <= kMaxWordBits;
  MemoryPool moving_memory_, scenery_memory_;
  Entities entities_;
  std::vector<KindRange> ranges_;
  Entities spawned_;  ///< Spawned by the part being read. They are merged in at its end, in one pass.
  std::uint64_t kinds_with_position_due_ = 0;  ///< One bit for each kind whose position is due in this snapshot.
  std::vector<Entities> spares_;               ///< A pool for each kind, so that spawning does not allocate.
  Nanos first_despawn_ns_ = kNever;            ///< The earliest `despawn_ns` in `entities_`.
  std::int64_t newest_ = -1;                   ///< The number of the newest decoded snapshot, or -1.
  std::uint64_t snapshots_held_ = 0;  ///< One bit for each recent snapshot that was decoded. Bit 0 is the newest.
  std::int64_t reset_snapshot_ = -1;  ///< The host's last full resend. An entity with no record since has despawned.
  bool may_have_stale_ = false;       ///< Whether such an entity may still exist.
  Acknowledgement ack_;               ///< Which snapshot packets have arrived, to be reported to the host.
};

}  // namespace netplay
