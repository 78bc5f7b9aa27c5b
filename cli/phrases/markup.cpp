#include "cli/phrases/markup.h"

#include "netem/text/text.h"

namespace netplay {

std::string markup_text(std::string_view text) {
  constexpr std::size_t kMostBytes = 2000;
  const std::string shown = printable(text);
  std::string safe;
  for (std::string_view rest = shown; !rest.empty();) {
    if (safe.size() > kMostBytes) return safe + "…";
    const std::string_view character = rest.substr(0, utf8_length(rest));
    rest.remove_prefix(character.size());
    if (character.find_first_of("<>&\"'") != std::string_view::npos) {
      safe += character == "<" ? "&lt;" : "&#" + std::to_string(character[0]) + ";";
    } else {
      // XML forbids these two.
      safe += character == "\xef\xbf\xbe" || character == "\xef\xbf\xbf" ? "\xef\xbf\xbd" : character;
    }
  }
  return safe;
}

}  // namespace netplay
