#include "netem/text/text.h"

#include <fmt/ranges.h>
#include <utf8.h>

#include <numeric>

#include "netem/base/error.h"

namespace netplay {
namespace {

char lower_letter(char letter) { return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter + 32) : letter; }

bool is_separator(char letter) { return letter == '_' || letter == '-' || letter == ' '; }

std::string folded(std::string_view name) {
  std::string letters;
  for (const char letter : name)
    if (!is_separator(letter)) letters += lower_letter(letter);
  return letters;
}

/// The edit distance, counting insertions, deletions, substitutions and swaps of adjacent letters.
std::size_t edits_between(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<std::size_t> above = row;
  std::vector<std::size_t> two_above = row;
  for (std::size_t i = 1; i <= a.size(); ++i) {
    two_above.swap(above);
    above.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        row[j] = std::min(row[j], two_above[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace

bool is_listed(std::string_view word, std::string_view list) { return has_item(split(list, ' '), word); }

bool contains_any(std::string_view text, std::initializer_list<std::string_view> substrings) {
  return std::ranges::any_of(substrings, [&](std::string_view one) { return text.find(one) != std::string::npos; });
}

std::string_view trim(std::string_view text) {
  for (std::size_t before = text.size() + 1; text.size() < before;) {
    before = text.size();
    for (const std::string_view space : {" ", "\t", "\r", "\n", "\u00a0", "\u202f", "\u2009"}) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), lower_letter);
  return lower;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

std::string join_first(std::span<const std::string> parts, std::size_t max_count) {
  if (parts.size() <= max_count) return join(parts, ", ");
  return fmt::format("{}, and {} more", join(parts.first(max_count), ", "), parts.size() - max_count);
}

std::string one_of(std::span<const std::string> names) {
  constexpr std::size_t kMaxListed = 30;
  if (names.size() < 2) return join(names, "");
  if (names.size() > kMaxListed)
    return fmt::format("{} or {} more", join(names.first(kMaxListed), ", "), names.size() - kMaxListed);
  return join(names.first(names.size() - 1), ", ") + " or " + names.back();
}

bool same_name(std::string_view a, std::string_view b) {
  const auto skip_separators = [](std::string_view& name) {
    while (!name.empty() && is_separator(name.front())) name.remove_prefix(1);
    return !name.empty();
  };
  for (; skip_separators(a) && skip_separators(b); a.remove_prefix(1), b.remove_prefix(1))
    if (lower_letter(a.front()) != lower_letter(b.front())) return false;
  return a.empty() && !skip_separators(b);
}

std::optional<std::size_t> find_name(std::span<const std::string> names, std::string_view wanted) {
  const auto found = std::ranges::find_if(names, [&](const std::string& name) { return same_name(name, wanted); });
  return found == names.end() ? std::nullopt : std::optional<std::size_t>(found - names.begin());
}

const std::string* nearest_name(std::string_view wrong, std::span<const std::string> names) {
  const std::string typed = folded(wrong.substr(0, 100));
  const std::string* nearest = nullptr;
  std::size_t fewest_edits = std::max<std::size_t>(1, typed.size() / 3) + 1;
  for (const std::string& name : names) {
    const std::string known = folded(name);
    std::size_t edits = edits_between(typed, known);
    if (typed.size() >= 4 && known.find(typed) != std::string::npos) edits = std::min(edits, typed.size() / 3);
    // In a tie, `reliable` is more likely the start of reliable_ordered than the end of unreliable.
    const bool wins_tie = nearest != nullptr && known.starts_with(typed) && !folded(*nearest).starts_with(typed);
    if (edits < fewest_edits || (edits == fewest_edits && wins_tie)) {
      fewest_edits = edits;
      nearest = &name;
    }
  }
  return nearest;
}

std::string suggest(std::string_view wrong, std::span<const std::string> names, std::string_view otherwise) {
  if (const std::string* nearest = nearest_name(wrong, names)) return fmt::format("did you mean {}?", *nearest);
  if (!otherwise.empty()) return std::string(otherwise);
  return names.empty() ? "there are none to choose from" : "use " + one_of(names);
}

std::string decode_text(std::string_view bytes, std::string_view source) {
  std::string text;
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) {
    const std::size_t high = bytes[0] == '\xff' ? 1 : 0;
    std::u16string units;
    for (std::size_t at = 2; at + 1 < bytes.size(); at += 2)
      units += static_cast<char16_t>(256 * (bytes[at + high] & 0xff) + (bytes[at + 1 - high] & 0xff));
    try {
      utf8::utf16to8(units.begin(), units.end(), std::back_inserter(text));
    } catch (const utf8::exception&) {
      throw InputError(printable(source) + ": begins as UTF-16, but is damaged; save it again");
    }
  } else if (bytes.substr(0, 2).find('\0') != std::string_view::npos) {
    throw InputError(printable(source) + ": is not text, or is UTF-16 with no byte-order mark; save it as UTF-8");
  } else {
    if (utf8::starts_with_bom(bytes)) bytes.remove_prefix(3);
    text = utf8::replace_invalid(bytes);
  }
  std::size_t kept = std::min(text.find('\r'), text.size());
  for (std::size_t at = kept; at < text.size(); ++at) {
    if (text[at] == '\r' && at + 1 < text.size() && text[at + 1] == '\n') continue;
    text[kept++] = text[at] == '\r' ? '\n' : text[at];
  }
  text.resize(kept);
  return text;
}

std::size_t utf8_length(std::string_view text) {
  const char* next = text.data();
  if (utf8::find_invalid(next, next + std::min<std::size_t>(text.size(), 4)) != next) utf8::unchecked::next(next);
  return static_cast<std::size_t>(next - text.data());
}

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const std::size_t bytes = utf8_length(text);
    const std::string_view character = text.substr(0, std::max<std::size_t>(bytes, 1));
    const auto last = static_cast<unsigned char>(character.back());
    const bool control = (bytes == 1 && (last < 0x20 || last == 0x7f)) || (text[0] == '\xc2' && last < 0xa0);
    if (bytes == 0 || control)
      shown += fmt::format("\\x{:02x}", last);
    else
      shown += character;
    text.remove_prefix(character.size());
  }
  return shown;
}

std::string quote(std::string_view text) {
  constexpr std::size_t kMaxBytes = 80;
  return "'" + printable(text.substr(0, kMaxBytes)) + (text.size() > kMaxBytes ? "...'" : "'");
}

}  // namespace netplay
