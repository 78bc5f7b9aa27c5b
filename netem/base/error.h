#pragma once

#include <stdexcept>

#include <fmt/format.h>

namespace netplay {

/// An exception that is constructed from a message, or from a fmt format string and its arguments.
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

/// Something other than the user's input failed, such as a file write, a socket or the user's game.
class OutsideError : public FormattedError {
 public:
  using FormattedError::FormattedError;
};

/// Thrown to stop work early: after Ctrl-C or SIGTERM, or when a ThreadPool abandons a task.
class Interrupted : public std::runtime_error {
 public:
  Interrupted() : std::runtime_error("interrupted") {}
};

[[noreturn, gnu::noinline]] inline void broken_invariant(const char* invariant) {
  throw std::logic_error(std::string("broken invariant: ") + invariant);
}

/// An assertion that stays on in every build, because a wrong result is worse than none. Throws std::logic_error.
inline void ensure(bool condition, const char* invariant) {
  if (!condition) [[unlikely]]
    broken_invariant(invariant);
}

}  // namespace netplay
