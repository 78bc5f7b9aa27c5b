#pragma once

// Builds the rows of the table in settings.cpp. The arguments come in this order: the setting's name, its type or
// unit, its default ({} for none), its least and greatest values, and its help text.

#include "harness/scenario/settings.h"

namespace netplay::setting_rows {

using enum SettingKind;
using enum Dimension;

/// A row of the table of settings that has no children. `initial` is its default, or {} for none.
inline Setting leaf(const char* name, SettingKind kind, const Json& initial, const char* help) {
  return {.name = name, .kind = kind, .help = help, .default_value = initial};
}

/// A row of the table of settings that holds other rows: a group, a link or a list.
inline Setting parent(const char* name, SettingKind kind, const char* help, std::vector<Setting> children) {
  return {.name = name, .kind = kind, .help = help, .children = std::move(children)};
}

/// A row for a number from `min` to `max`, in `unit`. `initial` is its default, or {} for none. Bytes must be whole.
inline Setting quantity(const char* name, Dimension unit, const Json& initial, double min, double max, const char* help,
                        SettingKind kind = kQuantity) {
  Setting row = leaf(name, kind, initial, help);
  row.dimension = unit;
  row.min = min;
  row.max = max;
  row.whole = unit == kBytes;
  return row;
}

inline Setting integer(const char* name, const Json& initial, double min, double max, const char* help,
                       SettingKind kind = kQuantity) {
  Setting row = quantity(name, kNumber, initial, min, max, help, kind);
  row.whole = true;
  return row;
}

/// A row for a rate from `min_hz` to 1000 Hz. `initial` is its default, or {} for none.
inline Setting frequency(const char* name, const Json& initial, double min_hz, const char* help) {
  return quantity(name, kHertz, initial, min_hz, 1000, help);
}

/// A row for a time of up to a week, in which a bare number means seconds. `initial` is its default, or {} for none.
inline Setting long_time(const char* name, const Json& initial, double min_seconds, const char* help) {
  return quantity(name, kSeconds, initial, min_seconds, 7 * 86400, help);
}

inline Setting percentage(const char* name, const char* help) { return quantity(name, kPercent, {}, 0, 100, help); }

/// A row for a time of up to 10 s, which may also be written in ticks or snapshots. `initial` is its default.
inline Setting netcode_time(const char* name, const char* initial, const char* help) {
  return quantity(name, kMilliseconds, initial, 0, 10'000, help, kNetcodeTime);
}

/// A row for a time, such as "8 ticks" or "50ms", that is stored as whole ticks. `initial` is its default.
inline Setting tick_count(const char* name, const char* initial, const char* help) {
  Setting row = netcode_time(name, initial, help);
  row.is_stored_in_ticks = true;
  return row;
}

inline Setting choice(const char* name, const Json& initial, std::vector<std::string> choices, const char* help) {
  Setting row = leaf(name, kChoice, initial, help);
  row.choices = std::move(choices);
  return row;
}

inline Setting required(Setting row) {
  row.required = true;
  return row;
}

}  // namespace netplay::setting_rows
