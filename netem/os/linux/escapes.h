#pragma once

// Finds out why an idle program is not on the virtual clock. Each reason continues a sentence about the program.

#include <string>

namespace netplay {

/// Why the process lacks the preloaded library, whose file has this name. Empty if it has the library, or has ended.
std::string why_library_is_missing(int process, std::string_view library_name);
/// Describes the system call in which the thread waits for real time to pass. Empty if it is in no such call.
std::string describe_real_wait(int process, int thread);
std::string command_name_of(int process);  ///< The process's short name, as `ps` shows it.

}  // namespace netplay
