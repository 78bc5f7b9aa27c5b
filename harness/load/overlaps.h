#pragma once

#include "harness/load/layers.h"

namespace netplay {

/// One setting, and the values that a sweep gives it.
struct Axis {
  std::string path;  ///< The name of the setting, such as "link.rtt".
  std::vector<std::string> values;
  std::string source;         ///< The flag that defined the axis, for error messages.
  bool is_condition = false;  ///< True for --across: a choice must pass under every one of these values.
};

/// Whether setting the path `later` completely replaces the value at the path `earlier`, as link.rtt does
/// link.up.delay.
bool overwrites(const std::string& later, const std::string& earlier);
/// The override's path, and if its value is in braces, the path of each key inside it.
std::vector<std::string> paths_set_by(const Override& fixed);

/// Throws InputError if one flag would overwrite another, as a swept link.rtt overwrites `--set link.up.delay=200ms`.
/// The --across axes must come last, which is the order in which they are applied.
void check_axes_take_effect(const std::vector<Axis>& axes, const std::vector<Override>& overrides);

}  // namespace netplay
