#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace netplay {

/// Quotes text, if needed, as one shell argument. Where possible, both POSIX shells and PowerShell can read the result.
std::string shell_word(std::string_view text);
/// Splits a command into words by POSIX quoting rules, except that backslashes do not escape on Windows. Throws
/// InputError for an unclosed quote, or for syntax that needs a real shell, such as a pipe.
std::vector<std::string> shell_words(std::string_view command);

}  // namespace netplay
