#pragma once

#include "cli/options/command.h"

namespace netplay {

/// Each cli/commands/NAME.cpp defines `Command NAME_command()`, and the build lists them here. The first is `run`.
const std::vector<Command>& commands();

/// The whole program, given the words after its name. Returns the exit code.
int run_program(std::span<const std::string> words, const Console& console);

/// All that a process does, which may be a watched one.
int run_process(std::vector<std::string> words);

}  // namespace netplay
