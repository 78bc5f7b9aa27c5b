#pragma once

#include "netem/base/error.h"
#include "netem/text/text.h"

namespace netplay {

/// Iterates over a text's lines, skipping blank lines and # comments. Its errors name the current line.
class LogLines {
 public:
  /// `source` is the name of the text in errors, such as its path. Neither is copied. Call `next` for the first line.
  LogLines(std::string_view text, std::string_view source) : rest_(text), source_(source) {}

  bool next() {  ///< Moves to the next line that is not blank or a comment. Returns false at the end.
    while (!rest_.empty()) {
      const std::size_t end = rest_.find('\n');
      line_ = trim(rest_.substr(0, end));
      rest_.remove_prefix(end == std::string_view::npos ? rest_.size() : end + 1);
      is_unfinished_ = end == std::string_view::npos;
      ++number_;
      if (!line_.empty() && !line_.starts_with('#')) return true;
    }
    return false;
  }
  std::string_view line() const { return line_; }       ///< The current line, trimmed.
  bool is_last() const { return trim(rest_).empty(); }  ///< Whether only white space follows the current line.
  /// Whether the current line has no newline at its end, and so may have been cut off.
  bool is_unfinished() const { return is_unfinished_; }

  /// Builds an error that names and quotes the current line. `fault` follows the quote, as in "is not a number".
  InputError error(std::string_view fault) const {
    return InputError("{}: line {}: {} {}", printable(source_), number_, quote(line_), fault);
  }

 private:
  std::string_view rest_;    ///< The text after the current line.
  std::string_view source_;  ///< The text's name in error messages, such as its path.
  std::string_view line_;
  std::size_t number_ = 0;  ///< The current line's number, counted from 1.
  bool is_unfinished_ = false;
};

/// How many other lines, such as a title, a date or a shell prompt, may come before a trace or ping's output.
constexpr int kMaxTitleLines = 3;

}  // namespace netplay
