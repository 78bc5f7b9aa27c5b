#include "cli/terminal/text_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace netplay {

std::string paint(std::string_view text, Ink ink, bool colour) {
  constexpr std::array<std::string_view, 6> kCodes{"", "1", "2", "1;32", "1;31", "33"};
  if (!colour || ink == Ink::kPlain) return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", kCodes[static_cast<std::size_t>(ink)], text);
}

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  bool in_code = false;
  for (const char letter : text) {
    in_code = in_code || letter == '\x1b';
    if (!in_code && (static_cast<unsigned char>(letter) & 0xc0U) != 0x80) ++width;
    in_code = in_code && letter != 'm';
  }
  return width;
}

std::string wrap(const std::vector<std::string>& parts, std::string_view separator, std::string_view indent,
                 std::size_t width) {
  std::string text;
  std::size_t used = 0;
  for (const std::string& part : parts) {
    const bool fits = used > 0 && used + separator.size() + display_width(part) < width;
    if (used > 0) text += fits ? std::string(separator) : std::string(separator.substr(0, separator.find(' '))) + "\n";
    if (!fits) text += used == 0 ? std::string(indent) : std::string(display_width(indent), ' ');
    used = (fits ? used + separator.size() : display_width(indent)) + display_width(part);
    text += part;
  }
  return text.empty() ? text : text + "\n";
}

std::string TextTable::text(bool colour, std::string_view indent) const {
  std::vector<std::size_t> widths;
  for (const Row& row : rows_) {
    widths.resize(std::max(widths.size(), row.cells.size()));
    for (std::size_t column = 0; column < row.cells.size(); ++column)
      widths[column] = std::max(widths[column], display_width(row.cells[column]));
  }
  std::string text;
  for (const Row& row : rows_) {
    std::string line(indent);
    for (std::size_t column = 0; column < row.cells.size(); ++column) {
      const std::string& cell = row.cells[column];
      const std::string padding(widths[column] - display_width(cell), ' ');
      const bool left = alignment_[std::min(column, alignment_.size() - 1)] == 'l';
      line.append(column == 0 ? "" : "  ").append(left ? cell : padding).append(left ? padding : cell);
    }
    line.erase(line.find_last_not_of(' ') + 1);
    text += paint(line, row.ink, colour) + "\n";
  }
  return text;
}

}  // namespace netplay
