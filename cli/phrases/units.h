#pragma once

#include "netem/text/json.h"

namespace netplay {

/// About three digits, and never an exponent: 0.0123, 12.3, 1,234.
std::string human_number(double value);
/// Every digit of a whole number, in groups; up to two decimals of any other.
std::string exact_number(double value);
/// In the unit that suits its size: 0.031 m is "3.1 cm", and 2400 kbit/s is "2.4 Mbit/s".
std::string human(double value, std::string_view unit);
/// Null is "-".
std::string human(const Json& value, std::string_view unit);
/// "1 player", "4 players".
std::string counted(double count, std::string_view noun);
/// A setting as a scenario would spell it, made printable.
std::string setting_text(const Json& value);

}  // namespace netplay
