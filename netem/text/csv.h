#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

namespace netplay {

inline constexpr std::array kCellSeparators{',', ';', '\t', '|'};

/// Trimmed and without their quotes. Empty ones at the end are left out.
std::vector<std::string> cells_of(std::string_view line, char separator);
/// A spreadsheet's errors, such as #N/A and #REF!, start with the same mark, but stand for a row's data.
bool is_csv_comment(std::string_view line);
/// Where commas do not separate cells, one in a number is a decimal comma.
std::string with_decimal_point(std::string cell, char separator);

}  // namespace netplay
