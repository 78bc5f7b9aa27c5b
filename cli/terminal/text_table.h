#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "netem/text/text.h"

namespace netplay {

enum class Style : std::uint8_t { kPlain, kBold, kDim, kGood, kBad, kWarning };  ///< Emphasis or colour of text.

constexpr std::size_t kReportColumns = 100;  ///< The width, in characters, at which terminal reports wrap.

/// Wraps text in the ANSI escape codes for a style, or returns it unchanged if `colour` is false.
std::string paint(std::string_view text, Style style, bool colour);
/// Columns on a terminal, taking each character as one and colour codes as none.
std::size_t display_width(std::string_view text);
/// Joins whole parts with `separator` into lines under `width`. `indent` starts the first line, and the rest align.
std::string wrap(const std::vector<std::string>& parts, std::string_view separator, std::string_view indent,
                 std::size_t width = kReportColumns);
/// Like `wrap`, but breaks text at its spaces.
std::string wrap_words(std::string_view text, std::string_view indent, std::size_t width = kReportColumns);

class TextTable {
 public:
  /// `alignment` has a letter per column: l for left or r for right. The last letter applies to any further columns.
  explicit TextTable(std::string alignment) : alignment_(std::move(alignment)) {}

  void add(std::vector<std::string> cells, Style style = Style::kPlain) { rows_.push_back({std::move(cells), style}); }
  /// Renders the table. If it is wider than `width`, the cells of left-aligned columns wrap at their spaces.
  std::string text(bool colour, std::string_view indent = "", std::size_t width = SIZE_MAX) const;

 private:
  struct Row {
    std::vector<std::string> cells;
    Style style;
  };

  bool aligns_left(std::size_t column) const { return alignment_[std::min(column, alignment_.size() - 1)] == 'l'; }
  std::vector<std::size_t> column_widths(std::size_t room) const;  ///< Narrowed to fit `room` characters, if possible.

  std::string alignment_;
  std::vector<Row> rows_;
};

}  // namespace netplay
