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
  std::string heading = "Options";
  bool repeats = false;
  std::string alias{};
};
using Flags = std::vector<Flag>;

Flags joined_flags(std::initializer_list<Flags> groups);

struct Arguments {
  std::vector<std::string> operands;
  /// By the flag's name, for those that were given. A switch has no values.
  std::map<std::string, std::vector<std::string>, std::less<>> flags;

  /// The first operand. Empty, for the defaults, if there is none.
  std::string scenario() const { return operands.empty() ? "" : operands[0]; }
  bool has(std::string_view flag) const { return flags.contains(flag); }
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
  std::string operands;  ///< For the usage line, such as [SCENARIO].
  std::size_t least_operands = 0;
  std::size_t most_operands = 0;
  Flags flags;
  std::string examples;
  /// Returns the exit code, or throws InputError, OutsideError or Interrupted.
  int (*run)(const Arguments& arguments, const Console& console) = nullptr;
};

/// Throws InputError. `--help` is in the result's flags if it was given.
Arguments parse_arguments(const Command& command, std::span<const std::string> words);
/// Its own, and those that every command has.
Flags flags_of(const Command& command);

}  // namespace netplay
