#pragma once

#include "harness/metrics/figures.h"

namespace netplay {

/// Formats a number for people, with about three significant digits and no exponent: 0.0123, 12.3, 1,234.
std::string human_number(double value);
/// Formats a number with thousands separators and up to two decimals: 1,234,567 or 66.67.
std::string exact_number(double value);
/// Formats a value in a readable unit: 0.031 m is "3.1 cm", and 2400 kbit/s is "2.4 Mbit/s". An empty value is "-".
std::string human(Number number, std::string_view unit);
/// A count with its noun in the singular or plural: "1 player", "4 players".
std::string counted(double count, std::string_view noun);
/// Formats several settings, as in "tick_rate=60 send_rate=20".
std::string settings_text(const Named<Json>& settings);
/// A setting's value as a user would type it, with control characters made harmless.
std::string setting_text(const Json& value);

}  // namespace netplay
