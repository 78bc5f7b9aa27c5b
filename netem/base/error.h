#pragma once

#include <stdexcept>

#include <fmt/format.h>

namespace netplay {

/// An error whose message is given whole, or as a format and its values.
class FormattedError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
  template <typename First, typename... Rest>
  FormattedError(fmt::format_string<const First&, const Rest&...> format, const First& first, const Rest&... rest)
      : std::runtime_error(fmt::format(format, first, rest...)) {}
};

/// The user's flag, file or value is wrong. The message says what would be right.
class InputError : public FormattedError {
 public:
  using FormattedError::FormattedError;
};

/// Something outside the input failed: a write, a socket, the user's game.
class OutsideError : public FormattedError {
 public:
  using FormattedError::FormattedError;
};

class Interrupted : public std::runtime_error {
 public:
  Interrupted() : std::runtime_error("interrupted") {}
};

[[noreturn]] void broken_invariant(const char* promise);

/// Stays on in every build: no figure is better than a wrong one. Throws std::logic_error.
inline void ensure(bool holds, const char* promise) {
  if (!holds) [[unlikely]]
    broken_invariant(promise);
}

}  // namespace netplay
