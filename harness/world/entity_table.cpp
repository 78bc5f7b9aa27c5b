#include "harness/world/entity_table.h"

#include <utility>

namespace netplay {

EntityTable::EntityTable(const Schema& schema)
    : schema_(schema), placements_(schema.slot_count()), changed_(schema.slot_count()), recent_(schema.slot_count()) {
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
  for (const Kind& kind : schema_.kinds) {
    for (std::uint32_t slot = kind.first_slot; slot < kind.end_slot(); ++slot) {
      if (generation(slot) == 0) continue;
      const Word* staged = staged_words(slot);
      Word* published = &words_[slots_[slot].first_word];
      std::int64_t* changed_at = &changed_at_[slots_[slot].first_field];
      FieldMask changed = 0;
      const auto note = [&](std::size_t field, bool differs) {
        changed = 2 * changed + (differs ? 1 : 0);
        changed_at[field] = differs ? snapshot : changed_at[field];
      };
      if (kind.layout.word_count == kind.layout.field_count) {
        for (std::size_t field = kind.layout.field_count; field-- > 0;)
          note(field, std::exchange(published[field], staged[field]) != staged[field]);
      } else {
        for (std::size_t field = kind.layout.field_count; field-- > 0;) {
          const std::uint32_t first = kind.layout.fields[field].first_word;
          note(field,
               !std::equal(staged + first, staged + first + kind.layout.fields[field].word_count, published + first));
        }
        std::copy_n(staged, kind.layout.word_count, published);
      }
      changed_[slot] = changed;
      std::array<FieldMask, kRecentSnapshots>& recent = recent_[slot];
      for (std::size_t age = kRecentSnapshots - 1; age > 0; --age) recent[age] = recent[age - 1] | changed;
      recent[0] = changed;
    }
  }
}

}  // namespace netplay
