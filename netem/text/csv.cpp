#include "netem/text/csv.h"

#include <algorithm>

#include "netem/text/text.h"

namespace netplay {

std::vector<std::string> cells_of(std::string_view line, char separator) {
  std::vector<std::string> cells(1);
  bool quoted = false;
  for (const char letter : line)
    if (letter == '"')
      quoted = !quoted;
    else if (letter == separator && !quoted)
      cells.emplace_back();
    else
      cells.back() += letter;
  for (std::string& cell : cells) cell = std::string(trim(cell));
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

bool is_csv_comment(std::string_view line) {
  line = trim(line);
  const std::string_view cell = line.substr(0, line.find_first_of(kCellSeparators));
  const bool is_error = cell.find(' ') == std::string_view::npos && cell.size() < line.size() &&
                        (cell.find_first_of("/!?") != std::string_view::npos || cell.ends_with("##"));
  return line.starts_with('#') && !is_error;
}

std::string with_decimal_point(std::string cell, char separator) {
  if (separator != ',') std::ranges::replace(cell, ',', '.');
  return cell;
}

}  // namespace netplay
