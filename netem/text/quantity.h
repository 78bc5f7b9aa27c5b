#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "netem/base/time.h"

namespace netplay {

/// What a quantity measures, and the unit that it is held in.
enum class Dimension : std::uint8_t {
  kNumber,
  kMilliseconds,  ///< A time, where a bare number means milliseconds.
  kSeconds,       ///< A time, where a bare number means seconds.
  kPercent,
  kHertz,
  kMetres,
  kMetresPerSecond,
  kBytes,
  kBitsPerSecond,
};

/// A number and whatever follows it.
struct Spelled {
  double number = 0;
  std::string unit;
};

/// Takes a decimal point or comma. Null if the text does not start with a number; throws InputError for one such as
/// 1,000 that has two readings.
std::optional<Spelled> split_quantity(std::string_view text);

/// The value in the dimension's unit. The InputError says what is wrong and what would be right, but not where.
double parse_quantity(std::string_view text, Dimension dimension);
/// A spelling that `parse_quantity` reads back as the same value.
std::string spell_quantity(double value, Dimension dimension);

inline Nanos parse_time(std::string_view text) {
  return round_to_whole(parse_quantity(text, Dimension::kMilliseconds) * 1e6);
}
inline std::string spell_time(Nanos time_ns) { return spell_quantity(to_millis(time_ns), Dimension::kMilliseconds); }
/// From 0 to 1.
inline double parse_share(std::string_view text) { return parse_quantity(text, Dimension::kPercent) / 100; }

/// Rounded to so many significant digits.
double significant(double value, int digits);

}  // namespace netplay
