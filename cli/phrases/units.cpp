#include "cli/phrases/units.h"

namespace netplay {

std::string percentage_points(double gap) {
  const std::string number = human_number(gap);
  return number + (number == "1" ? " point" : " points");
}

std::string length_text(double seconds) {
  return std::fmod(seconds, 60) == 0 ? exact_number(seconds / 60) + " min" : exact_number(seconds) + " s";
}

std::string interval_text(const std::optional<Interval>& interval, std::string_view unit) {
  if (!interval) return "";
  std::string low = human(interval->low, unit);
  const std::string high = human(interval->high, unit);
  if (const std::size_t space = low.find(' '); space != std::string::npos && high.ends_with(low.substr(space)))
    low.erase(space);
  return low + " to " + high;
}

std::string escape_markup(std::string_view text) {
  constexpr std::size_t kMaxEscapedBytes = 2000;
  const std::string shown = printable(text);
  std::string safe;
  for (std::string_view rest = shown; !rest.empty();) {
    if (safe.size() > kMaxEscapedBytes) return safe + "…";
    const std::string_view character = rest.substr(0, utf8_length(rest));
    rest.remove_prefix(character.size());
    if (character.find_first_of("<>&\"'") != std::string_view::npos) {
      safe += character == "<" ? "&lt;" : "&#" + std::to_string(character[0]) + ";";
    } else {
      // XML forbids U+FFFE and U+FFFF, so they become U+FFFD.
      safe += character == "\xef\xbf\xbe" || character == "\xef\xbf\xbf" ? "\xef\xbf\xbd" : character;
    }
  }
  return safe;
}

}  // namespace netplay
