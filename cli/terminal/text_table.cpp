#include "cli/terminal/text_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>

namespace netplay {
namespace {

/// Wraps a cell. Its colour is reset at each line's end and set again on the next, to keep it out of other columns.
std::vector<std::string> cell_lines(const std::string& cell, std::size_t width) {
  if (display_width(cell) <= width) return {cell};
  const std::string wrapped = wrap_words(cell, "", width + 1);
  std::vector<std::string> lines;
  std::string code;
  for (const std::string_view part : split(trim(wrapped), '\n')) {
    std::string& line = lines.emplace_back(code + std::string(part));
    const std::size_t last = line.rfind('\x1b');
    code = last == std::string::npos ? "" : line.substr(last, line.find('m', last) + 1 - last);
    if (code == "\x1b[0m") code.clear();
    line += code.empty() ? "" : "\x1b[0m";
  }
  return lines;
}

}  // namespace

std::string paint(std::string_view text, Style style, bool colour) {
  constexpr std::array<std::string_view, 6> kCodes{"", "1", "2", "1;32", "1;31", "33"};
  if (!colour || style == Style::kPlain) return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", kCodes[static_cast<std::size_t>(style)], text);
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

std::string wrap_words(std::string_view text, std::string_view indent, std::size_t width) {
  const std::vector<std::string_view> words = split(text, ' ');
  return wrap({words.begin(), words.end()}, " ", indent, width);
}

std::vector<std::size_t> TextTable::column_widths(std::size_t room) const {
  std::vector<std::size_t> widths;
  std::vector<std::size_t> longest_words;
  for (const Row& row : rows_) {
    widths.resize(std::max(widths.size(), row.cells.size()));
    longest_words.resize(widths.size());
    for (std::size_t column = 0; column < row.cells.size(); ++column) {
      widths[column] = std::max(widths[column], display_width(row.cells[column]));
      for (const std::string_view word : split(row.cells[column], ' '))
        longest_words[column] = std::max(longest_words[column], display_width(word));
    }
  }
  while (!widths.empty() && widths.back() == 0) widths.pop_back();
  std::vector<std::size_t> slack(widths.size());
  for (std::size_t column = 0; column < widths.size(); ++column)
    slack[column] = aligns_left(column) ? widths[column] - longest_words[column] : 0;
  for (std::size_t used = std::accumulate(widths.begin(), widths.end(), 2 * widths.size()); used > 2 && used - 2 > room;
       --used) {
    const auto loosest = std::ranges::max_element(slack);
    if (*loosest == 0) break;
    --*loosest;
    --widths[static_cast<std::size_t>(loosest - slack.begin())];
  }
  return widths;
}

std::string TextTable::text(bool colour, std::string_view indent, std::size_t width) const {
  const std::vector<std::size_t> widths = column_widths(width - indent.size());
  std::string text;
  for (const Row& row : rows_) {
    std::vector<std::string> lines(1, std::string(indent));
    std::size_t start = indent.size();
    for (std::size_t column = 0; column < std::min(row.cells.size(), widths.size()); start += widths[column++] + 2) {
      const std::vector<std::string> parts = cell_lines(row.cells[column], widths[column]);
      lines.resize(std::max(lines.size(), parts.size()));
      for (std::size_t line = 0; line < parts.size(); ++line) {
        const std::size_t at = start + (aligns_left(column) ? 0 : widths[column] - display_width(parts[line]));
        lines[line].append(at - display_width(lines[line]), ' ').append(parts[line]);
      }
    }
    for (std::string& line : lines) text += paint(line.erase(line.find_last_not_of(' ') + 1), row.style, colour) + "\n";
  }
  return text;
}

}  // namespace netplay
