#pragma once

#include "cli/options/command.h"

namespace netplay {

/// All commands, with `run` first. The build generates this from each cli/commands/NAME.cpp's `NAME_command()`.
const std::vector<Command>& commands();
std::optional<Command> find_command(std::string_view name);  ///< It builds only that one, for a quicker start.

/// Runs one command line, given without the program's name. It prints any error, and returns the exit code.
int run_program(std::span<const std::string> words, const Console& console);

/// The body of `main`. It sets up the process, and calls `run_program` or acts as one of netplay's internal children.
int run_process(std::vector<std::string> words);

}  // namespace netplay
