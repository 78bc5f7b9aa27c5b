#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace netplay {

inline constexpr std::string_view kCellSeparators = ",;\t|";  ///< The characters that may separate a CSV file's cells.

/// Splits a CSV line into cells, trimmed and without their quotes. Empty cells at the end are left out.
std::vector<std::string> cells_of(std::string_view line, char separator);
/// Whether the line starts with #, unless it is a data row that starts with a spreadsheet error such as #N/A or #REF!.
bool is_csv_comment(std::string_view line);
/// Turns a decimal comma into a point ("38,5" becomes "38.5"), unless the file's separator is the comma.
std::string with_decimal_point(std::string cell, char separator);

}  // namespace netplay
