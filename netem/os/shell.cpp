#include "netem/os/shell.h"

#include <utility>

#include "netem/base/error.h"
#include "netem/os/system.h"
#include "netem/text/text.h"

namespace netplay {
namespace {

bool is_any(char letter, std::string_view letters) { return letters.find(letter) != std::string::npos; }

bool shell_can_escape(char letter, char open_quote) {
  return open_quote == 0 ? letter != 0 : open_quote == '"' && is_any(letter, "\"\\$`\n");
}

}  // namespace

std::string shell_word(std::string_view text) {
  constexpr std::string_view kSafe = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=%./:";
  if (!text.empty() && text.find_first_not_of(kSafe) == std::string_view::npos) return std::string(text);
  if (printable(text) != text) return system_shell_word(text);
  // PowerShell takes curly quotes for straight ones.
  if (!contains_any(text, {"'", "\u2018", "\u2019", "\u201a", "\u201b"})) return fmt::format("'{}'", text);
  if (!contains_any(text, {"\"", "$", "`", "\\", "!", "\u201c", "\u201d", "\u201e"}))
    return fmt::format("\"{}\"", text);
  return system_shell_word(text);
}

std::vector<std::string> shell_words(std::string_view command) {
  std::vector<std::string> words;
  bool is_in_word = false;
  char open_quote = 0;
  for (std::size_t at = 0; at < command.size(); ++at) {
    const char letter = command[at];
    const char next = at + 1 < command.size() ? command[at + 1] : '\0';
    const bool escapes = letter == '\\' && kSystem.has_backslash_escapes && shell_can_escape(next, open_quote);
    if (escapes && next == '\n') {
      ++at;
    } else if (open_quote == 0 && is_any(letter, " \t\r\n")) {
      is_in_word = false;
    } else if (open_quote == 0 && is_any(letter, "|&;<>")) {
      throw InputError("{} needs a shell, and none is used; write {}", letter, kSystem.shell_example);
    } else {
      if (!std::exchange(is_in_word, true)) words.emplace_back();
      if (open_quote == 0 && is_any(letter, "'\""))
        open_quote = letter;
      else if (letter == open_quote)
        open_quote = 0;
      else
        words.back() += escapes ? command[++at] : letter;
    }
  }
  if (open_quote != 0) throw InputError("its {} is never closed", open_quote);
  return words;
}

}  // namespace netplay
