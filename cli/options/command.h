#pragma once

#include <map>
#include <span>
#include <vector>

#include "cli/terminal/console.h"
#include "netem/text/quantity.h"

namespace netplay {

constexpr int kExitPassed = 0;
constexpr int kExitFailed = 1;
constexpr int kExitBadInput = 2;
constexpr int kExitOutsideFailure = 3;
constexpr int kExitInterrupted = 130;

struct Flag {
  std::string name;   ///< Such as --rtt.
  std::string value;  ///< What it takes, for the help. Empty for a switch.
  std::string help;
  bool repeats = false;             ///< Whether it may be given more than once.
  std::string heading = "Options";  ///< The section of the help that lists it.
  std::string alias{};
};
using Flags = std::vector<Flag>;

Flags joined_flags(std::initializer_list<Flags> groups);
/// The same flags, all listed under `heading` in the help.
Flags flag_group(std::string_view heading, Flags flags);
Flags without_flags(Flags flags, std::initializer_list<std::string_view> names);

struct Arguments {
  std::vector<std::string> operands;
  /// By the flag's name, for those that were given. A switch has no values.
  std::map<std::string, std::vector<std::string>, std::less<>> flags;

  /// The first operand. Empty, for the defaults, if there is none.
  std::string scenario() const { return operands.empty() ? "" : operands[0]; }
  bool has(std::string_view flag) const { return flags.contains(flag); }
  bool has_any(const Flags& group) const;
  std::span<const std::string> values(std::string_view flag) const;
  std::optional<std::string> value(std::string_view flag) const;
  /// These check the value, and name the flag in the InputError.
  std::optional<double> quantity(std::string_view flag, Dimension dimension, double min, double max) const;
  std::optional<std::int64_t> whole(std::string_view flag, double min, double max,
                                    Dimension dimension = Dimension::kNumber) const;
};

struct Command {
  std::string name;
  std::string summary;
  /// As in the usage line, such as "OLD NEW" or "[SCENARIO]". The parser reads it too: [] means optional, ... repeats.
  std::string operands{};
  Flags flags{};
  std::string examples;
  /// Returns the exit code, or throws InputError, OutsideError or Interrupted.
  int (*run)(const Arguments& arguments, const Console& console) = nullptr;
};

/// Throws InputError. `--help` is in the result's flags if it was given.
Arguments parse_arguments(const Command& command, std::span<const std::string> words);
/// Its own, and those that every command has.
Flags flags_of(const Command& command);

}  // namespace netplay
