#pragma once

#include "harness/metrics/figures.h"

namespace netplay {

/// About three digits, and never an exponent: 0.0123, 12.3, 1,234.
std::string human_number(double value);
/// Every digit of a whole number, in groups; up to two decimals of any other.
std::string exact_number(double value);
/// In the unit that suits its size: 0.031 m is "3.1 cm", and 2400 kbit/s is "2.4 Mbit/s".
/// What was not measured is "-".
std::string human(Number number, std::string_view unit);
/// "1 player", "4 players".
std::string counted(double count, std::string_view noun);
/// A gap between two percentages: "1 point" or "2.5 points".
std::string percentage_points(double gap);
/// "1.2 cm to 3 cm", or nothing.
std::string interval_text(const std::optional<Interval>& interval, std::string_view unit);
/// "tick_rate=60 send_rate=20".
std::string settings_text(const Named<Json>& settings);
/// A setting as a scenario would spell it, made printable.
std::string setting_text(const Json& value);

/// Safe between the tags, and in the quoted attributes, of XML and HTML. Very long text is cut, to bound a page.
std::string markup_text(std::string_view text);

}  // namespace netplay
