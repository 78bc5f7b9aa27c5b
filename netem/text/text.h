#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace netplay {

/// Without the white space at its ends, no-break spaces included.
std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(std::span<const std::string> parts, std::string_view separator);
/// "a, b or c", cut short when there are many.
std::string one_of(std::span<const std::string> names);

/// Whether two names differ only in case, underscores, hyphens and spaces: tick_rate, tickRate, Tick-Rate.
bool same_name(std::string_view a, std::string_view b);
/// The end of a message about an unknown name: "did you mean x?" when one is near, and else the choices.
std::string suggest(std::string_view wrong, std::span<const std::string> names);

/// Valid UTF-8 with no control characters, so that a user's text cannot steer a terminal.
std::string printable(std::string_view text);
/// In single quotes, printable, and cut short if long: for naming a user's value in a message.
std::string quote(std::string_view text);
/// UTF-8 with LF line ends, from a file's bytes: UTF-16 if a byte-order mark says so, and else UTF-8, with U+FFFD for
/// what is not. Throws InputError, naming `source`, for UTF-16 that is damaged or has no mark.
std::string decode_text(std::string_view bytes, std::string_view source);
/// The bytes in the UTF-8 character that `text` starts with, or 0 if it is not one.
std::size_t utf8_length(std::string_view text);

}  // namespace netplay
