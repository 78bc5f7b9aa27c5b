#include "harness/game/field.h"

#include <array>

#include "netem/base/random.h"
#include "netem/text/text.h"

namespace netplay {
namespace {

constexpr unsigned kBytesPerWord = kMaxWordBits / 8;
constexpr std::uint32_t kMaxFieldBytes = 65536;
constexpr std::uint32_t kDefaultQuaternionBits = 10;

// "Smallest three" compression: the largest component is made positive and left out, so the others lie within 1/sqrt(2)
// of zero. An odd number of steps keeps zero exact.
double quaternion_half_steps(unsigned part_bits) { return static_cast<double>(bit_mask(part_bits - 1)); }

Word compress_quaternion(const double* parts, unsigned part_bits) {
  const double size = std::sqrt(parts[0] * parts[0] + parts[1] * parts[1] + parts[2] * parts[2] + parts[3] * parts[3]);
  const bool usable = size > 0 && std::isfinite(size);
  unsigned largest = 3;
  for (unsigned index = 0; usable && index < 3; ++index)
    if (std::abs(parts[index]) > std::abs(parts[largest])) largest = index;
  const double half_steps = quaternion_half_steps(part_bits);
  Word word = largest;
  unsigned shift = 2;
  for (unsigned index = 0; index < 4; ++index) {
    if (index == largest) continue;
    const double part = usable ? parts[index] / (parts[largest] < 0 ? -size : size) : 0;
    const double steps = std::clamp(part * std::numbers::sqrt2, -1.0, 1.0) * half_steps + half_steps;
    word |= static_cast<Word>(round_to_whole(steps)) << shift;
    shift += part_bits;
  }
  return word;
}

void expand_quaternion(Word word, unsigned part_bits, double* parts) {
  const auto largest = static_cast<unsigned>(word & 3U);
  const double half_steps = quaternion_half_steps(part_bits);
  double squares = 0;
  word >>= 2U;
  for (unsigned index = 0; index < 4; ++index) {
    if (index == largest) continue;
    parts[index] = (static_cast<double>(word & bit_mask(part_bits)) - half_steps) / half_steps / std::numbers::sqrt2;
    squares += parts[index] * parts[index];
    word >>= part_bits;
  }
  parts[largest] = std::sqrt(std::max(0.0, 1 - squares));
}

void set_integer_range(FieldSpec& spec) {
  spec.precision = 1;
  if (spec.min != 0 || spec.max != 0) {
    if (spec.min != std::floor(spec.min) || spec.max != std::floor(spec.max))
      throw InputError("an integer's min and max must be whole numbers");
    if (spec.type == FieldType::kUint && spec.min < 0) throw InputError("a uint cannot go below 0; use the type int");
    return;
  }
  if (spec.size < 1 || spec.size > 32) throw InputError("an integer needs bits, from 1 to 32, or a min and a max");
  spec.min = spec.type == FieldType::kInt ? -std::ldexp(1, static_cast<int>(spec.size) - 1) : 0;
  spec.max = spec.min + static_cast<double>(bit_mask(spec.size));
}

}  // namespace

const std::vector<std::string>& field_type_names() {
  static const std::vector<std::string> names{"float", "vec3", "bool", "int", "uint", "quaternion", "bytes"};
  return names;
}

void check_name(std::string_view name) {
  const bool plain = name.find_first_of(" .<>=,") == std::string_view::npos && printable(name) == name;
  if (name.empty() || name.size() > 64 || !plain) {
    throw InputError(
        "{} cannot be a name: rules refer to it, so use 1 to 64 bytes, without spaces "
        "or any of . , < > =",
        quote(name));
  }
}

Field::Field(FieldSpec declared) : spec(std::move(declared)) {
  check_name(spec.name);
  if (spec.type == FieldType::kBytes) {
    if (spec.size < 1 || spec.size > kMaxFieldBytes)
      throw InputError("bytes need a size, from 1 to {}", kMaxFieldBytes);
    value_count = spec.size;
    word_count = (spec.size + kBytesPerWord - 1) / kBytesPerWord;
    word_bits_ = kMaxWordBits;
    bits = 8 * spec.size;
  } else if (spec.type == FieldType::kQuaternion) {
    if (spec.size == 0) spec.size = kDefaultQuaternionBits;
    if (spec.size < 2 || spec.size > 18) throw InputError("a quaternion takes 2 to 18 bits for each part");
    value_count = 4;
    part_bits_ = spec.size;
    bits = 2 + 3 * part_bits_;
  } else {
    set_up_range();
  }
  last_word_bits_ = bits - (word_count - 1) * word_bits_;
}

void Field::set_up_range() {
  if (spec.type == FieldType::kBool) {
    spec.min = 0;
    spec.max = spec.precision = 1;
  }
  if (spec.type == FieldType::kInt || spec.type == FieldType::kUint) set_integer_range(spec);
  if (!(spec.min < spec.max)) throw InputError("it needs a min and a max, with min below max");
  if (!(spec.precision > 0)) throw InputError("it needs a precision above 0, such as 0.01");
  quantizer_.precision = spec.precision;
  quantizer_.per_unit = 1 / spec.precision;
  quantizer_.lowest = std::floor(spec.min * quantizer_.per_unit + 1e-6);
  quantizer_.highest = std::ceil(spec.max * quantizer_.per_unit - 1e-6);
  const double last_step = quantizer_.highest - quantizer_.lowest;
  const bool fits = last_step >= 1 && last_step < 0x1p32 && std::abs(quantizer_.lowest) < 0x1p48;
  if (!fits) {
    throw InputError("a range of {} to {} in steps of {} does not fit 1 to 32 bits; change the precision", spec.min,
                     spec.max, spec.precision);
  }
  is_scalar_ = spec.type != FieldType::kVec3;
  word_bits_ = part_bits_ = bits_to_hold(static_cast<std::uint64_t>(last_step));
  value_count = is_scalar_ ? 1 : 3;
  bits = value_count * part_bits_;
  word_count = bits > kMaxWordBits ? 3 : 1;
}

void Field::quantize_compound(const double* values, Word* words) const {
  if (spec.type == FieldType::kVec3 && word_count == 1) {
    words[0] = to_step(values[0]) | to_step(values[1]) << part_bits_ | to_step(values[2]) << (2 * part_bits_);
  } else if (spec.type == FieldType::kVec3) {
    for (unsigned index = 0; index < 3; ++index) words[index] = to_step(values[index]);
  } else if (spec.type == FieldType::kQuaternion) {
    words[0] = compress_quaternion(values, part_bits_);
  } else {
    std::fill_n(words, word_count, 0);
    for (std::uint32_t index = 0; index < value_count; ++index) {
      const auto byte = static_cast<Word>(values[index] > 0 ? std::min(values[index], 255.0) : 0);
      words[index / kBytesPerWord] |= byte << (8 * (index % kBytesPerWord));
    }
  }
}

void Field::dequantize_compound(const Word* words, double* values) const {
  if (spec.type == FieldType::kVec3)
    for (unsigned index = 0; index < 3; ++index)
      values[index] =
          from_step(word_count > 1 ? words[index] : (words[0] >> (index * part_bits_)) & bit_mask(part_bits_));
  else if (spec.type == FieldType::kQuaternion)
    expand_quaternion(words[0], part_bits_, values);
  else
    for (std::uint32_t index = 0; index < value_count; ++index)
      values[index] = static_cast<double>((words[index / kBytesPerWord] >> (8 * (index % kBytesPerWord))) & 0xffU);
}

bool Field::nearly_equal(const double* a, const double* b, std::uint32_t part) const {
  if (spec.type != FieldType::kQuaternion) return std::abs(a[part] - b[part]) < (is_ranged() ? spec.precision : 1);
  // A quaternion and its negative are the same rotation, and a quaternion's length does not matter.
  const auto product = [](const double* left, const double* right) {
    return left[0] * right[0] + left[1] * right[1] + left[2] * right[2] + left[3] * right[3];
  };
  const double step = std::ldexp(4, -static_cast<int>(spec.size));
  return product(a, b) * product(a, b) >= (1 - 4 * step * step) * product(a, a) * product(b, b);
}

std::string Field::component_name(std::uint32_t part) const {
  if (spec.type == FieldType::kBytes) return fmt::format("{}.{}", spec.name, part);
  return value_count == 1 ? spec.name : fmt::format("{}.{}", spec.name, std::string_view("xyzw")[part]);
}

Quat Field::rotation(const Word* words) const {
  std::array<double, 4> parts{};
  expand_quaternion(words[0], part_bits_, parts.data());
  return {parts[0], parts[1], parts[2], parts[3]};
}

void Field::synthesize(std::uint64_t key, std::int64_t version, Word* words) const {
  const std::uint64_t counter = (key >> 8U) + static_cast<std::uint64_t>(version);
  Random random(derive_seed(key, counter));
  if (spec.type == FieldType::kBytes) {
    for (std::uint32_t index = 0; index < word_count; ++index)
      words[index] = (index == 0 ? counter : random.bits()) & bit_mask(bits_of_word(index));
    return;
  }
  std::array<double, 4> values{};
  for (double& value : values) value = is_ranged() ? random.between(spec.min, spec.max) : random.between(-1, 1);
  if (is_ranged()) values[0] = from_step(counter % (quantizer_.to_word(quantizer_.highest) + 1));
  quantize(values.data(), words);
}

}  // namespace netplay
