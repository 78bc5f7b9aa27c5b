#pragma once

#include <optional>
#include <span>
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

/// One unit of measure, such as milliseconds, and the names that a user may write for it.
struct UnitSpellings {
  double scale;            ///< The size of this unit in the base unit of its table.
  std::string_view names;  ///< The unit's spellings, separated by spaces. The first one is used for output.
};
/// The scale of the unit that has this name, or nothing if the table has no such unit.
std::optional<double> find_scale(std::span<const UnitSpellings> units, std::string_view lower_case_name);

/// A number and the text after it. "80 ms" has the number 80 and the unit "ms".
struct NumberAndUnit {
  double number = 0;
  std::string unit;
};

/// Splits text into a number, with a decimal point or comma, and a unit. Returns nothing if the text does not start
/// with a number. Throws InputError for an ambiguous number such as 1,000.
std::optional<NumberAndUnit> split_quantity(std::string_view text);

/// Parses text into the dimension's unit, so "0.08s" is 80 as kMilliseconds. Throws InputError for invalid text.
double parse_quantity(std::string_view text, Dimension dimension);
/// Formats a value that is in the dimension's unit, such as "80ms", to 15 digits. `parse_quantity` can read it back.
std::string format_quantity(double value, Dimension dimension);

inline Nanos parse_time(std::string_view text) {  ///< Parses "2s" or "80" (milliseconds). Throws InputError.
  return round_to_whole(parse_quantity(text, Dimension::kMilliseconds) * 1e6);
}
inline std::string format_time(Nanos time_ns) { return format_quantity(to_millis(time_ns), Dimension::kMilliseconds); }

/// Rounds to `digits` significant digits. With 2 digits, 1234 becomes 1200.
double significant(double value, int digits);

}  // namespace netplay
