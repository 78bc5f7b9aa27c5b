#include "netem/text/quantity.h"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "netem/base/error.h"
#include "netem/text/text.h"

namespace netplay {
namespace {

struct DimensionFacts {
  std::string_view noun;
  std::string_view examples;
  std::vector<UnitSpellings> units;  ///< Largest first.
  std::size_t written_units;         ///< How many of them `format_quantity` chooses from.
};

std::vector<UnitSpellings> time_units(double second) {
  return {{second, "s sec secs second seconds"},
          {second / 1e3, "ms msec millisecond milliseconds"},
          {second / 1e6, "us usec \u00b5s \u03bcs"},
          {second / 1e9, "ns"},
          {second * 60, "min mins minute minutes"},
          {second * 3600, "h hr hour hours"},
          {second * 86400, "d day days"}};
}

const DimensionFacts& facts_of(Dimension dimension) {
  static const std::array<DimensionFacts, 9> facts{{
      {"a number", "4 or 0.5", {}, 0},
      {"a time", "80ms, 0.08s or 2min", time_units(1e3), 2},
      {"a time", "30s, 500ms or 2min", time_units(1), 2},
      {"a percentage", "5% or 0.5%", {{1, "% percent"}}, 1},
      {"a frequency", "60 or 60Hz", {{1, "Hz /s fps"}, {1e3, "kHz"}, {1.0 / 60, "/min"}}, 1},
      {"a distance", "5cm, 1mm or 2m", {{1, "m"}, {1e-2, "cm"}, {1e-3, "mm"}, {1e3, "km"}}, 3},
      {"a speed", "5m/s", {{1, "m/s"}, {1e-2, "cm/s"}, {1e-3, "mm/s"}, {1 / 3.6, "km/h"}}, 1},
      {"a size",
       "1200B, 1.2kB or 64KiB",
       {{1, "B byte bytes"}, {1e3, "kB"}, {1024, "KiB"}, {1e6, "MB"}, {1048576, "MiB"}},
       1},
      {"a data rate",
       "256kbit/s, 2Mbit/s or 32kB/s",
       {{1e9, "Gbit/s"}, {1e6, "Mbit/s"}, {1e3, "kbit/s"}, {1, "bit/s"}},
       4},
  }};
  return facts[static_cast<std::size_t>(dimension)];
}

/// Here case matters: b is bits and B is bytes.
std::optional<double> data_rate_scale(std::string_view unit) {
  double scale = 1;
  const std::string lower = lower_case(unit);
  for (const UnitSpellings& prefix : std::array<UnitSpellings, 6>{
           {{1024, "ki"}, {1048576, "mi"}, {1073741824, "gi"}, {1e3, "k"}, {1e6, "m"}, {1e9, "g"}}}) {
    if (!lower.starts_with(prefix.names)) continue;
    scale = prefix.scale;
    unit.remove_prefix(prefix.names.size());
    break;
  }
  if (is_listed(lower_case(unit), "bit bits bit/s bits/s") || is_listed(unit, "bps b/s")) return scale;
  if (is_listed(lower_case(unit), "byte/s bytes/s") || is_listed(unit, "B/s Bps")) return 8 * scale;
  return std::nullopt;
}

std::optional<double> scale_of(std::string_view unit, Dimension dimension) {
  if (dimension == Dimension::kBitsPerSecond) return data_rate_scale(unit);
  return unit.empty() ? 1 : find_scale(facts_of(dimension).units, lower_case(unit));
}

void refuse_thousands_comma(std::string_view digits) {
  const std::size_t comma = digits.find(',');
  if (comma == std::string_view::npos || comma == 0 || comma > 3 || digits[0] == '0') return;
  if (digits.size() - comma != 4 || digits.find_first_of(".,", comma + 1) != std::string_view::npos) return;
  throw InputError("{0} has two readings; write {1}{2} or {1}.{2}", quote(digits), digits.substr(0, comma),
                   digits.substr(comma + 1));
}

}  // namespace

std::optional<double> find_scale(std::span<const UnitSpellings> units, std::string_view lower_case_name) {
  for (const UnitSpellings& unit : units)
    if (is_listed(lower_case_name, lower_case(unit.names))) return unit.scale;
  return std::nullopt;
}

double significant(double value, int digits) {
  if (!std::isfinite(value) || value == 0) return value;
  // A result has thousands of figures, and text is slow. Arithmetic gives the same double while the power of ten is
  // exact and the value is not close to a tie.
  double least = 1;
  for (int digit = 1; digit < digits; ++digit) least *= 10;
  double scale = 1;
  while (std::abs(value) * scale < least && scale < 1e22) scale *= 10;
  const double scaled = value * scale;
  const double whole = std::nearbyint(scaled);
  if (digits <= 9 && std::abs(scaled) >= least && std::abs(scaled) < 10 * least && std::abs(scaled - whole) < 0.499)
    return whole / scale;
  const std::string text = fmt::format("{:.{}e}", value, digits - 1);
  double rounded = value;
  fast_float::from_chars(text.data(), text.data() + text.size(), rounded);
  return rounded;
}

std::optional<NumberAndUnit> split_quantity(std::string_view text) {
  text = trim(text);
  double sign = 1;
  for (const std::string_view mark : {"-", "\u2212", "+"}) {
    if (!text.starts_with(mark)) continue;
    sign = mark == "+" ? 1 : -1;
    text.remove_prefix(mark.size());
    break;
  }
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789.,"));
  if (digits.empty()) return std::nullopt;
  refuse_thousands_comma(digits);
  std::string pointed(text);
  std::ranges::replace(pointed, ',', '.');
  double number = 0;
  const auto [end, failure] = fast_float::from_chars(pointed.data(), pointed.data() + pointed.size(), number);
  if (failure != std::errc{} || !std::isfinite(number)) return std::nullopt;
  return NumberAndUnit{sign * number, std::string(trim(text.substr(static_cast<std::size_t>(end - pointed.data()))))};
}

double parse_quantity(std::string_view text, Dimension dimension) {
  const DimensionFacts& facts = facts_of(dimension);
  const std::optional<NumberAndUnit> quantity = split_quantity(text);
  const std::optional<double> scale = quantity ? scale_of(quantity->unit, dimension) : std::nullopt;
  if (!quantity || !scale || !std::isfinite(quantity->number * *scale))
    throw InputError("{} is not {}; write it like {}", quote(text), facts.noun, facts.examples);
  const double number = quantity->number;
  if (dimension == Dimension::kPercent && quantity->unit.empty() && number != 0 && std::abs(number) <= 1) {
    throw InputError("{} could be a fraction or a percentage; write {}% or {}%", quote(text),
                     significant(100 * number, 12), number);
  }
  // Rounding makes 0.07s and 70ms the same double.
  return *scale == 1 ? number : significant(number * *scale, 15);
}

std::string format_quantity(double value, Dimension dimension) {
  const DimensionFacts& facts = facts_of(dimension);
  if (facts.units.empty()) return fmt::format("{}", value);
  std::size_t choice = 0;
  while (choice + 1 < facts.written_units && std::abs(value) < facts.units[choice].scale &&
         (value != 0 || dimension == Dimension::kMilliseconds)) {
    ++choice;
  }
  const UnitSpellings& unit = facts.units[choice];
  return fmt::format("{}{}", significant(value / unit.scale, 15), unit.names.substr(0, unit.names.find(' ')));
}

}  // namespace netplay
