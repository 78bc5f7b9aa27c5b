#pragma once

#include <map>
#include <span>
#include <vector>

#include "cli/terminal/console.h"
#include "netem/text/quantity.h"

namespace netplay {

constexpr int kExitPassed = 0;
constexpr int kExitFailed = 1;  ///< An expectation, a comparison or a check failed.
constexpr int kExitBadInput = 2;
constexpr int kExitOutsideFailure = 3;  ///< Something other than the input failed: the game, a write or a socket.
constexpr int kExitInterrupted = 130;   ///< The user pressed Ctrl-C.

struct Flag {         ///< The definition of one command-line flag, for the parser and the help.
  std::string name;   ///< The flag's name, such as --rtt.
  std::string value;  ///< The placeholder for the flag's value in the help, such as TIME. Empty if it takes none.
  std::string help;
  bool repeats = false;             ///< Whether the flag may be given more than once.
  std::string heading = "Options";  ///< The section of the help that lists it.
  std::string alias{};              ///< Another name for the flag, such as -h. Empty if it has none.
};
using Flags = std::vector<Flag>;

Flags joined_flags(std::initializer_list<Flags> groups);  ///< The flags of all groups, in order, as one list.
/// Returns `flags`, all listed under `heading` in the help.
Flags flag_group(std::string_view heading, Flags flags);
Flags without_flags(Flags flags, std::initializer_list<std::string_view> names);

/// A parsed command line. Operands are the positional arguments.
struct Arguments {
  std::vector<std::string> operands;
  /// The values of each flag that was given, by the flag's name. The list is empty for a flag that takes no value.
  std::map<std::string, std::vector<std::string>, std::less<>> flags;

  /// The first operand, or "" (which means the default scenario) if there is none.
  std::string scenario() const { return operands.empty() ? "" : operands[0]; }
  bool has(std::string_view flag) const { return flags.contains(flag); }
  bool has_any(const Flags& group) const;                            ///< Whether any flag of the group was given.
  std::span<const std::string> values(std::string_view flag) const;  ///< In the order given. Empty if there are none.
  std::optional<std::string> value(std::string_view flag) const;     ///< The last value, if the flag was repeated.
  /// A flag's value in the unit of `dimension`, if it was given. Throws InputError if malformed or outside min to max.
  std::optional<double> quantity(std::string_view flag, Dimension dimension, double min, double max) const;
  /// Like `quantity`, but it also throws InputError if the value is not a whole number.
  std::optional<std::int64_t> integer(std::string_view flag, double min, double max,
                                      Dimension dimension = Dimension::kNumber) const;
};

struct Command {  ///< A subcommand of the netplay program, such as `run` or `sweep`.
  std::string name;
  std::string summary;  ///< A short description for the help.
  /// As in the usage line, such as "OLD NEW" or "[SCENARIO]". The parser reads it too: [] means optional, ... repeats.
  std::string operands{};
  Flags flags{};         ///< The flags that the command accepts, besides --help and --version.
  std::string examples;  ///< Example command lines for the help.
  /// Runs the command and returns its exit code, or throws InputError, OutsideError or Interrupted.
  int (*run)(const Arguments& arguments, const Console& console) = nullptr;
};

/// Parses the words after the command's name, or throws InputError. With --help or --version, operands are not counted.
Arguments parse_arguments(const Command& command, std::span<const std::string> words);
/// The command's own flags, plus --help and --version.
Flags flags_of(const Command& command);

}  // namespace netplay
