#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace netplay {

using ShellWords = std::vector<std::string>;

/// The words of each command in pasted text, without comments and redirections. Nothing is expanded. Quotes are
/// dropped and join no words, so that what `ssh` or `sh -c` was given is read too. With `root_prompts`, a # in front of
/// a tc command is a prompt, and no comment.
std::vector<ShellWords> shell_commands(std::string_view text, bool root_prompts);

}  // namespace netplay
