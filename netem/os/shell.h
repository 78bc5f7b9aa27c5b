#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace netplay {

/// As one word of a shell, and printable. Nearly all text is quoted so that both POSIX shells and PowerShell read it.
std::string shell_word(std::string_view text);
/// The words of a command, by a POSIX shell's quotes and, but on Windows, its backslashes. Throws InputError for an
/// open quote, and for what only a shell could do, such as a pipe.
std::vector<std::string> shell_words(std::string_view command);

}  // namespace netplay
