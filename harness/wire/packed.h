#pragma once

#include "harness/game/schema.h"

namespace netplay {

/// Packs bits into an array of words, which `write_packed` can then copy into many packets, a word at a time.
class Packer {
 public:
  /// `words` must have room for `words_for(bits)` words, where `bits` is the total to be written.
  explicit Packer(Word* words) : first_(words), next_(words) {}
  static constexpr std::size_t words_for(std::size_t bits) { return bits / kMaxWordBits + 1; }

  void write(Word value, unsigned bits) {  ///< Appends `bits` bits. `value` must fit in them.
    partial_ |= value << filled_;
    filled_ += bits;
    if (filled_ < kMaxWordBits) return;
    *next_++ = partial_ & bit_mask(kMaxWordBits);
    filled_ -= kMaxWordBits;
    partial_ = value >> (bits - filled_);
  }
  /// Stores the last, partly filled word, and returns the total number of bits.
  std::size_t finish() {
    *next_ = partial_;
    return static_cast<std::size_t>(next_ - first_) * kMaxWordBits + filled_;
  }

 private:
  Word* first_;
  Word* next_;
  Word partial_ = 0;     ///< The word that is being filled.
  unsigned filled_ = 0;  ///< How many bits of `partial_` are in use.
};

/// Copies the first `bits` bits that a Packer stored in `words` into a packet.
inline void write_packed(BitCursor& cursor, const Word* words, std::size_t bits) {
  for (; bits >= kMaxWordBits; bits -= kMaxWordBits) cursor.write_whole_word(*words++);
  cursor.write(*words, static_cast<unsigned>(bits));
}

/// Writes the `fields` of an input or entity from its quantized `words`. `read_fields` is the inverse.
void write_fields(auto& writer, const Layout& layout, FieldMask fields, const Word* words) {
  layout.for_each_word(fields,
                       [&](std::size_t index, Layout::WordSize size) { writer.write(words[index], size.bits); });
}

[[gnu::always_inline]] inline void read_fields(BitReader& reader, const Layout& layout, FieldMask fields, Word* words) {
  if (reader.has_margin_for(layout.bits)) {
    layout.for_each_word(fields, [&](std::size_t index, Layout::WordSize size) {
      words[index] = reader.read_unchecked(size.bits, size.mask);
    });
  } else {
    layout.for_each_word(fields,
                         [&](std::size_t index, Layout::WordSize size) { words[index] = reader.read(size.bits); });
  }
}

}  // namespace netplay
