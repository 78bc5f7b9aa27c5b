#include "harness/snapshot/replica.h"

#include "netem/base/serial.h"
#include "netem/base/sorted.h"

namespace netplay {
namespace {

/// Longer than any warm-up and run. A snapshot with a later time is corrupt, and its time could overflow.
constexpr double kLatestSnapshotSeconds = 15.0 * 86400;

constexpr std::uint64_t kGammaOfOne = 0b010;

RemoteEntity* take_if_in_slot(RemoteEntity*& next, const RemoteEntity* end, std::uint32_t slot) {
  return next != end && next->slot == slot ? next++ : nullptr;
}

/// Reads the gap from the last record's slot, and returns it with the bits that follow. Most records follow their
/// neighbour, and then one look at the packet gives both.
[[gnu::always_inline]] inline std::pair<std::uint32_t, std::uint64_t> read_gap_and_peek(BitReader& reader,
                                                                                        bool head_fits) {
  if (const std::uint64_t bits = reader.peek(); (bits & bit_mask(gamma_bits(1))) == kGammaOfOne && head_fits) {
    reader.skip(gamma_bits(1));
    return {1, bits >> gamma_bits(1)};
  }
  const std::uint32_t gap = reader.read_gamma();
  return {gap, reader.peek()};
}

}  // namespace

void RemoteEntity::buffer_rotation() {
  const Field& field = kind->layout.fields[*kind->rotation_field];
  buffer.set_newest_rotation(field.rotation(&words[field.first_word]));
}

std::size_t Replica::index_of(std::uint32_t slot) const {
  if (slot == 0 || (slot < entities_.size() && entities_[slot].slot == slot)) return slot;
  return static_cast<std::size_t>(std::ranges::lower_bound(entities_, slot, {}, &RemoteEntity::slot) -
                                  entities_.begin());
}

const RemoteEntity* Replica::find(std::uint32_t slot) const {
  const std::size_t place = index_of(slot);
  return place < entities_.size() && entities_[place].slot == slot ? &entities_[place] : nullptr;
}

void Replica::warm_cache() const {
  for (const KindRange& range : ranges_)
    if (range.count > 0 && !entities_[range.first].is_scenery)
      load_into_cache(std::as_bytes(entities().subspan(range.first, range.count)));
  moving_memory_.warm_cache();
}

DecodeResult Replica::decode(BitReader& reader, DecodedPart& part) {
  SnapshotHeader& header = part.header;
  const Rates& rates = protocol_.scenario.rates;
  header.end_slot = protocol_.schema.slot_count();
  header.serialize(reader, protocol_.shape);
  part.number = unwrap(header.number, kCounterBits, newest_);
  if (!protocol_.shape.split) header.sequence = static_cast<std::uint32_t>(low_bits(part.number, kSequenceBits));
  if (reader.failed() || header.end_slot > protocol_.schema.slot_count() || part.number < 0 ||
      static_cast<double>(part.number) > rates.send_hz * kLatestSnapshotSeconds) {
    return DecodeResult::kMalformed;
  }
  if (is_outdated_or_duplicate(part)) return DecodeResult::kLate;
  if (!header.full && !can_decode_delta(part)) {
    ack_.needs_full = true;
    return DecodeResult::kMissingBaseline;
  }
  kinds_with_position_due_ = 0;
  for (std::size_t kind = 0; kind < spares_.size(); ++kind) {
    const FieldMask due = protocol_.due_fields(kind, part.number) & protocol_.schema.kinds[kind].position.fields();
    kinds_with_position_due_ |= std::uint64_t{due != 0 ? 1U : 0U} << kind;
  }
  if (header.full) reset_snapshot_ = std::max(reset_snapshot_, part.number - header.age);
  may_have_stale_ = (may_have_stale_ || header.full) && std::ranges::any_of(entities_, [&](const RemoteEntity& entity) {
                      return entity.exists() && entity.last_record_snapshot < reset_snapshot_;
                    });
  ack_.needs_full = !read_records(reader, part, rates.time_of_snapshot(part.number));
  if (!spawned_.empty()) {
    // The first snapshot spawns every entity, and `spawned_` will not need that much capacity again.
    if (entities_.empty()) entities_.swap(spawned_);
    merge_into(entities_, spawned_, &RemoteEntity::slot);
    spawned_.clear();
    find_ranges();
  }
  if (ack_.needs_full) return DecodeResult::kMalformed;
  if (!protocol_.scenario.snapshots.distance_rates.empty()) mark_far_entities();
  part.is_first_of_snapshot = part.number > newest_;
  record_for_ack(part);
  return DecodeResult::kAccepted;
}

bool Replica::is_outdated_or_duplicate(const DecodedPart& part) const {
  if (part.number != newest_) return part.number < newest_;
  const std::int64_t back = ack_.sequence - unwrap(part.header.sequence, kSequenceBits, ack_.sequence);
  return back == 0 || back > 32 || (back > 0 && ((ack_.earlier >> (back - 1)) & 1U) != 0);
}

bool Replica::can_decode_delta(const DecodedPart& part) const {
  const std::int64_t back = newest_ - (part.number - part.header.age);
  // 64 back is the oldest baseline allowed, and the first part of this snapshot has just shifted it out of the mask.
  if (back == 64 && part.number == newest_) return !ack_.needs_full;
  return !ack_.needs_full && back >= 0 && back < 64 && ((snapshots_held_ >> back) & 1U) != 0;
}

void Replica::record_for_ack(const DecodedPart& part) {
  const std::int64_t ahead =
      part.is_first_of_snapshot
          ? static_cast<std::int64_t>(low_bits(std::int64_t{part.header.sequence} - ack_.sequence, kSequenceBits))
          : unwrap(part.header.sequence, kSequenceBits, ack_.sequence) - ack_.sequence;
  if (ahead < 0) {
    ack_.earlier |= 1U << (-ahead - 1);
    return;
  }
  const std::uint64_t known = std::uint64_t{ack_.earlier} << 1U | 1U;
  ack_.earlier = ack_.any && ahead >= 1 && ahead <= 32 ? static_cast<std::uint32_t>(known << (ahead - 1)) : 0;
  ack_.sequence = part.header.sequence;
  ack_.any = true;
  snapshots_held_ = (part.number - newest_ < 64 ? snapshots_held_ << (part.number - newest_) : 0) | 1U;
  newest_ = part.number;
}

bool Replica::read_records(BitReader reader, const DecodedPart& part, Nanos stamp_ns) {
  const std::uint32_t end_slot = part.header.end_slot;
  std::uint32_t next_slot = part.header.first_slot;
  RemoteEntity* next = entities_.data() + index_of(next_slot);
  RemoteEntity* const end = entities_.data() + entities_.size();
  const bool head_fits_after_gap = head_fits_after_gap_;
  while (true) {
    const auto [gap, head] = read_gap_and_peek(reader, head_fits_after_gap);
    const std::uint32_t slot = gap == 0 ? end_slot : next_slot + gap - 1;
    if (reader.failed() || (gap != 0 && slot >= end_slot)) return false;
    if (next != end && next->slot < slot) next = pass_over(next, slot, part, stamp_ns);
    if (gap == 0) return true;
    next_slot = slot + 1;

    RemoteEntity* entity = take_if_in_slot(next, end, slot);
    FieldMask fields = 0;
    if ((head & 1U) == 0) [[likely]] {
      if (entity == nullptr || !entity->exists()) return false;
      fields = (head >> 1U) & entity->kind->layout.all_fields;
      reader.skip(1 + entity->kind->layout.field_count);
    } else if ((head & 2U) == 0) {
      reader.skip(2 + kGenerationBits);
      if (reader.failed()) return false;
      entity = &spawn(entity, slot, static_cast<std::uint8_t>(head >> 2U));
      fields = entity->kind->layout.all_fields;
    } else {
      reader.skip(2);
      if (entity != nullptr && !reader.failed()) despawn(*entity, stamp_ns);
      continue;
    }
    read_fields(reader, entity->kind->layout, fields, entity->words);
    if (reader.failed()) return false;
    handle_record(*entity, fields, part, stamp_ns);
  }
}

inline void Replica::handle_record(RemoteEntity& entity, FieldMask fields, const DecodedPart& part,
                                   Nanos stamp_ns) const {
  entity.last_record_snapshot = part.number;
  if (!entity.interpolates_snapshots || ((fields & entity.kind->position.fields()) == 0 && !is_position_due(entity)))
    return;
  entity.buffer_state(stamp_ns);
  entity.interpolates_snapshots = !entity.is_scenery;
}

RemoteEntity* Replica::pass_over(RemoteEntity* next, std::uint32_t slot, const DecodedPart& part, Nanos stamp_ns) {
  for (const RemoteEntity* const end = entities_.data() + entities_.size(); next != end && next->slot < slot;) {
    if (next->is_scenery && !may_have_stale_) {
      RemoteEntity* const end_of_kind = entities_.data() + ranges_[next->kind_index].end;
      next = slot >= next->kind->end_slot()
                 ? end_of_kind
                 : std::ranges::lower_bound(next, end_of_kind, slot, {}, &RemoteEntity::slot);
      continue;
    }
    RemoteEntity& entity = *next++;
    if (!entity.exists()) continue;
    if (entity.last_record_snapshot < reset_snapshot_)
      despawn(entity, stamp_ns);
    else if (part.header.complete && entity.interpolates_snapshots && is_position_due(entity) &&
             is_in_turn(entity, part.number))
      entity.buffer_state(stamp_ns);
  }
  return next;
}

void Replica::find_ranges() {
  std::size_t first = 0;
  for (KindRange& range : ranges_) {
    range.first = first;
    range.end = first += range.count;
  }
}

void Replica::mark_far_entities() {
  if (const RemoteEntity* own = find(player_); own != nullptr && !protocol_.relays(0))
    own_position_ = own->newest_position();
  for (RemoteEntity& entity : entities_) {
    const DistanceSchedule& schedule = entity.clock != nullptr ? protocol_.far_relays : protocol_.far_snapshots;
    entity.is_far = !entity.kind->predicted && entity.kind->position.exists() &&
                    schedule.may_be_far(own_position_, entity.newest_position());
  }
}

RemoteEntity& Replica::spawn(RemoteEntity* held, std::uint32_t slot, std::uint8_t generation) {
  const Scenario& scenario = protocol_.scenario;
  const std::uint8_t kind = protocol_.schema.kind_of_slot[slot];
  const bool is_scenery = protocol_.is_scenery(protocol_.schema.kinds[kind]);
  if (held == nullptr) {
    Entities& spares = spares_[kind];
    if (spares.empty())
      spares.emplace_back(is_scenery ? scenery_memory_ : moving_memory_, protocol_.schema.kinds[kind],
                          scenario.interpolation);
    spawned_.push_back(spares.back());
    spares.pop_back();
    ++ranges_[kind].count;
  }
  ++ranges_[kind].changes;
  RemoteEntity& entity = held != nullptr ? *held : spawned_.back();
  entity.despawn_ns = kNever;
  if (held != nullptr && entity.generation == generation) return entity;
  entity.slot = slot;
  entity.generation = generation;
  entity.kind_index = kind;
  entity.was_drawn = false;
  entity.is_scenery = is_scenery;
  entity.seen = {{}, slot, generation, kind == 0, entity.kind->compensated};
  const bool relayed = protocol_.relays(kind);
  entity.interpolates_snapshots = slot != player_ && !relayed && entity.kind->position.exists();
  entity.buffer.clear();
  if (relayed) {
    if (entity.clock == nullptr) entity.clock = moving_memory_.make(1, PlaybackClock(scenario.interpolation));
    *entity.clock = PlaybackClock(scenario.interpolation);
  }
  return entity;
}

void Replica::despawn(RemoteEntity& entity, Nanos stamp_ns) {
  entity.despawn_ns = std::min(entity.despawn_ns, stamp_ns);
  first_despawn_ns_ = std::min(first_despawn_ns_, stamp_ns);
  ++ranges_[entity.kind_index].changes;
}

void Replica::remove_despawned(Nanos moment_ns) {
  first_despawn_ns_ = kNever;
  auto kept_end = entities_.begin();
  for (RemoteEntity& entity : entities_) {
    if (entity.despawn_ns <= moment_ns) {
      Entities& spares = spares_[entity.kind_index];
      --ranges_[entity.kind_index].count;
      ++ranges_[entity.kind_index].changes;
      spares.push_back(entity);
      continue;
    }
    first_despawn_ns_ = std::min(first_despawn_ns_, entity.despawn_ns);
    if (&*kept_end != &entity) *kept_end = entity;
    ++kept_end;
  }
  entities_.erase(kept_end, entities_.end());
  find_ranges();
}

}  // namespace netplay
