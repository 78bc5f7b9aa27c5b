#pragma once

#include <cmath>
#include <string>

#include "netem/base/bits.h"
#include "netem/base/vector.h"

namespace netplay {

/// Up to kMaxWordBits of quantized data, in the low bits, as it is sent. A field takes one word or more.
using Word = std::uint64_t;

/// The data type of a field of an input or an entity. The order is that of the constants in netplay/game.h.
enum class FieldType : std::uint8_t { kFloat, kVec3, kBool, kInt, kUint, kQuaternion, kBytes };

struct FieldSpec {  ///< A field as a game or a scenario declares it.
  std::string name{};
  FieldType type = FieldType::kFloat;
  double min = 0;        ///< The lowest value, or that of each axis of a vec3. Lower values are clamped when quantized.
  double max = 0;        ///< The highest value. If min and max are both 0, an integer takes its range from `size`.
  double precision = 0;  ///< The step to which a float or vec3 is rounded, such as 0.01.
  /// For bytes: their number. For a quaternion: the bits of each component. For an integer with no range: its bits.
  std::uint32_t size = 0;
  bool shoots = false;      ///< An input that may fire a shot when it is not zero.
  double changes_hz = 0;    ///< How many times a second a scenario's field gets new generated contents.
  double send_rate_hz = 0;  ///< How many times a second the field may be sent. 0 means at its kind's rate.
};

/// Converts between a number and whole steps of `precision`. Steps count from zero, so that zero is exact.
struct Quantizer {
  double per_unit{};   ///< 1 / precision.
  double lowest{};     ///< The range's min, in steps.
  double highest{};    ///< The range's max, in steps.
  double precision{};  ///< The size of one step, in the field's own unit.

  /// Clamps a number of steps to the range. NaN becomes `lowest`.
  double clamp(double steps) const {
    const double floored = steps > lowest ? steps : lowest;
    return floored < highest ? floored : highest;
  }
  /// Rounds to a whole number without a library call: near 1.5 x 2^52 a double has no bits for a fraction.
  static double to_whole(double steps) { return (steps + 0x1.8p52) - 0x1.8p52; }
  double nearest(double value) const { return to_whole(clamp(value * per_unit)); }  ///< The value in whole steps.
  /// Converts steps from zero to the number that is sent, which counts steps from `lowest`.
  Word to_word(double whole_steps) const { return static_cast<Word>(static_cast<std::int64_t>(whole_steps - lowest)); }
  double value_of(Word word) const {  ///< Decodes a count of steps above `lowest` to a value in the field's unit.
    return (static_cast<double>(static_cast<std::int64_t>(word)) + lowest) * precision;
  }
};

/// One scalar, or one component of a vec3, and its location in an entity's arrays. The default reads as 0.
struct PackedScalar {
  Quantizer quantizer;
  Word mask = 0;            ///< `bits` ones, in the low bits.
  std::uint32_t value = 0;  ///< The scalar's index in the array of doubles.
  std::uint32_t word = 0;   ///< The scalar's index in the array of words.
  unsigned shift = 0;       ///< The position of the scalar's lowest bit in its quantized word.
  unsigned bits = 0;        ///< How many bits the scalar takes in its quantized word.

  /// Decodes this scalar from an entity's quantized words.
  double of(const Word* words) const { return quantizer.value_of((words[word] >> shift) & mask); }
};

/// One declared field of an input or an entity. It quantizes the field's values (doubles) into words, and back.
class Field {
 public:
  explicit Field(FieldSpec declared);  ///< Throws InputError if the declaration is invalid.

  /// Encodes this field's `value_count` values as its `word_count` words. Values outside the range are clamped.
  void quantize(const double* values, Word* words) const {
    if (is_scalar_)
      words[0] = to_step(values[0]);
    else
      quantize_compound(values, words);
  }
  void dequantize(const Word* words, double* values) const {  ///< Decodes the words that `quantize` wrote.
    if (is_scalar_)
      values[0] = from_step(words[0]);
    else
      dequantize_compound(words, values);
  }
  /// Quantizes one number to its count of steps above the field's min. It is clamped to the range.
  Word to_step(double value) const { return quantizer_.to_word(quantizer_.nearest(value)); }
  double from_step(Word step) const { return quantizer_.value_of(step); }  ///< The inverse of `to_step`.
  /// Returns the location of one component of a vec3. For a scalar, `part` is 0.
  PackedScalar locate(unsigned part) const {
    const bool own_word = word_count > 1;
    return {quantizer_,
            bit_mask(part_bits_),
            first_value + part,
            first_word + (own_word ? part : 0),
            own_word ? 0 : part * part_bits_,
            part_bits_};
  }
  Quat rotation(const Word* words) const;                ///< Decodes a quaternion field.
  std::string component_name(std::uint32_t part) const;  ///< A name such as "velocity.x", or "ammo" for a scalar.

  /// How many bits of this field's word number `index` are sent.
  unsigned bits_of_word(std::uint32_t index) const { return index + 1 < word_count ? word_bits_ : last_word_bits_; }

  /// Generates contents for a field that the scenario declares and no game updates. Each `version` gives new contents.
  void synthesize(std::uint64_t key, std::int64_t version, Word* words) const;
  /// Whether the field has a min, a max and a precision. Every type has, except quaternion and bytes.
  bool is_ranged() const { return is_scalar_ || spec.type == FieldType::kVec3; }
  bool is_continuous() const { return spec.type == FieldType::kFloat || spec.type == FieldType::kVec3; }
  /// Whether `a` and `b`, two sets of this field's values, are closer than its precision in the component `part`.
  bool nearly_equal(const double* a, const double* b, std::uint32_t part) const;
  /// Floats and vectors differ if they are over `tolerance_steps` x precision apart. Other types use `nearly_equal`.
  bool differs(const double* a, const double* b, std::uint32_t part, double tolerance_steps) const {
    return is_continuous() ? std::abs(a[part] - b[part]) > tolerance_steps * spec.precision : !nearly_equal(a, b, part);
  }

  FieldSpec spec;
  std::uint32_t bits = 0;         ///< The field's size in a packet.
  std::uint32_t value_count = 1;  ///< How many doubles the field has: 3 for a vec3, 4 for a quaternion, 1 per byte.
  std::uint32_t word_count = 1;   ///< How many words the field has when it is quantized.
  std::uint32_t first_value = 0;  ///< Where the field starts in its layout's array of values.
  std::uint32_t first_word = 0;   ///< Where the field starts in its layout's array of words.

 private:
  void set_up_range();  ///< Checks min, max and precision, and derives the quantizer and the sizes.
  void quantize_compound(const double* values, Word* words) const;    ///< For a vec3, a quaternion or bytes.
  void dequantize_compound(const Word* words, double* values) const;  ///< The inverse of `quantize_compound`.

  bool is_scalar_ = false;       ///< True for a float, a bool and an integer.
  unsigned part_bits_ = 0;       ///< The bits of one component.
  unsigned word_bits_ = 0;       ///< The bits in each word but the last.
  unsigned last_word_bits_ = 0;  ///< The bits in the last word, which may be the only one.
  Quantizer quantizer_;          ///< Converts one component to steps and back. Unused for a quaternion or bytes.
};

/// "float", "vec3" and so on, in the order of FieldType.
const std::vector<std::string>& field_type_names();
/// Throws InputError for a name that cannot be part of a metric's path, such as entities.drone.update_age.
void check_name(std::string_view name);

}  // namespace netplay
