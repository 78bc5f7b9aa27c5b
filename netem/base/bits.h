#pragma once

// Bits are packed from the least significant end of each byte, and bytes are in order.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "netem/base/error.h"

namespace netplay {

static_assert(std::endian::native == std::endian::little, "the bit streams copy whole words");

using Bytes = std::span<const std::uint8_t>;

/// The largest number of bits that one call may read or write.
constexpr unsigned kMaxWordBits = 56;

constexpr std::uint64_t bit_mask(unsigned bits) { return (std::uint64_t{1} << bits) - 1; }
/// The number of bits that a field needs for values from 0 to `greatest`.
constexpr unsigned bits_to_hold(std::uint64_t greatest) { return static_cast<unsigned>(std::bit_width(greatest)); }
/// How many bits `gamma` writes for `value`. 0 takes one bit, and 1 and 2 take three bits each.
constexpr unsigned gamma_bits(std::uint32_t value) { return 2 * bits_to_hold(std::uint64_t{value} + 1) - 1; }

/// Writes bits into space that a BitWriter has reserved. A cursor is a local variable, so it stays in registers; the
/// writer's members would be reloaded after every store of bytes.
///
/// BitReader has the same `field`, `flag` and `gamma`, so one function can both write and read a layout.
class BitCursor {
 public:
  /// Writes `value` as `bits` bits. It must fit in them.
  void write(std::uint64_t value, unsigned bits) {
    partial_ |= value << filled_;
    std::memcpy(next_, &partial_, sizeof partial_);
    filled_ += bits;
    next_ += filled_ / 8;
    partial_ >>= filled_ & ~7U;
    filled_ %= 8;
  }
  /// Writes `value`, which must fit, as exactly kMaxWordBits bits. It is faster than `write`.
  void write_whole_word(std::uint64_t value) {
    partial_ |= value << filled_;
    std::memcpy(next_, &partial_, sizeof partial_);
    next_ += kMaxWordBits / 8;
    partial_ >>= kMaxWordBits;
  }

  /// Writes the low `bits` bits of an integer or an enum. Higher bits are dropped.
  void field(auto value, unsigned bits) { write(static_cast<std::uint64_t>(value) & bit_mask(bits), bits); }
  void flag(bool value) { write(value ? 1 : 0, 1); }
  /// Writes `value`, which must be under 2^27, as the Elias gamma code of `value` + 1. Small values take few bits.
  void gamma(std::uint32_t value) {
    const unsigned zeros = bits_to_hold((value + 1U) | 1U) - 1;
    write((std::uint64_t{(value + 1U) ^ (1U << zeros)} << 1U | 1U) << zeros, 2 * zeros + 1);
  }

  /// The number of bits written since the start of the packet.
  std::size_t bit_count() const { return 8 * static_cast<std::size_t>(next_ - first_) + filled_; }

 private:
  friend class BitWriter;
  BitCursor(std::uint8_t* first, std::size_t at_bits, std::uint64_t partial)
      : first_(first), next_(first + at_bits / 8), partial_(partial), filled_(at_bits % 8) {}

  std::uint8_t* first_;    ///< The packet's first byte.
  std::uint8_t* next_;     ///< The unfinished byte, which takes the next bit.
  std::uint64_t partial_;  ///< The bits of the unfinished byte.
  unsigned filled_;        ///< How many bits of the unfinished byte are written: 0 to 7.
};

/// A growing buffer into which a packet is written bit by bit.
class BitWriter {
 public:
  void clear() {
    bits_ = 0;
    partial_ = 0;
  }

  /// Calls `write_more` with a cursor, through which it may write up to `max_bits`.
  [[gnu::always_inline]] void append(std::size_t max_bits, const auto& write_more) {
    const std::size_t at_bits = bits_;
    const std::uint64_t partial = partial_;
    if (at_bits + max_bits >= room_bits_) [[unlikely]]
      grow(at_bits + max_bits);
    BitCursor cursor(buffer_.data(), at_bits, partial);
    write_more(cursor);
    bits_ = cursor.bit_count();
    partial_ = cursor.partial_;
    ensure(bits_ <= at_bits + max_bits, "a packet stays within the room made for it");
  }

