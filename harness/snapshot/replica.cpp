#include "harness/snapshot/replica.h"

#include "netem/base/prefetch.h"
#include "netem/base/serial.h"

namespace netplay {
namespace {

/// Past the longest warm-up and run. A later snapshot is damage, and its time could overflow.
constexpr double kLatestSnapshotSeconds = 15.0 * 86400;

[[gnu::always_inline]] inline void prefetch_ahead(const RemoteEntity* next, const RemoteEntity* end) {
  if (end - next <= kLookAhead) return;
  next[kLookAhead].track.prefetch_next_insert();
  prefetch(next[kLookAhead].words.data());
}

RemoteEntity* take_if_in_slot(RemoteEntity*& next, const RemoteEntity* end, std::uint32_t slot) {
  return next != end && next->slot == slot ? next++ : nullptr;
}

}  // namespace

void RemoteEntity::add_rotation() {
  const Field& field = kind->layout.fields[*kind->rotation_field];
  track.set_newest_rotation(field.rotation(&words[field.first_word]));
}

std::size_t Replica::place_of(std::uint32_t slot) const {
  if (slot == 0 || (slot < entities_.size() && entities_[slot].slot == slot)) return slot;
  return static_cast<std::size_t>(std::ranges::lower_bound(entities_, slot, {}, &RemoteEntity::slot) -
                                  entities_.begin());
}

const RemoteEntity* Replica::find(std::uint32_t slot) const {
  const std::size_t place = place_of(slot);
  return place < entities_.size() && entities_[place].slot == slot ? &entities_[place] : nullptr;
}

Decoded Replica::decode(BitReader& reader, DecodedUnit& unit) {
  SnapshotHeader& header = unit.header;
  const Rates& rates = protocol_.scenario.rates;
  header.end_slot = protocol_.schema.slot_count();
  header.serialize(reader, protocol_.shape);
  unit.number = unwrap(header.number, kCounterBits, newest_);
  if (!protocol_.shape.split) header.unit = static_cast<std::uint32_t>(low_bits(unit.number, kUnitBits));
  if (reader.failed() || header.end_slot > protocol_.schema.slot_count() || unit.number < 0 ||
      static_cast<double>(unit.number) > rates.send_hz * kLatestSnapshotSeconds) {
    return Decoded::kMalformed;
  }
  if (is_late(unit)) return Decoded::kLate;
  if (!header.full && !has_baseline(unit)) {
    ack_.needs_full = true;
    return Decoded::kMissingBaseline;
  }
  kinds_with_position_due_ = 0;
  for (std::size_t kind = 0; kind < spares_.size(); ++kind) {
    const FieldMask due = protocol_.due_fields(kind, unit.number) & protocol_.schema.kinds[kind].position.fields();
    kinds_with_position_due_ |= std::uint64_t{due != 0 ? 1U : 0U} << kind;
  }
  if (header.full) fresh_start_ = std::max(fresh_start_, unit.number - header.age);
  ack_.needs_full = !read_records(reader, unit, rates.time_of_snapshot(unit.number));
  if (!newcomers_.empty()) admit_newcomers();
  if (ack_.needs_full) return Decoded::kMalformed;
  unit.is_first_of_snapshot = unit.number > newest_;
  note_taken(unit);
  return Decoded::kTaken;
}

// The parts of one snapshot may come in any order, but each only once.
bool Replica::is_late(const DecodedUnit& unit) const {
  if (unit.number != newest_) return unit.number < newest_;
  const std::int64_t back = ack_.unit - unwrap(unit.header.unit, kUnitBits, ack_.unit);
  return back == 0 || back > 32 || (back > 0 && ((ack_.earlier >> (back - 1)) & 1U) != 0);
}

bool Replica::has_baseline(const DecodedUnit& unit) const {
  const std::int64_t back = newest_ - (unit.number - unit.header.age);
  // Only the second part of a snapshot can lean on the oldest baseline allowed, and the first part has proved it.
  if (back == 64 && unit.number == newest_) return !ack_.needs_full;
  return !ack_.needs_full && back >= 0 && back < 64 && ((snapshots_held_ >> back) & 1U) != 0;
}

void Replica::note_taken(const DecodedUnit& unit) {
  const std::int64_t ahead =
      unit.is_first_of_snapshot
          ? static_cast<std::int64_t>(low_bits(std::int64_t{unit.header.unit} - ack_.unit, kUnitBits))
          : unwrap(unit.header.unit, kUnitBits, ack_.unit) - ack_.unit;
  if (ahead < 0) {
    ack_.earlier |= 1U << (-ahead - 1);
    return;
  }
  const std::uint64_t known = std::uint64_t{ack_.earlier} << 1U | 1U;
  ack_.earlier = ack_.any && ahead >= 1 && ahead <= 32 ? static_cast<std::uint32_t>(known << (ahead - 1)) : 0;
  ack_.unit = unit.header.unit;
  ack_.any = true;
  snapshots_held_ = (unit.number - newest_ < 64 ? snapshots_held_ << (unit.number - newest_) : 0) | 1U;
  newest_ = unit.number;
}

bool Replica::read_records(BitReader reader, const DecodedUnit& unit, Nanos stamp_ns) {
  const std::uint32_t end_slot = unit.header.end_slot;
  std::uint32_t next_slot = unit.header.first_slot;
  RemoteEntity* next = entities_.data() + place_of(next_slot);
  RemoteEntity* const end = entities_.data() + entities_.size();
  while (true) {
    const std::uint32_t gap = reader.read_gamma();
    const std::uint32_t slot = gap == 0 ? end_slot : next_slot + gap - 1;
    if (reader.failed() || (gap != 0 && slot >= end_slot)) return false;
    for (; next != end && next->slot < slot; ++next) pass_over(*next, unit, stamp_ns);
    if (gap == 0) return true;
    next_slot = slot + 1;
    prefetch_ahead(next, end);

    RemoteEntity* entity = take_if_in_slot(next, end, slot);
    const std::uint64_t head = reader.peek();
    FieldMask fields = 0;
    if ((head & 1U) == 0) [[likely]] {
      if (entity == nullptr || !entity->exists()) return false;
      fields = (head >> 1U) & entity->kind->layout.all();
      reader.skip(1 + entity->kind->layout.field_count);
    } else if ((head & 2U) == 0) {
      reader.skip(2 + kLifeBits);
      if (reader.failed()) return false;
      entity = &introduce(entity, slot, static_cast<std::uint8_t>(head >> 2U));
      fields = entity->kind->layout.all();
    } else {
      reader.skip(2);
      if (entity != nullptr && !reader.failed()) mark_gone(*entity, stamp_ns);
      continue;
    }
    read_fields(reader, entity->kind->layout, fields, entity->words.data());
    if (reader.failed()) return false;
    note_heard(*entity, fields, unit, stamp_ns);
  }
}

inline void Replica::note_heard(RemoteEntity& entity, FieldMask fields, const DecodedUnit& unit, Nanos stamp_ns) const {
  entity.heard_in = unit.number;
  if (entity.tracks_snapshots && ((fields & entity.kind->position.fields()) != 0 || is_position_due(entity)))
    entity.add_to_track(stamp_ns);
}

// Silence about an entity whose position was due means that it has not moved.
void Replica::pass_over(RemoteEntity& entity, const DecodedUnit& unit, Nanos stamp_ns) {
  if (!entity.exists()) return;
  if (entity.heard_in < fresh_start_)
    mark_gone(entity, stamp_ns);
  else if (unit.header.complete && entity.tracks_snapshots && is_position_due(entity))
    entity.add_to_track(stamp_ns);
}

// Merges from the back. Each newcomer is first moved out, which leaves a husk to stand in its place.
void Replica::admit_newcomers() {
  std::size_t held = entities_.size();
  // The first snapshot brings them all, and that much room is not needed again.
  if (held == 0) {
    entities_.swap(newcomers_);
    return;
  }
  for (RemoteEntity& newcomer : newcomers_) {
    entities_.push_back(std::move(newcomer));
    std::swap(newcomer, entities_.back());
  }
  for (std::size_t place = entities_.size(); !newcomers_.empty();) {
    if (held > 0 && entities_[held - 1].slot > newcomers_.back().slot) {
      entities_[--place] = std::move(entities_[--held]);
    } else {
      entities_[--place] = std::move(newcomers_.back());
      newcomers_.pop_back();
    }
  }
}

RemoteEntity& Replica::introduce(RemoteEntity* held, std::uint32_t slot, std::uint8_t life) {
  const Scenario& scenario = protocol_.scenario;
  const std::uint8_t kind = protocol_.schema.kind_of_slot[slot];
  if (held == nullptr) {
    Entities& spares = spares_[kind];
    if (spares.empty()) spares.emplace_back(protocol_.schema.kinds[kind], scenario.interpolation);
    newcomers_.push_back(std::move(spares.back()));
    spares.pop_back();
  }
  RemoteEntity& entity = held != nullptr ? *held : newcomers_.back();
  entity.gone_ns = kNever;
  if (held != nullptr && entity.life == life) return entity;
  entity.slot = slot;
  entity.life = life;
  entity.kind_index = kind;
  entity.was_drawn = false;
  entity.seen = {{}, slot, life, kind == 0, entity.kind->compensated};
  const bool relayed = protocol_.relays(kind);
  entity.tracks_snapshots = slot != player_ && !relayed && entity.kind->position.exists();
  entity.track.clear();
  if (relayed) {
    if (!entity.clock) entity.clock = std::make_unique<PlaybackClock>(scenario.interpolation);
    *entity.clock = PlaybackClock(scenario.interpolation);
  }
  return entity;
}

void Replica::mark_gone(RemoteEntity& entity, Nanos stamp_ns) {
  entity.gone_ns = std::min(entity.gone_ns, stamp_ns);
  first_gone_ns_ = std::min(first_gone_ns_, stamp_ns);
}

void Replica::forget_gone(Nanos moment_ns) {
  first_gone_ns_ = kNever;
  auto kept_end = entities_.begin();
  for (RemoteEntity& entity : entities_) {
    if (entity.gone_ns <= moment_ns) {
      Entities& spares = spares_[entity.kind_index];
      spares.push_back(std::move(entity));
      continue;
    }
    first_gone_ns_ = std::min(first_gone_ns_, entity.gone_ns);
    if (&*kept_end != &entity) *kept_end = std::move(entity);
    ++kept_end;
  }
  entities_.erase(kept_end, entities_.end());
}

}  // namespace netplay
