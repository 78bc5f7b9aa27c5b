#pragma once

// How the values of settings reach the members of a Scenario.

#include "harness/scenario/settings.h"

namespace netplay {

/// Receives a setting, its path (such as bots.0.count) and its value. For a list, return true to visit its items.
using SettingVisitor = std::function<bool(const Setting& row, const std::string& path, const Json& value)>;

/// Calls `visit` for each setting under `group`, in the table's order, with its value from `values` and with `prefix`
/// before its path. A link counts as one setting.
void for_each_setting(const Setting& group, const Json& values, const SettingVisitor& visit,
                      const std::string& prefix = "");

/// Writes a normalized value into the setting's member, if the value is not null and the member belongs to one of
/// `owners`. A time that may be given in ticks must already be a number.
void store_value(const Setting& row, const Json& value, Owners owners);
/// Calls `store_value` for every setting under a group, except those inside lists.
void store_values(const Setting& group, const Json& values, Owners owners);

/// Fills in the absent settings whose defaults follow from other settings, which it reads from `others`.
void derive_defaults(const Setting& group, Json& values, const Json& others);

}  // namespace netplay