  void write(std::uint64_t value, unsigned bits) {  ///< Appends `value`, which must fit in `bits` bits (at most 56).
    append(bits, [&](BitCursor& cursor) { cursor.write(value, bits); });
  }
  void field(auto value, unsigned bits) { write(static_cast<std::uint64_t>(value) & bit_mask(bits), bits); }
  void flag(bool value) { write(value ? 1 : 0, 1); }
  void gamma(std::uint32_t value) {  ///< Appends the Elias gamma code of `value` + 1. `value` must be under 2^27.
    append(kMaxWordBits, [&](BitCursor& cursor) { cursor.gamma(value); });
  }

  std::size_t bit_count() const { return bits_; }
  /// The packet so far, padded with zeros to a whole byte.
  Bytes bytes() const { return {buffer_.data(), (bits_ + 7) / 8}; }

 private:
  [[gnu::noinline]] void grow(std::size_t bits) {  ///< Enlarges the buffer to hold more than `bits` bits.
    buffer_.resize(std::max(2 * buffer_.size(), bits / 8) + 256);
    room_bits_ = 8 * (buffer_.size() - 8);
  }

  std::vector<std::uint8_t> buffer_;
  std::size_t room_bits_ = 0;  ///< The buffer's size in bits, without the 8 spare bytes that a word store needs.
  std::size_t bits_ = 0;       ///< How many bits have been written.
  std::uint64_t partial_ = 0;  ///< The bits of the unfinished last byte.
};

/// Reads a packet bit by bit. Reading past the end is safe and sets `failed`, so a decoder may check once at the end.
class BitReader {
 public:
  explicit BitReader(Bytes bytes) : bytes_(bytes) {}

  std::uint64_t read(unsigned bits) {  ///< Consumes the next `bits` bits (at most 56) and returns their value.
    const std::uint64_t value = peek() & bit_mask(bits);
    at_ += bits;
    return value;
  }
  std::uint32_t read_gamma() {  ///< Reads a number that `gamma` wrote. An overlong code calls `fail` and gives 0.
    const std::uint64_t word = peek();
    const auto zeros = static_cast<unsigned>(std::countr_zero(word));
    if (zeros > 27) {
      fail();
      return 0;
    }
    at_ += 2 * zeros + 1;
    return static_cast<std::uint32_t>((((word >> (zeros + 1)) & bit_mask(zeros)) | (std::uint64_t{1} << zeros)) - 1);
  }
  /// Whether the next `bits` bits are far enough from the end to be read with `read_unchecked`.
  bool has_margin_for(std::size_t bits) const { return at_ + bits + 64 <= 8 * bytes_.size(); }
  /// Like `read`, but with no bounds check, so call `has_margin_for` first. `mask` must be `bit_mask(bits)`.
  std::uint64_t read_unchecked(unsigned bits, std::uint64_t mask) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes_.data() + at_ / 8, 8);
    word >>= at_ % 8;
    at_ += bits;
    return word & mask;
  }
  void skip(std::size_t bits) { at_ += bits; }

  template <typename Whole>
  void field(Whole& value, unsigned bits) {
    value = static_cast<Whole>(read(bits));
  }
  void flag(bool& value) { value = read(1) != 0; }
  void gamma(std::uint32_t& value) { value = read_gamma(); }  ///< Sets `value` from a variable-length code.

  void fail() { at_ = 8 * bytes_.size() + 1; }             ///< Marks the packet as malformed.
  bool failed() const { return at_ > 8 * bytes_.size(); }  ///< True after a read past the end, or after `fail`.
  std::size_t bits_left() const { return failed() ? 0 : 8 * bytes_.size() - at_; }

  /// Returns the next 57 or more bits, the first one lowest, without consuming them. Bits past the end mean nothing.
  std::uint64_t peek() const {
    if (bytes_.size() < 8) [[unlikely]]
      return peek_short(bytes_, at_);
    // Near the end, this loads the last 8 bytes and shifts further. Past the end, `failed` marks the result invalid.
    const std::size_t byte = std::min(at_ / 8, bytes_.size() - 8);
    std::uint64_t word = 0;
    std::memcpy(&word, bytes_.data() + byte, 8);
    return word >> ((at_ - 8 * byte) % 64);
  }

 private:
  [[gnu::noinline]] static std::uint64_t peek_short(Bytes bytes, std::size_t at) {  ///< `peek` for under 8 bytes.
    std::uint64_t word = 0;
    for (std::size_t byte = 0; byte < bytes.size(); ++byte) word |= std::uint64_t{bytes[byte]} << (8 * byte);
    return word >> (at % 64);
  }

  Bytes bytes_;
  std::size_t at_ = 0;  ///< The read position, in bits from the start.
};

}  // namespace netplay
