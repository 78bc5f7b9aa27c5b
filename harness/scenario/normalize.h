#pragma once

#include "harness/scenario/settings.h"

namespace netplay {

/// Where a value was written, for messages and for reading relative paths.
struct Place {
  std::string source;  ///< A file or a flag.
  std::string folder{};
  std::string path{};

  Place at(std::string_view key) const;
  Place at(std::size_t index) const;
  /// "scenario.json: link.loss: " and the message.
  std::string say(std::string_view message) const;
};

/// Checks a value against its setting, and returns it with exact keys and one spelling for each value.
/// Throws InputError.
Json normalize(const Json& value, const Setting& setting, const Place& place);

/// Adds the default of each absent setting, in the table's order. Links are left as they are.
Json with_defaults(const Json& normalized, const Setting& group, bool keep_nulls);

/// The number in a normalized quantity, in the dimension's unit; `absent` for null.
double amount_of(const Json& normalized, Dimension dimension, double absent = 0);
inline Nanos time_of(const Json& normalized) { return normalized.is_null() ? 0 : parse_time(normalized.text()); }
inline double share_of(const Json& normalized) { return amount_of(normalized, Dimension::kPercent) / 100; }

/// Refuses too many groups of bots.
void check_group_count(const Json& bots, const Place& place);
/// Refuses a document of a newer format than this program reads.
void check_format_version(const Json& document, std::string_view source);
/// The message for a key that a group lacks.
std::string unknown_key_message(std::string_view key, const Setting& group);

}  // namespace netplay
