#include "cli/options/command.h"

#include <algorithm>
#include <cmath>

#include "harness/scenario/normalize.h"
#include "netem/base/error.h"

#include "netem/text/text.h"

namespace netplay {

Flags joined_flags(std::initializer_list<Flags> groups) {
  Flags all;
  for (const Flags& group : groups) all.insert(all.end(), group.begin(), group.end());
  return all;
}

Flags flag_group(std::string_view heading, Flags flags) {
  for (Flag& flag : flags) flag.heading = heading;
  return flags;
}

Flags without_flags(Flags flags, std::initializer_list<std::string_view> names) {
  std::erase_if(flags, [&](const Flag& flag) { return has_item(names, flag.name); });
  return flags;
}

Flags flags_of(const Command& command) {
  return joined_flags(
      {command.flags,
       {{"--help", "", "Show this help", false, "Options", "-h"}, {"--version", "", "Show the version"}}});
}

bool Arguments::has_any(const Flags& group) const {
  return std::ranges::any_of(group, [&](const Flag& flag) { return has(flag.name); });
}

std::span<const std::string> Arguments::values(std::string_view flag) const {
  const auto found = flags.find(flag);
  return found == flags.end() ? std::span<const std::string>() : found->second;
}

std::optional<std::string> Arguments::value(std::string_view flag) const {
  return values(flag).empty() ? std::nullopt : std::optional(values(flag).back());
}

std::optional<double> Arguments::quantity(std::string_view flag, Dimension dimension, double min, double max) const {
  const std::optional<std::string> text = value(flag);
  if (!text) return std::nullopt;
  const Setting row{
      .name = "", .kind = SettingKind::kQuantity, .help = "", .dimension = dimension, .min = min, .max = max};
  return amount_of(normalize(*text, row, {std::string(flag)}), dimension);
}

std::optional<std::int64_t> Arguments::integer(std::string_view flag, double min, double max,
                                               Dimension dimension) const {
  const std::optional<double> number = quantity(flag, dimension, min, max);
  if (!number) return std::nullopt;
  if (*number != std::floor(*number)) throw InputError("{}: {} is not a whole number", flag, *number);
  return static_cast<std::int64_t>(*number);
}

}  // namespace netplay
