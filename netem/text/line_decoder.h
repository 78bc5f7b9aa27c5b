#pragma once

#include <string>
#include <string_view>

namespace netplay {

/// Converts a UTF-8 or UTF-16 stream that arrives in pieces to UTF-8 with LF line ends, in whole lines.
class LineDecoder {
 public:
  /// A line that is longer than this is returned in parts.
  static constexpr std::size_t kMaxLineBytes = std::size_t{1} << 20U;

  explicit LineDecoder(std::string source) : source_(std::move(source)) {}  ///< `source` names the stream in errors.

  /// Returns the lines that these bytes complete, or all remaining text if `is_end`. Throws InputError.
  std::string decode(std::string_view bytes, bool is_end);

 private:
  std::size_t end_of_last_line() const;  ///< The offset in `undecoded_` after its last whole line, or 0 if none.

  std::string source_;     ///< The stream's name, for error messages.
  std::string undecoded_;  ///< The bytes that have arrived but have not been returned yet.
  /// The mark for the encoding of the first piece, or empty before it. It is put in front of each later piece.
  std::string byte_order_mark_;
};

}  // namespace netplay
