#pragma once

#include "harness/snapshot/playback_clock.h"
#include "harness/snapshot/track.h"
#include "harness/wire/protocol.h"

namespace netplay {

/// How many entities ahead a loop asks the cache for buffers. In a crowd they have left it since the last visit.
constexpr std::ptrdiff_t kLookAhead = 8;

/// One entity as a client knows it.
struct RemoteEntity {
  RemoteEntity(const Kind& of, const InterpolationSettings& settings)
      : track(settings.buffer_snapshots, settings.max_extrapolation_ns, of.rotation_field.has_value()),
        kind(&of),
        words(of.layout.word_count) {}

  Seen seen;  ///< As it was last drawn.
  std::uint32_t slot = 0;
  std::uint8_t life = 0;
  std::uint8_t kind_index = 0;
  bool was_drawn = false;
  bool tracks_snapshots = false;  ///< False for the client's own player, a relayed one, and what has no position.
  /// When the host said that it was gone. It is still drawn until that moment.
  Nanos gone_ns = kNever;
  Track track;
  const Kind* kind;
  std::int64_t heard_in = 0;  ///< The newest snapshot with a record of it.
  std::vector<Word> words;
  /// Under client authority each player's states come on its own clock.
  std::unique_ptr<PlaybackClock> clock;

  bool exists() const { return gone_ns == kNever; }
  [[gnu::always_inline]] void add_to_track(Nanos stamp_ns) {
    if (track.insert(stamp_ns, kind->position.of_words(words.data())) && kind->rotation_field) add_rotation();
  }
  void add_rotation();
};

/// One snapshot, or one part of a split one, that has been taken in.
struct DecodedUnit {
  SnapshotHeader header;
  std::int64_t number = 0;
  bool is_first_of_snapshot = false;

  bool covers(std::uint32_t slot) const { return header.first_slot <= slot && slot < header.end_slot; }
};

/// A client's copy of the world: all that it has decoded, and nothing more.
class Replica {
 public:
  using Entities = std::vector<RemoteEntity>;

  Replica(const Protocol& protocol, std::uint32_t player)
      : protocol_(protocol), player_(player), spares_(protocol.schema.kinds.size()) {}

  /// The reader is past the packet's type. After an error the acknowledgement asks for a full snapshot, and only a
  /// full one is taken.
  Decoded decode(BitReader& reader, DecodedUnit& unit);
  /// All but the time held.
  const Acknowledgement& acknowledgement() const { return ack_; }

  /// In order of slot, with those that are gone but still drawn. Decoding and forgetting move them.
  std::span<const RemoteEntity> entities() const { return entities_; }
  std::span<RemoteEntity> entities() { return entities_; }
  const RemoteEntity* find(std::uint32_t slot) const;
  RemoteEntity* find(std::uint32_t slot) { return const_cast<RemoteEntity*>(std::as_const(*this).find(slot)); }
  /// Lets go of the entities that had gone by this moment.
  void forget_until(Nanos moment_ns) {
    if (moment_ns >= first_gone_ns_) forget_gone(moment_ns);
  }

 private:
  std::size_t place_of(std::uint32_t slot) const;
  bool is_late(const DecodedUnit& unit) const;
  bool has_baseline(const DecodedUnit& unit) const;
  bool read_records(BitReader reader, const DecodedUnit& unit, Nanos stamp_ns);
  [[gnu::noinline]] RemoteEntity& introduce(RemoteEntity* held, std::uint32_t slot, std::uint8_t life);
  [[gnu::always_inline]] inline void note_heard(RemoteEntity& entity, FieldMask fields, const DecodedUnit& unit,
                                                Nanos stamp_ns) const;
  bool is_position_due(const RemoteEntity& entity) const {
    return ((kinds_with_position_due_ >> entity.kind_index) & 1U) != 0;
  }
  void admit_newcomers();
  void pass_over(RemoteEntity& entity, const DecodedUnit& unit, Nanos stamp_ns);
  void mark_gone(RemoteEntity& entity, Nanos stamp_ns);
  void note_taken(const DecodedUnit& unit);
  void forget_gone(Nanos moment_ns);

  const Protocol& protocol_;
  std::uint32_t player_;
  Entities entities_;
  Entities newcomers_;  ///< Those of the unit being read, so that the others are moved only once.
  std::uint64_t kinds_with_position_due_ = 0;
  std::vector<Entities> spares_;  ///< By kind, so that entities come and go without allocating.
  Nanos first_gone_ns_ = kNever;
  std::int64_t newest_ = -1;
  std::uint64_t snapshots_held_ = 0;  ///< Bit 0 is the newest.
  std::int64_t fresh_start_ = -1;
  Acknowledgement ack_;
};

}  // namespace netplay
