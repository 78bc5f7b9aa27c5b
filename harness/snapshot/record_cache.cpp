#include "harness/snapshot/record_cache.h"

namespace netplay {

RecordCache::Body& RecordCache::encode(std::uint32_t slot, FieldMask fields, const EntityTable& table) {
  const Layout& layout = protocol_.schema.kind_at(slot).layout;
  const std::size_t max_words = words_used_ + Packer::words_for(2 + kGenerationBits + kMaxFields + layout.bits);
  if (words_.size() < max_words) words_.resize(2 * max_words);
  Packer packer(&words_[words_used_]);
  if (fields == 0) {
    packer.write(0b11U, 2);
  } else if (fields == layout.all_fields) {
    packer.write(0b01U | Word{table.generation(slot)} << 2U, 2 + kGenerationBits);
  } else {
    packer.write(0, 1);
    packer.write(fields, layout.field_count);
  }
  write_fields(packer, layout, fields, table.words(slot));
  const std::size_t bits = packer.finish();
  const std::uint32_t older = std::exchange(newest_of_slot_[slot], static_cast<std::uint32_t>(bodies_.size()));
  bodies_.push_back(
      {fields, static_cast<std::uint32_t>(words_used_), static_cast<std::uint32_t>(bits), slot, older, 0});
  words_used_ += Packer::words_for(bits);
  return bodies_.back();
}

void RecordCache::move_bits_into(Ledger& ledger) {
  count_and_clear();
  ledger.merge(ledger_);
  ledger_.clear();
}

void RecordCache::count_and_clear() {
  for (const Body& body : std::span(bodies_).subspan(1)) {
    newest_of_slot_[body.slot] = 0;
    const std::size_t kind = protocol_.schema.kind_of_slot[body.slot];
    const Layout& layout = protocol_.schema.kinds[kind].layout;
    const std::size_t field_bits =
        count_field_bits(ledger_, protocol_.field_labels[kind], layout, body.fields, body.uses);
    const std::size_t mask_bits = body.fields == 0 || body.fields == layout.all_fields ? 0 : layout.field_count;
    ledger_.add(Overhead::kChangeMasks, body.uses * mask_bits);
    ledger_.add(Overhead::kEntityIds, body.uses * (body.bits - mask_bits - field_bits));
  }
  bodies_.resize(1);
  words_used_ = 0;
}

}  // namespace netplay
