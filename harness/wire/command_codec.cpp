#include "harness/wire/command_codec.h"

namespace netplay {

CommandCodec::CommandCodec(const Layout& layout) : layout_(layout), word_bits_{1} {
  const auto last_word = [&] { return static_cast<std::uint32_t>(word_bits_.size() - 1); };
  bool last_is_shared = true;
  for (std::size_t index = 0; index < layout.fields.size(); ++index) {
    const Field& field = layout.fields[index];
    if (index >= layout.game_field_count || !field.is_ranged()) {
      for (std::uint32_t word = 0; word < field.word_count; ++word) {
        word_bits_.push_back(field.bits_of_word(word));
        unranged_.push_back({field.first_word + word, last_word()});
      }
      last_is_shared = false;
      continue;
    }
    for (unsigned part = 0; part < field.value_count; ++part) {
      PackedScalar& placed = ranged_.emplace_back(field.locate(part));
      if (!last_is_shared || word_bits_.back() + placed.bits > kMaxWordBits) word_bits_.push_back(0);
      last_is_shared = true;
      placed.word = last_word();
      placed.shift = word_bits_.back();
      word_bits_.back() += placed.bits;
    }
  }
}

void CommandCodec::pack_unranged(double* values, Word* fields, Word* words) const {
  for (const Field& field : layout_.game_fields()) {
    if (field.is_ranged()) continue;
    field.quantize(values + field.first_value, fields + field.first_word);
    field.dequantize(fields + field.first_word, values + field.first_value);
  }
  for (const UnrangedWord& other : unranged_) words[other.word] = fields[other.field_word];
}

void CommandCodec::unpack_unranged(const Word* words, Word* fields, double* values) const {
  for (const UnrangedWord& other : unranged_) fields[other.field_word] = words[other.word];
  for (const Field& field : layout_.game_fields())
    if (!field.is_ranged()) field.dequantize(fields + field.first_word, values + field.first_value);
}

}  // namespace netplay
