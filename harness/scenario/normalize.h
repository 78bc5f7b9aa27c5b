#pragma once

#include "harness/scenario/settings.h"
#include "netem/base/error.h"

namespace netplay {

struct SettingLocation {  ///< Where a value was written, for messages and for reading relative paths.
  std::string source;     ///< The name of a file or a flag.
  std::string folder{};   ///< Relative file paths start here.
  std::string path{};     ///< The setting's path, such as bots[0].count.

  SettingLocation at(std::string_view key) const;  ///< The location of a key inside this object.
  SettingLocation at(std::size_t index) const;     ///< The location of an item inside this list.
  /// Puts the location before the text, as in "scenario.json: link.loss: TEXT".
  std::string message(std::string_view text) const;
  /// Returns an InputError whose message is this location, followed by the formatted text. The caller throws it.
  template <typename... Args>
  InputError error(fmt::format_string<Args...> format, Args&&... args) const {
    return InputError(message(fmt::format(format, std::forward<Args>(args)...)));
  }
};

/// Checks a value against its setting, and returns it with exact keys and one spelling for each value.
/// Throws InputError.
Json normalize(const Json& value, const Setting& setting, const SettingLocation& where);

/// Adds the default of each absent setting, in the table's order. Links are left as they are. With `keep_nulls`, a
/// setting that has no default is listed as null.
Json with_defaults(const Json& normalized, const Setting& group, bool keep_nulls);

/// The number in a normalized quantity, in the dimension's unit; `absent` for null.
double amount_of(const Json& normalized, Dimension dimension, double absent = 0);
inline Nanos time_of(const Json& normalized) { return normalized.is_null() ? 0 : parse_time(normalized.text()); }
/// Converts a normalized percentage to a fraction, so that "5%" gives 0.05. Null gives 0.
inline double fraction_of(const Json& normalized) { return amount_of(normalized, Dimension::kPercent) / 100; }

/// Throws InputError if the list has more than kMaxBotGroups groups.
void check_group_count(const Json& bots, const SettingLocation& where);
/// Throws InputError if the document's format_version is above kFormatVersion. `source` names the file in the message.
void check_format_version(const Json& document, std::string_view source);
/// The error message for a key that is not one of the group's settings. It suggests what the user may have meant.
std::string unknown_key_message(std::string_view key, const Setting& group);

std::vector<std::string> keys_of_path(std::string path);  ///< Splits bots[0].count or bots.0.count into its keys.
/// Finds the setting at a user's path, and rewrites `path` in the table's spelling. A path into an object whose keys
/// the game decides, such as game.speed, gives the row of that object. Throws InputError for an unknown key.
const Setting& find_setting(std::string& path);

}  // namespace netplay
