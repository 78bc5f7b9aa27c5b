#pragma once

#include "harness/netcode/records.h"
#include "harness/snapshot/record_cache.h"
#include "netem/transport/endpoint.h"

namespace netplay {

/// Sends delta-compressed snapshots to one client. A field is dirty from when it changes until the client acknowledges
/// a snapshot with its newest value. So every change arrives in the end, despite loss, lower send rates and budgets.
class SnapshotSender {
 public:
  /// An entity that the client has, or whose spawn or despawn is being sent to it.
  struct ViewEntry {
    std::uint32_t slot = 0;
    std::uint8_t generation = 0;  ///< The entity's generation, or 0 while its despawn is being sent.
    std::uint8_t kind = 0;
    bool confirmed = false;           ///< The client has acknowledged the entity's spawn or despawn.
    std::int64_t since_snapshot = 0;  ///< The snapshot at which the entity entered or left the view.
    FieldMask dirty = 0;              ///< The fields whose newest value the client has not acknowledged.
    double priority = 0;              ///< Grows with each snapshot that leaves it out, and is 0 once it is sent.
  };

  /// One entity in a snapshot. With no `fields` it despawns the entity, and with all of them it spawns the entity.
  struct Record {
    std::uint32_t slot = 0;
    std::uint32_t place = 0;  ///< The entity's index in `view_` when the record was made.
    FieldMask fields = 0;
  };
  /// What the senders of one slice share. One set of buffers stays in the CPU cache, where one for each would not.
  struct Workspace {
    explicit Workspace(const Protocol& protocol) : ledger(protocol.labels.size()) {}

    Ledger ledger;  ///< The bits that they sent. A RecordCache counts those of the records.
    BitWriter writer;
    std::vector<ViewEntry> entering;
    std::vector<Record> records, next_records;
  };

  SnapshotSender(const Protocol& protocol, std::uint32_t player, Endpoint& endpoint, Workspace& workspace)
      : protocol_(protocol),
        player_(player),
        endpoint_(endpoint),
        work_(workspace),
        max_snapshot_bits_(8 * static_cast<std::size_t>(protocol.largest_snapshot_bytes())) {}

  /// Sets which entities the client should have in snapshot `number`. Call it for unsent snapshots too.
  void update_view(std::int64_t number, const ViewUpdate& view, const EntityTable& table);
  /// Encodes and sends a snapshot. The caller sets the applied command, the queue depth and the echo in `header`.
  SentSnapshot send(Nanos now_ns, std::int64_t number, SnapshotHeader header, const EntityTable& table,
                    RecordCache& cache);
  /// Processes an acknowledgement. If its sequence number is newly acknowledged, returns when that packet was sent.
  std::optional<Nanos> acknowledge(Nanos now_ns, const Acknowledgement& ack);

  std::span<const ViewEntry> view() const { return view_; }  ///< The entities in the client's view, sorted by slot.

 private:
  struct SentPart {  ///< A sent snapshot, or one part of a split one, that awaits its acknowledgement.
    std::int64_t sequence = 0;
    std::int64_t snapshot = 0;
    Nanos sent_ns = 0;
    bool is_acknowledged = false;
    std::vector<Record> records;
  };

  ViewEntry new_entry(ViewChange change, std::int64_t number) const;
  void reset_to_full_snapshot(std::int64_t number);  ///< Forgets what the client has, so that all is sent again.
  void apply_changes(std::int64_t number, std::span<const ViewChange> changes);  ///< Starts spawns and despawns.
  void list_records(std::int64_t number);  ///< Fills `records_` with what this snapshot must send.
  void hold_back_far_records(std::int64_t number, const EntityTable& table);  ///< Applies snapshots.distance_rates.
  bool is_still_joining();  ///< Whether the client has yet to acknowledge some of what was in its first view.
  std::size_t body_bits(const Record& record) const;  ///< The size of a record, not counting its slot number.
  std::size_t bits_of_records() const;                ///< The size of all of `records_` in one packet.
  bool keep_most_urgent(std::size_t room_bits);       ///< Cuts `records_` to fit. Returns whether all of them fit.
  /// The index after the last record that fits in a part that starts at `records_[first]`. A part has at least one.
  std::size_t end_of_part(std::size_t first, std::uint32_t first_slot, std::size_t room_bits) const;
  /// The first slot is coded as a gap from `next_slot`.
  void write_records(BitWriter& writer, std::span<const Record> records, std::uint32_t next_slot,
                     const EntityTable& table, RecordCache& cache);
  void mark_acknowledged(const SentPart& part, const EntityTable& table);  ///< Clears `part`'s dirty fields.

  const Protocol& protocol_;
  std::uint32_t player_;  ///< The client's own player, which is also that player's slot.
  Endpoint& endpoint_;
  Workspace& work_;
  std::vector<Record>& records_ = work_.records;  ///< The records of the snapshot that is being sent.
  std::size_t max_snapshot_bits_;                 ///< An upper bound on a snapshot's size, to reserve buffer space.
  std::size_t max_record_bits_ = gamma_bits(protocol_.schema.slot_count()) + 2 + kGenerationBits +
                                 protocol_.schema.max_per_entity(&Layout::field_count) +
                                 protocol_.schema.max_per_entity(&Layout::bits);
  std::vector<ViewEntry> view_;  ///< Sorted by slot.
  Ring<SentPart> sent_parts_;
  /// How many of those an acknowledgement has settled, as received or lost. They wait for the next snapshot, so that
  /// `view_` is loaded into the CPU cache only once for each.
  std::size_t settled_parts_ = 0;
  bool has_confirmed_despawn_ = false;    ///< Whether `view_` has an entry that is no longer needed.
  std::int64_t newest_sequence_ = -1;     ///< The sequence number of the last part sent, or -1.
  std::int64_t reset_snapshot_ = -1;      ///< The snapshot at which the host last began to send everything again.
  std::optional<std::int64_t> baseline_;  ///< The newest acknowledged snapshot. While it is empty, snapshots are full.
  bool has_joined_ = false;
  bool must_reset_ = true;  ///< Whether the next snapshot must start again from a full state.
};

}  // namespace netplay
