#pragma once

#include "harness/game/schema.h"

namespace netplay {

/// Packs the input of a command. Every field is always sent, so the fields are packed into as few words as possible,
/// and each word is one read or write.
class CommandCodec {
 public:
  static constexpr Word kHasMoment = 1;  ///< Set in the first word if the moment that the player was viewing follows.

  explicit CommandCodec(const Layout& layout);  ///< `layout` describes the input's fields, and must outlive the codec.

  std::span<const unsigned> word_bits() const { return word_bits_; }  ///< The bits used in each packed word.
  std::size_t bits() const { return 1 + layout_.bits; }               ///< One command's fields and its kHasMoment flag.

  /// Packs `values` into `words`, and rounds `values` to what the host will decode. `fields` is scratch space in the
  /// Layout's own word format. The caller must first put the scenario's fields there.
  void pack(double* values, Word* fields, Word* words) const {
    Word word = words[0] = 0;
    for (const PackedScalar& part : ranged_) {
      const double steps = part.quantizer.nearest(values[part.value]);
      values[part.value] = steps * part.quantizer.precision;
      words[part.word] = word = (part.shift == 0 ? 0 : word) | part.quantizer.to_word(steps) << part.shift;
    }
    if (!unranged_.empty()) pack_unranged(values, fields, words);
  }
  void unpack(const Word* words, Word* fields, double* values) const {  ///< The inverse of `pack`.
    for (const PackedScalar& part : ranged_) values[part.value] = part.of(words);
    if (!layout_.is_all_ranged) unpack_unranged(words, fields, values);
  }

 private:
  /// A word of a quaternion, of bytes or of a scenario's field. It is copied whole, from `field_word` to `word`.
  struct UnrangedWord {
    std::uint32_t field_word = 0;
    std::uint32_t word = 0;
  };

  void pack_unranged(double* values, Word* fields, Word* words) const;          ///< Does `pack` for each UnrangedWord.
  void unpack_unranged(const Word* words, Word* fields, double* values) const;  ///< The inverse of `pack_unranged`.

  const Layout& layout_;              ///< The fields of a player's input.
  std::vector<PackedScalar> ranged_;  ///< Where each value that has a min and a max goes in the packed words.
  std::vector<UnrangedWord> unranged_;
  std::vector<unsigned> word_bits_;
};

}  // namespace netplay
