#pragma once

// Helpers for inspecting a program that the user has installed, such as node or dotnet.

#include <string>
#include <vector>

namespace netplay {

/// Whether `path`, found on the PATH for `command`, may be a version manager's launcher that starts the real program as
/// its child. It does not run the file, so it is fast.
bool may_be_launcher(const std::string& path, std::string_view command);

/// Runs a program to its end, and returns its standard output. If it fails, this throws OutsideError with what it
/// wrote to standard error. Throws Interrupted.
std::string output_of_program(const std::vector<std::string>& words);

}  // namespace netplay
