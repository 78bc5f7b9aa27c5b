#pragma once

#include <cstdint>

namespace netplay {

constexpr std::uint64_t low_bits(std::int64_t number, unsigned bits) {  ///< `number` modulo 2^`bits`, never negative.
  return static_cast<std::uint64_t>(number) & ((std::uint64_t{1} << bits) - 1);
}

/// Restores a counter that was sent as its low `bits` bits: returns the matching number that is nearest to `nearby`.
constexpr std::int64_t unwrap(std::uint64_t wire_value, unsigned bits, std::int64_t nearby) {
  const auto ahead = static_cast<std::int64_t>(low_bits(static_cast<std::int64_t>(wire_value) - nearby, bits));
  const std::int64_t span = std::int64_t{1} << bits;
  return nearby + (ahead < span / 2 ? ahead : ahead - span);
}

/// Like `unwrap`, but returns the largest matching number that is not above `newest`.
constexpr std::int64_t unwrap_back(std::uint64_t wire_value, unsigned bits, std::int64_t newest) {
  return newest - static_cast<std::int64_t>(low_bits(newest - static_cast<std::int64_t>(wire_value), bits));
}

}  // namespace netplay
