#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace netplay {

enum class Ink : std::uint8_t { kPlain, kBold, kDim, kGood, kBad, kWarning };

constexpr std::size_t kReportColumns = 100;

/// Calls `convert` (a function or a member pointer) on each item, and collects the results as strings.
std::vector<std::string> to_strings(const auto& items, const auto& convert) {
  std::vector<std::string> strings;
  strings.reserve(std::size(items));
  for (const auto& item : items) strings.emplace_back(std::invoke(convert, item));
  return strings;
}

std::string paint(std::string_view text, Ink ink, bool colour);
/// Columns on a terminal, taking each character as one and colour codes as none.
std::size_t display_width(std::string_view text);
/// Joins parts into lines of at most `width`, each after `indent`, never breaking a part.
std::string wrap(const std::vector<std::string>& parts, std::string_view separator, std::string_view indent,
                 std::size_t width = kReportColumns);
/// The same, breaking at spaces.
std::string wrap_words(std::string_view text, std::string_view indent, std::size_t width = kReportColumns);

/// Rows in aligned columns.
class TextTable {
 public:
  /// A letter for each column: l or r. The last serves for any more.
  explicit TextTable(std::string alignment) : alignment_(std::move(alignment)) {}

  void add(std::vector<std::string> cells, Ink ink = Ink::kPlain) { rows_.push_back({std::move(cells), ink}); }
  /// To keep within `width`, the columns that align left wrap at their spaces.
  std::string text(bool colour, std::string_view indent = "", std::size_t width = SIZE_MAX) const;

 private:
  struct Row {
    std::vector<std::string> cells;
    Ink ink;
  };

  bool aligns_left(std::size_t column) const { return alignment_[std::min(column, alignment_.size() - 1)] == 'l'; }
  std::vector<std::size_t> column_widths(std::size_t room) const;

  std::string alignment_;
  std::vector<Row> rows_;
};

}  // namespace netplay
