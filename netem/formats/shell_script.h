#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace netplay {

using ShellWords = std::vector<std::string>;  ///< The words of one command, or of a part of it.

/// Splits pasted shell text into commands and words, without comments or redirections. Nothing is expanded. Quotes are
/// dropped and do not group words, so a command passed to `ssh` or `sh -c` is read too. If `root_prompts` is true, a #
/// in front of a tc command is taken as a root prompt and not as a comment.
std::vector<ShellWords> shell_commands(std::string_view text, bool root_prompts);

}  // namespace netplay
