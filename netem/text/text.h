#pragma once

#include <algorithm>
#include <charconv>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace netplay {

bool has_item(const auto& range, const auto& item) { return std::ranges::find(range, item) != std::ranges::end(range); }
/// Calls `convert` (a function or a member pointer) on each item, and collects the results as strings.
std::vector<std::string> to_strings(const auto& items, const auto& convert) {
  std::vector<std::string> strings;
  strings.reserve(std::size(items));
  for (const auto& item : items) strings.emplace_back(std::invoke(convert, item));
  return strings;
}
/// Parses text that is one decimal integer and nothing else. Returns nothing for other text, or if it does not fit.
template <std::integral Whole = std::size_t>
std::optional<Whole> parse_integer(std::string_view text) {
  Whole number = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
  return failure == std::errc{} && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}
/// Whether `word` is one of the space-separated words of `list`.
bool is_listed(std::string_view word, std::string_view list);
bool contains_any(std::string_view text, std::initializer_list<std::string_view> substrings);

/// Removes white space, including no-break spaces, from both ends.
std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);                               ///< Changes only the ASCII letters.
std::vector<std::string_view> split(std::string_view text, char separator);  ///< Keeps empty parts.
std::string join(std::span<const std::string> parts, std::string_view separator);
/// Joins up to `max_count` parts, as in "a, b, and 3 more".
std::string join_first(std::span<const std::string> parts, std::size_t max_count);
/// Joins names as "a, b or c". After 30 names it ends with "or N more".
std::string one_of(std::span<const std::string> names);

/// Whether two names differ only in case, underscores, hyphens and spaces: tick_rate, tickRate, Tick-Rate.
bool same_name(std::string_view a, std::string_view b);
/// The index of the first name that is the `same_name` as `wanted`.
std::optional<std::size_t> find_name(std::span<const std::string> names, std::string_view wanted);
/// The end of a message about an unknown name: "did you mean x?" if one name is similar, or else a list of all names.
/// Where a list would be too long, give `otherwise` in its place.
std::string suggest(std::string_view wrong, std::span<const std::string> names, std::string_view otherwise = "");
/// The name that `wrong` is most likely a misspelling of. Null if none is similar.
const std::string* nearest_name(std::string_view wrong, std::span<const std::string> names);

/// Escapes control characters and invalid UTF-8 as \xNN, so that a user's text cannot control a terminal.
std::string printable(std::string_view text);
/// Formats a user's value for a message: `printable`, in single quotes, and cut after 80 bytes.
std::string quote(std::string_view text);
/// Converts a file's bytes to UTF-8 with LF line ends. The file is UTF-16 if it has that byte-order mark, and otherwise
/// UTF-8, whose invalid bytes become U+FFFD. Throws InputError, naming `source`, for damaged or unmarked UTF-16.
std::string decode_text(std::string_view bytes, std::string_view source);
/// The length in bytes of the first UTF-8 character of `text`, or 0 if that character is invalid.
std::size_t utf8_length(std::string_view text);

}  // namespace netplay
