#include "netem/text/line_decoder.h"

#include "netem/text/text.h"

namespace netplay {

// A final carriage return does not end a line, because a line feed may still follow.
std::size_t LineDecoder::end_of_last_line() const {
  const std::string_view start = byte_order_mark_.empty() ? undecoded_ : byte_order_mark_;
  const bool is_big_endian = start.starts_with("\xfe\xff");
  const std::size_t unit = is_big_endian || start.starts_with("\xff\xfe") ? 2 : 1;
  const std::size_t whole = undecoded_.size() - undecoded_.size() % unit;
  for (std::size_t end = whole; end > 0; end -= unit) {
    const char low = undecoded_[is_big_endian ? end - 1 : end - unit];
    const bool is_ascii = unit == 1 || undecoded_[is_big_endian ? end - 2 : end - 1] == 0;
    if (is_ascii && (low == '\n' || (low == '\r' && end < whole))) return end;
  }
  return undecoded_.size() > kMaxLineBytes ? whole : 0;
}

std::string LineDecoder::decode(std::string_view bytes, bool is_end) {
  undecoded_ += bytes;
  const std::size_t end = is_end ? undecoded_.size() : end_of_last_line();
  if (end == 0) return "";
  std::string text = decode_text(byte_order_mark_ + undecoded_.substr(0, end), source_);
  const bool is_utf16 = undecoded_.starts_with("\xff\xfe") || undecoded_.starts_with("\xfe\xff");
  if (byte_order_mark_.empty()) byte_order_mark_ = is_utf16 ? undecoded_.substr(0, 2) : "\xef\xbb\xbf";
  undecoded_.erase(0, end);
  return text;
}

}  // namespace netplay
