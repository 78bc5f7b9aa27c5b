#include "harness/world/entity_table.h"

#include <utility>

namespace netplay {

EntityTable::EntityTable(const Schema& schema)
    : schema_(schema),
      placements_(schema.slot_count()),
      is_staged_(schema.slot_count()),
      occupant_changes_(schema.kinds.size()) {
  changes_after_.fill(std::vector<FieldMask>(schema.slot_count()));
  SlotInfo next;
  for (std::uint32_t slot = 0; slot < schema.slot_count(); ++slot) {
    slots_.push_back(next);
    const Layout& layout = schema.kind_at(slot).layout;
    next.first_value += layout.value_count;
    next.first_word += layout.word_count;
    next.first_field += layout.fields.size();
  }
  values_.resize(next.first_value);
  staged_words_.resize(next.first_word);
  words_.resize(next.first_word);
  changed_at_.resize(next.first_field);
}

void EntityTable::publish(std::int64_t snapshot) {
  published_ = snapshot;
  std::ranges::fill(changes_after_[static_cast<std::size_t>(snapshot - 1) % kRecentSnapshots], 0);
  for (const Kind& kind : schema_.kinds) {
    for (std::uint32_t slot = kind.first_slot, end = kind.end_slot(); slot < end; ++slot) {
      if (is_staged_[slot] == 0 || generation(slot) == 0) continue;
      is_staged_[slot] = 0;
      const FieldMask changed = take_staged_words(slot, kind.layout);
      for (std::vector<FieldMask>& changes : changes_after_) changes[slot] |= changed;
    }
  }
}

FieldMask EntityTable::take_staged_words(std::uint32_t slot, const Layout& layout) {
  const Word* staged = &staged_words_[slots_[slot].first_word];
  Word* published = &words_[slots_[slot].first_word];
  std::int64_t* changed_at = &changed_at_[slots_[slot].first_field];
  const std::int64_t snapshot = published_;
  FieldMask changed = 0;
  const auto note = [&](std::size_t field, bool differs) {
    changed = 2 * changed + (differs ? 1 : 0);
    changed_at[field] = differs ? snapshot : changed_at[field];
  };
  if (layout.word_count == layout.field_count) {
    for (std::size_t field = layout.field_count; field-- > 0;)
      note(field, std::exchange(published[field], staged[field]) != staged[field]);
    return changed;
  }
  for (std::size_t field = layout.field_count; field-- > 0;) {
    const std::uint32_t first = layout.fields[field].first_word;
    Word differences = 0;
    for (std::uint32_t word = first, end = first + layout.fields[field].word_count; word < end; ++word)
      differences |= std::exchange(published[word], staged[word]) ^ staged[word];
    note(field, differences != 0);
  }
  return changed;
}

FieldMask EntityTable::changed_since(std::uint32_t slot, FieldMask fields, std::int64_t snapshot) const {
  FieldMask changed = 0;
  const std::int64_t* changed_at = &changed_at_[slots_[slot].first_field];
  while (fields != 0) {
    const unsigned field = pop_field(fields);
    changed |= static_cast<FieldMask>(changed_at[field] > snapshot) << field;
  }
  return changed;
}

}  // namespace netplay
