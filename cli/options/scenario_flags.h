#pragma once

#include "cli/options/command.h"
#include "harness/load/load.h"

namespace netplay {

Flags link_flags();  ///< --link, --rtt, --loss and the other flags that configure a link.
/// All flags that override a scenario's settings (including the link flags and --set), and those for loading a game.
Flags scenario_flags();
/// Only the scenario flags that have these names.
Flags scenario_flags(std::initializer_list<std::string_view> names);

/// The settings that the command line overrides: first those from flags such as --loss, and then each --set in order.
std::vector<Override> overrides_of(const Arguments& arguments);
/// Splits "PATH=VALUE" into an override. `flag` is the flag that it came from, for error messages.
Override parse_assignment(const std::string& assignment, const std::string& flag);

/// The operands, with each folder replaced by the scenario files in it. With no operands it is {""}, the defaults.
std::vector<std::string> scenarios_named_by(const Arguments& arguments, const Console& console);

/// A shell command that runs `scenario` ("" for the defaults) with `first_flags`, and with the scenario flags and
/// the `other_flags` that are in `arguments`.
std::string command_line_for(const std::string& scenario, const Arguments& arguments,
                             const std::string& first_flags = "", const std::string& program = "netplay",
                             const Flags& other_flags = {});
/// A shell command that runs this command line's single scenario again. It adds --seed if that was not given.
std::string repeating_command(const Arguments& arguments, std::uint64_t seed);

}  // namespace netplay
