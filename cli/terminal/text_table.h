#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace netplay {

enum class Ink : std::uint8_t { kPlain, kBold, kDim, kGood, kBad, kWarning };

std::string paint(std::string_view text, Ink ink, bool colour);
/// Columns on a terminal, taking each character as one and colour codes as none.
std::size_t display_width(std::string_view text);
/// Joins parts into lines of at most `width`, each after `indent`, never breaking a part.
std::string wrap(const std::vector<std::string>& parts, std::string_view separator, std::string_view indent,
                 std::size_t width = 100);

/// Rows in aligned columns.
class TextTable {
 public:
  /// A letter for each column: l or r. The last serves for any more.
  explicit TextTable(std::string alignment) : alignment_(std::move(alignment)) {}

  void add(std::vector<std::string> cells, Ink ink = Ink::kPlain) { rows_.push_back({std::move(cells), ink}); }
  std::string text(bool colour, std::string_view indent = "") const;

 private:
  struct Row {
    std::vector<std::string> cells;
    Ink ink;
  };

  std::string alignment_;
  std::vector<Row> rows_;
};

}  // namespace netplay
