#include "harness/snapshot/snapshot_sender.h"

#include "netem/base/serial.h"
#include "netem/base/sorted.h"

namespace netplay {
namespace {

/// Half the range of a sequence number, so that an acknowledgement is never ambiguous.
constexpr std::size_t kMaxPartsInFlight = 32768;

}  // namespace

SnapshotSender::ViewEntry SnapshotSender::new_entry(ViewChange change, std::int64_t number) const {
  return {.slot = change.slot,
          .generation = change.generation,
          .kind = protocol_.schema.kind_of_slot[change.slot],
          .since_snapshot = number,
          .dirty = protocol_.schema.kind_at(change.slot).layout.all_fields};
}

void SnapshotSender::reset_to_full_snapshot(std::int64_t number) {
  std::erase_if(view_, [](const ViewEntry& entry) { return entry.generation == 0; });
  for (ViewEntry& entry : view_) entry = new_entry({entry.slot, entry.generation}, number);
  sent_parts_.clear();
  baseline_.reset();
  reset_snapshot_ = number;
  must_reset_ = false;
}

void SnapshotSender::update_view(std::int64_t number, const ViewUpdate& view, const EntityTable& table) {
  const std::span<const FieldMask> just_changed = table.recent_changes(number - 1);
  for (ViewEntry& entry : view_) entry.dirty |= just_changed[entry.slot];
  for (; settled_parts_ > 0; --settled_parts_, sent_parts_.pop_front())
    if (sent_parts_.front().is_acknowledged) mark_acknowledged(sent_parts_.front(), table);
  if (std::exchange(has_confirmed_despawn_, false))
    std::erase_if(view_, [](const ViewEntry& entry) { return entry.generation == 0 && entry.confirmed; });
  if (!view.changes.empty()) apply_changes(number, view.changes);
  if (must_reset_ || number - baseline_.value_or(reset_snapshot_) > protocol_.scenario.snapshots.baselines)
    reset_to_full_snapshot(number);
}

void SnapshotSender::apply_changes(std::int64_t number, std::span<const ViewChange> changes) {
  work_.entering.clear();
  for (const ViewChange& change : changes) {
    const auto held = std::ranges::lower_bound(view_, change.slot, {}, &ViewEntry::slot);
    if (held != view_.end() && held->slot == change.slot)
      *held = new_entry(change, number);
    else
      work_.entering.push_back(new_entry(change, number));
  }
  merge_into(view_, work_.entering, &ViewEntry::slot);
}

void SnapshotSender::list_records(std::int64_t number) {
  records_.resize(view_.size());
  const FieldMask always_dirty = protocol_.scenario.snapshots.delta ? 0 : ~FieldMask{0};
  const std::uint32_t player = player_;
  const ViewEntry* const view = view_.data();
  const std::size_t count = view_.size();
  Record* next = records_.data();
  for (std::size_t place = 0; place < count;) {
    const Kind& kind = protocol_.schema.kinds[view[place].kind];
    const FieldMask due = protocol_.due_fields(view[place].kind, number);
    for (const std::uint32_t end_slot = kind.end_slot(); place < count && view[place].slot < end_slot; ++place) {
      const ViewEntry& entry = view[place];
      const FieldMask dirty = entry.dirty | always_dirty;
      FieldMask fields = dirty & due;
      if (!entry.confirmed) [[unlikely]]
        fields = entry.generation == 0 ? 0 : kind.layout.all_fields;
      else if (entry.slot == player) [[unlikely]]
        fields = (fields | (dirty & protocol_.own_fields)) & ~protocol_.forwarded_fields();
      if (fields != 0 || !entry.confirmed) *next++ = {entry.slot, static_cast<std::uint32_t>(place), fields};
    }
  }
  records_.resize(static_cast<std::size_t>(next - records_.data()));
}

// Spawns and despawns do not wait for their turn, and neither does a record that the budget left out of its last one.
void SnapshotSender::hold_back_far_records(std::int64_t number, const EntityTable& table) {
  const FieldMask always_dirty = protocol_.scenario.snapshots.delta ? 0 : ~FieldMask{0};
  work_.next_records.clear();
  auto listed = records_.begin();
  for (std::uint32_t place = 0; place < view_.size(); ++place) {
    const ViewEntry& entry = view_[place];
    const bool is_listed = listed != records_.end() && listed->place == place;
    Record record = is_listed ? *listed++ : Record{entry.slot, place, 0};
    const bool can_wait = entry.confirmed && (entry.dirty | always_dirty) != 0 && entry.priority == 0 &&
                          entry.generation != 0 && protocol_.thins_with_distance(protocol_.schema.kinds[entry.kind]);
    const double fraction =
        can_wait ? protocol_.far_snapshots.fraction_for(table.position(player_), table.position(entry.slot)) : 1;
    if (fraction < 1) {
      if (!is_kept(number + entry.slot, fraction)) continue;
      // A field with its own send rate may have been due only between two turns of the entity.
      for (std::int64_t missed = number - 1; missed >= 0 && !is_kept(missed + entry.slot, fraction); --missed)
        record.fields |= (entry.dirty | always_dirty) & protocol_.due_fields(entry.kind, missed);
    }
    if (is_listed || record.fields != 0) work_.next_records.push_back(record);
  }
  records_.swap(work_.next_records);
}

bool SnapshotSender::is_still_joining() {
  const auto is_awaited = [&](const ViewEntry& entry) {
    return !entry.confirmed && entry.since_snapshot <= reset_snapshot_;
  };
  has_joined_ = has_joined_ || std::ranges::none_of(view_, is_awaited);
  return !has_joined_;
}

std::size_t SnapshotSender::body_bits(const Record& record) const {
  const Layout& layout = protocol_.schema.kind_at(record.slot).layout;
  if (record.fields == 0) return 2;
  if (record.fields == layout.all_fields) return 2 + kGenerationBits + layout.bits;
  std::size_t bits = 1 + layout.field_count;
  for (FieldMask fields = record.fields; fields != 0;) bits += layout.fields[pop_field(fields)].bits;
  return bits;
}

std::size_t SnapshotSender::bits_of_records() const {
  std::size_t bits = 0;
  std::uint32_t next_slot = 0;
  for (const Record& record : records_)
    bits += gamma_bits(record.slot + 1 - std::exchange(next_slot, record.slot + 1)) + body_bits(record);
  return bits;
}

// The client's own player goes first. Each waiting entity gains its kind's priority with every snapshot.
bool SnapshotSender::keep_most_urgent(std::size_t room_bits) {
  if (records_.size() * max_record_bits_ <= room_bits || bits_of_records() <= room_bits) {
    for (const Record& record : records_) view_[record.place].priority = 0;
    return true;
  }
  for (const Record& record : records_) view_[record.place].priority += protocol_.schema.kind_at(record.slot).priority;
  std::ranges::sort(records_, [&](const Record& a, const Record& b) {
    if ((a.slot == player_) != (b.slot == player_)) return a.slot == player_;
    const double difference = view_[a.place].priority - view_[b.place].priority;
    return difference != 0 ? difference > 0 : a.slot < b.slot;
  });
  // The chosen records stay sorted by slot at the front, since a record's size depends on its neighbours.
  const auto gap_bits = [](std::int64_t from, std::int64_t to) {
    return gamma_bits(static_cast<std::uint32_t>(to - from));
  };
  const auto first = records_.begin();
  auto kept_end = first;
  for (auto next = first; next != records_.end(); ++next) {
    const Record record = *next;
    const auto after =
        std::partition_point(first, kept_end, [&](const Record& kept) { return kept.slot < record.slot; });
    const std::int64_t before = after == first ? -1 : std::int64_t{(after - 1)->slot};
    std::size_t bits = body_bits(record) + gap_bits(before, record.slot);
    if (after != kept_end) bits = bits + gap_bits(record.slot, after->slot) - gap_bits(before, after->slot);
    if (bits > room_bits) continue;
    room_bits -= bits;
    view_[record.place].priority = 0;
    std::copy_backward(after, kept_end, kept_end + 1);
    *after = record;
    ++kept_end;
  }
  records_.erase(kept_end, records_.end());
  return false;
}

std::size_t SnapshotSender::end_of_part(std::size_t first, std::uint32_t first_slot, std::size_t room_bits) const {
  std::size_t bits = 0;
  for (std::size_t index = first; index < records_.size(); ++index) {
    bits += gamma_bits(records_[index].slot - first_slot + 1) + body_bits(records_[index]);
    if (bits > room_bits && index > first) return index;
    first_slot = records_[index].slot + 1;
  }
  return records_.size();
}

SentSnapshot SnapshotSender::send(Nanos now_ns, std::int64_t number, SnapshotHeader header, const EntityTable& table,
                                  RecordCache& cache) {
  BitWriter& writer = work_.writer;
  const HeaderShape& shape = protocol_.shape;
  header.number = static_cast<std::uint32_t>(number);
  header.full = !baseline_;
  header.age = static_cast<std::uint32_t>(number - baseline_.value_or(reset_snapshot_));
  cache.start_snapshot(number);
  list_records(number);
  if (protocol_.far_snapshots.is_on()) hold_back_far_records(number, table);
  std::size_t room_bits = 0;
  if (shape.split || shape.prioritized) {
    room_bits = 8 * static_cast<std::size_t>(protocol_.scenario.snapshots.budget_bytes) -
                protocol_.snapshot_header_bits(header.age, header.queue_depth);
  }
  header.complete = !shape.prioritized || keep_most_urgent(room_bits);
  SentSnapshot sent{.is_cut_short = !header.complete, .is_for_joining = is_still_joining()};
  for (std::size_t first = 0; sent.packets == 0 || first < records_.size();) {
    const std::size_t end = shape.split ? end_of_part(first, header.first_slot, room_bits) : records_.size();
    const std::span<const Record> records = std::span(records_).subspan(first, end - first);
    newest_sequence_ = shape.split ? newest_sequence_ + 1 : number;
    header.sequence = static_cast<std::uint32_t>(newest_sequence_);
    header.end_slot = end < records_.size() ? records_[end].slot : protocol_.schema.slot_count();
    writer.clear();
    writer.append(kMaxHeaderBits, [&](BitCursor& cursor) {
      cursor.field(PacketType::kSnapshotOrCommands, kPacketTypeBits);
      header.serialize(cursor, shape);
    });
    work_.ledger.add(Overhead::kSnapshotHeader, writer.bit_count());
    write_records(writer, records, header.first_slot, table, cache);
    const Sent outcome = endpoint_.send(now_ns, work_.ledger.finish_packet(writer), {"snapshot", number, number});
    sent.bytes += writer.bytes().size();
    sent.packets += outcome.packets;
    sent.arrives &= outcome.arrives;

    if (sent_parts_.size() == kMaxPartsInFlight) sent_parts_.pop_front();
    SentPart& part = sent_parts_.recycle_back();
    part.sequence = newest_sequence_;
    part.snapshot = number;
    part.sent_ns = now_ns;
    part.is_acknowledged = false;
    part.records.assign(records.begin(), records.end());
    first = end;
    header.first_slot = header.end_slot;
  }
  return sent;
}

void SnapshotSender::write_records(BitWriter& writer, std::span<const Record> records, std::uint32_t next_slot,
                                   const EntityTable& table, RecordCache& cache) {
  if (protocol_.schema.slot_count() > kSlotsInCache)
    for (const Record& record : records) cache.warm_cache(record.slot, table);
  std::size_t gap_bits = gamma_bits(0);
  writer.append(max_snapshot_bits_, [&](BitCursor& cursor) {
    for (const Record& record : records) {
      if (record.slot == next_slot) {
        cursor.gamma(1);
        gap_bits += gamma_bits(1);
      } else {
        cursor.gamma(record.slot - next_slot + 1);
        gap_bits += gamma_bits(record.slot - next_slot + 1);
      }
      next_slot = record.slot + 1;
      cache.write(cursor, record.slot, record.fields, table);
    }
    cursor.gamma(0);
  });
  work_.ledger.add(Overhead::kEntityIds, gap_bits);
}

std::optional<Nanos> SnapshotSender::acknowledge(Nanos now_ns, const Acknowledgement& ack) {
  std::optional<Nanos> sent_ns;
  const std::int64_t newest = unwrap_back(ack.sequence, kSequenceBits, newest_sequence_);
  for (; ack.any && settled_parts_ < sent_parts_.size(); ++settled_parts_) {
    SentPart& part = sent_parts_[settled_parts_];
    if (part.sequence > newest) break;
    // No clock runs twice as fast as another. A longer hold means an ack from before the sequence wrapped.
    if (ack.held * kStampNanos > 2 * (now_ns - part.sent_ns) + kMillisecond) break;
    const std::int64_t back = newest - part.sequence;
    if (back == 0) sent_ns = part.sent_ns;
    part.is_acknowledged =
        back == 0 || (back <= protocol_.shape.ack_history_bits && ((ack.earlier >> (back - 1)) & 1U) != 0);
    if (part.is_acknowledged) baseline_ = part.snapshot;
  }
  if (ack.needs_full && baseline_) must_reset_ = true;
  return sent_ns;
}

void SnapshotSender::mark_acknowledged(const SentPart& part, const EntityTable& table) {
  const std::int64_t snapshot = part.snapshot;
  const std::span<const FieldMask> recent = table.recent_changes(snapshot);
  ViewEntry* entry = view_.data();
  const ViewEntry* const end = entry + view_.size();
  for (const Record& record : part.records) {
    while (entry != end && entry->slot < record.slot) ++entry;
    if (entry == end) return;
    if (entry->slot != record.slot || entry->since_snapshot > snapshot) continue;
    entry->dirty &= ~record.fields |
                    (recent.empty() ? table.changed_since(record.slot, record.fields, snapshot) : recent[record.slot]);
    if (!entry->confirmed) [[unlikely]] {
      entry->confirmed = true;
      has_confirmed_despawn_ |= entry->generation == 0;
    }
  }
}

}  // namespace netplay
