#pragma once

#include <cstdint>
#include <fstream>
#include <optional>
#include <string>
#include <vector>

namespace netplay {

/// Reads a text file of any length a line at a time, as `decode_text` reads it. Throws InputError.
class FileLines {
 public:
  /// A longer line comes in pieces.
  static constexpr std::size_t kLongestLineBytes = std::size_t{1} << 20U;

  /// `marks` are places in the file, in bytes and in order.
  explicit FileLines(std::string path, std::vector<std::uint64_t> marks = {});

  /// Valid until the next call. Nothing at the end.
  std::optional<std::string_view> next();
  std::uint64_t line_number() const { return line_number_; }
  /// How many marks lie before the end of the present line.
  std::size_t marks_passed() const { return marks_passed_; }
  std::uint64_t bytes_read() const { return bytes_read_; }

 private:
  bool refill();
  std::size_t end_of_last_line() const;

  std::string path_;
  std::ifstream file_;
  std::vector<std::uint64_t> marks_;
  std::size_t marks_passed_ = 0;
  std::uint64_t bytes_read_ = 0;
  std::string undecoded_;
  /// Goes in front of each later block, so that it is decoded as the first was.
  std::string byte_order_mark_;
  std::string text_;
  std::size_t next_in_text_ = 0;
  std::uint64_t line_number_ = 0;
  bool is_at_line_start_ = true;
};

}  // namespace netplay
