#pragma once

// Platform differences that fit no other header. netem/os/posix and netem/os/windows each implement all of this.

#include <uv.h>

#include <string>
#include <string_view>
#include <vector>

namespace netplay {

struct SystemTraits {                  ///< The constants that differ between Windows, macOS and Linux.
  std::string_view folder_separators;  ///< The characters that may separate the parts of a path.
  char path_list_separator;            ///< The character between the folders of the PATH variable.
  std::string_view program_extension;  ///< The end of an executable's name: ".exe" on Windows, and empty elsewhere.
  std::string_view library_prefix;     ///< The start of a shared library's name, such as "lib".
  std::string_view library_extension;  ///< The end of a shared library's name, such as ".so".
  /// The command that compiles the C starter game into a shared library.
  std::string_view c_build_command;
  /// How to run a command through a shell, such as "sh -c '...'", for use in messages.
  std::string_view shell_example;
  /// Whether a backslash escapes the next character in a command. On Windows it is a path separator instead.
  bool has_backslash_escapes;
  /// libuv's flags for starting a supervisor, so that the terminal's signals do not end it.
  unsigned supervisor_spawn_flags;
  /// Whether a socket can use any address from 127.0.0.1 to 127.255.255.254. macOS has only the first.
  bool has_many_loopback_addresses;
  bool can_fork;  ///< Whether the system has fork(), which Windows lacks.
  /// How long to retry a rename. Windows cannot replace an open file, and virus scanners briefly open new files.
  unsigned rename_retry_ms;
  /// An executable under this size may be a version manager's launcher. 0 where launchers are links or scripts.
  std::uint64_t max_launcher_bytes;
};
extern const SystemTraits kSystem;  ///< The traits of the system that netplay was built for.

/// The system's message for the last failed call on this thread.
std::string last_error_text();
/// The message for an error status that libuv has just returned.
std::string error_text(int status);

/// The command-line arguments after the program's name, in UTF-8.
std::vector<std::string> command_words(int argc, char** argv);
/// The files that match * and ? in an argument, on Windows. Elsewhere, or if none match, it returns just `operand`.
std::vector<std::string> expand_wildcards(const std::string& operand);
/// Quotes text as one argument for this system's shell (bash or PowerShell). `shell_word` falls back on it.
std::string system_shell_word(std::string_view text);
/// Builds a shell command that runs netplay on a scenario's JSON, given as a `shell_word`. Flags may be appended.
std::string command_with_scenario_text(const std::string& quoted_text);

/// A message that says why `uv_dlopen` could not load `library` from `path`, which is a file that exists.
std::string load_failure(const uv_lib_t& library, const std::string& path);
/// Looks up an exported function of the program that has loaded netplay, such as Node. Null if there is none.
void* function_of_host(const char* name);
/// The path of a file that ships with netplay, such as its Node addon or its clock library. Throws OutsideError.
std::string support_file(const std::string& name);

/// Describes a crash, such as "SIGSEGV, a bad memory access". Empty if this exit code and signal are not a crash.
std::string crash_cause(int exit_code, int signal);
/// Describes a process that ended without crashing or running its exit handlers, such as "called _exit()".
std::string silent_exit_text(int exit_code);

}  // namespace netplay
