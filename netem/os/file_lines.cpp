#include "netem/os/file_lines.h"

#include <utility>

#include "netem/os/files.h"
#include "netem/text/text.h"

namespace netplay {
namespace {

constexpr std::string_view kUtf8Mark = "\xef\xbb\xbf";

}  // namespace

FileLines::FileLines(std::string path, std::vector<std::uint64_t> marks)
    : path_(std::move(path)), file_(open_to_read(path_)), marks_(std::move(marks)) {}

std::optional<std::string_view> FileLines::next() {
  while (next_in_text_ >= text_.size())
    if (!refill()) return std::nullopt;
  const std::size_t end = std::min(text_.find('\n', next_in_text_), text_.size());
  if (std::exchange(is_at_line_start_, end < text_.size())) ++line_number_;
  const std::size_t start = std::exchange(next_in_text_, end + 1);
  return std::string_view(text_).substr(start, end - start);
}

// 0 if no line ends. A carriage return at the very end may have a line feed still to come.
std::size_t FileLines::end_of_last_line() const {
  const std::string_view start = byte_order_mark_.empty() ? undecoded_ : byte_order_mark_;
  const bool is_big_endian = start.starts_with("\xfe\xff");
  const std::size_t unit = is_big_endian || start.starts_with("\xff\xfe") ? 2 : 1;
  const std::size_t whole = undecoded_.size() - undecoded_.size() % unit;
  for (std::size_t end = whole; end > 0; end -= unit) {
    const char low = undecoded_[is_big_endian ? end - 1 : end - unit];
    const bool is_ascii = unit == 1 || undecoded_[is_big_endian ? end - 2 : end - 1] == 0;
    if (is_ascii && (low == '\n' || (low == '\r' && end < whole))) return end;
  }
  return undecoded_.size() > kLongestLineBytes ? whole : 0;
}

bool FileLines::refill() {
  constexpr std::uint64_t kBlockBytes = 1U << 16U;
  if (file_.eof()) return false;
  while (marks_passed_ < marks_.size() && marks_[marks_passed_] <= bytes_read_) ++marks_passed_;
  const std::size_t kept = undecoded_.size();
  const std::uint64_t to_mark = marks_passed_ < marks_.size() ? marks_[marks_passed_] - bytes_read_ : kBlockBytes;
  undecoded_.resize(kept + std::min(kBlockBytes, to_mark));
  if (file_.read(&undecoded_[kept], static_cast<std::streamsize>(undecoded_.size() - kept)).bad())
    throw unreadable_file(path_);
  const auto got = static_cast<std::size_t>(file_.gcount());
  undecoded_.resize(kept + got);
  bytes_read_ += got;
  const std::size_t end = file_.eof() ? undecoded_.size() : end_of_last_line();
  if (end == 0) return true;
  text_ = decode_text(byte_order_mark_ + undecoded_.substr(0, end), path_);
  next_in_text_ = 0;
  const bool is_utf16 = undecoded_.starts_with("\xff\xfe") || undecoded_.starts_with("\xfe\xff");
  if (byte_order_mark_.empty()) byte_order_mark_ = is_utf16 ? undecoded_.substr(0, 2) : kUtf8Mark;
  undecoded_.erase(0, end);
  return true;
}

}  // namespace netplay
