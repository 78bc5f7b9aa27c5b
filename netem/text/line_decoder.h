#pragma once

#include <string>
#include <string_view>

namespace netplay {

/// Applies `decode_text` to a stream that arrives in pieces, and returns only whole lines.
class LineDecoder {
 public:
  /// A line that is longer than this is returned in parts.
  static constexpr std::size_t kMaxLineBytes = std::size_t{1} << 20U;

  /// `source` names the stream in messages.
  explicit LineDecoder(std::string source) : source_(std::move(source)) {}

  /// Returns the lines that these bytes complete, or all remaining text if `is_end`. Throws InputError.
  std::string decode(std::string_view bytes, bool is_end);

 private:
  std::size_t end_of_last_line() const;  ///< The offset in `undecoded_` after its last whole line, or 0 if none.

  std::string source_;
  std::string undecoded_;  ///< The bytes that have arrived but have not been returned yet.
  /// This is put in front of each later piece, so that all pieces are decoded with the same encoding.
  std::string byte_order_mark_;
};

}  // namespace netplay
