#pragma once

#include "harness/netcode/records.h"
#include "harness/snapshot/record_cache.h"
#include "netem/transport/endpoint.h"

namespace netplay {

/// Keeps one client's copy of the world up to date. A field stays owed to the client from when it changes until the
/// client acknowledges a snapshot that held its newest value. So each snapshot is a delta against the last one
/// acknowledged, and a lost change arrives in the end, whatever is thinned, split or held back.
class SnapshotSender {
 public:
  /// An entity that the client has, or is being told of.
  struct Known {
    std::uint32_t slot = 0;
    std::uint8_t life = 0;  ///< 0 while the client is being told that it is gone.
    std::uint8_t kind = 0;
    bool confirmed = false;  ///< The client has acknowledged all of it once.
    std::int64_t since = 0;  ///< The snapshot at which it came or went.
    FieldMask owed = 0;
    double priority = 0;
  };

  SnapshotSender(const Protocol& protocol, std::uint32_t player, Endpoint& endpoint, Ledger& ledger, RecordCache& cache)
      : protocol_(protocol),
        player_(player),
        endpoint_(endpoint),
        ledger_(ledger),
        cache_(cache),
        most_snapshot_bits_(8 * static_cast<std::size_t>(protocol.largest_snapshot_bytes())) {}

  /// Must see every snapshot, even one that is not sent. `visible` is in order.
  void update_view(std::int64_t number, std::span<const std::uint32_t> visible, const EntityTable& table);
  /// `header` brings what the input queue and the clock have to say.
  SentSnapshot send(Nanos now_ns, std::int64_t number, SnapshotHeader header, const EntityTable& table,
                    BitWriter& writer);
  /// Returns when the newest unit was sent, the first time that it is acknowledged.
  std::optional<Nanos> acknowledge(Nanos now_ns, const Acknowledgement& ack, const EntityTable& table);

  std::span<const Known> view() const { return view_; }

 private:
  /// No fields means that the entity is gone; all of them introduce it.
  struct Record {
    std::uint32_t slot = 0;
    std::uint32_t place = 0;  ///< In the view, as it was then.
    FieldMask fields = 0;
  };
  struct Unit {
    std::int64_t sequence = 0;
    std::int64_t snapshot = 0;
    Nanos sent_ns = 0;
    std::vector<Record> records;
  };

  void start_afresh(std::int64_t number);
  void list_records(std::int64_t number);
  std::size_t body_bits(const Record& record) const;
  std::size_t keep_most_urgent(std::size_t room_bits);
  std::size_t end_of_part(std::size_t first, std::uint32_t first_slot, std::size_t room_bits) const;
  void write_records(BitWriter& writer, std::span<const Record> records, std::uint32_t next_slot,
                     const EntityTable& table);
  void confirm(const Unit& unit, const EntityTable& table);

  const Protocol& protocol_;
  std::uint32_t player_;
  Endpoint& endpoint_;
  Ledger& ledger_;
  RecordCache& cache_;
  std::size_t most_snapshot_bits_;
  std::vector<Known> view_;  ///< In order of slot.
  std::vector<Known> next_view_;
  std::vector<Record> records_;
  Ring<Unit> units_;  ///< Sent, and not yet acknowledged or passed over.
  std::int64_t newest_unit_ = -1;
  std::int64_t fresh_start_ = -1;
  std::optional<std::int64_t> baseline_;
  bool must_start_afresh_ = true;
};

}  // namespace netplay
