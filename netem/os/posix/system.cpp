#include "netem/os/system.h"

#include <dlfcn.h>

#include <cerrno>
#include <filesystem>

#include "netem/os/files.h"

namespace netplay {

const SystemTraits kSystem{.folder_separators = "/",
                           .path_list_separator = ':',
                           .program_extension = "",
                           .library_prefix = "lib",
#ifdef __APPLE__
                           .library_extension = ".dylib",
                           .c_build_command = "cc -O2 -shared -I. hovercraft.c -o libhovercraft.dylib",
#else
                           .library_extension = ".so",
                           .c_build_command = "cc -O2 -shared -fPIC -I. hovercraft.c -o libhovercraft.so -lm",
#endif
                           .shell_example = "sh -c '...'",
                           .has_backslash_escapes = true,
                           .supervisor_spawn_flags = UV_PROCESS_DETACHED,
#ifdef __APPLE__
                           .has_many_loopback_addresses = false,
#else
                           .has_many_loopback_addresses = true,
#endif
                           .can_fork = true,
                           .rename_retry_ms = 0,
                           .max_launcher_bytes = 0};

std::string last_error_text() { return uv_strerror(-errno); }

std::string error_text(int status) { return uv_strerror(status); }

std::string absolute_path(const std::string& path, const std::string& folder) {
  std::error_code failure;
  const std::filesystem::path joined = std::filesystem::path(folder) / path;
  const std::filesystem::path absolute = std::filesystem::absolute(joined, failure);
  return (failure ? joined : absolute).lexically_normal().string();
}

std::vector<std::string> command_words(int argc, char** argv) { return {argv + (argc > 0 ? 1 : 0), argv + argc}; }

std::vector<std::string> expand_wildcards(const std::string& operand) { return {operand}; }

// What is not printable goes in $'...', which bash and zsh read.
std::string system_shell_word(std::string_view text) {
  const bool is_printable = printable(text) == text;
  std::string word = is_printable ? "'" : "$'";
  for (const char letter : text) {
    const bool is_plain = letter >= ' ' && letter <= '~' && letter != '\\' && letter != '\'' && letter != '!';
    if (is_printable && letter == '\'')
      word += "'\\''";
    else
      word += is_printable || is_plain ? std::string(1, letter) : fmt::format("\\x{:02x}", letter & 0xff);
  }
  return word + "'";
}

std::string command_with_scenario_text(const std::string& quoted_text) {
  return fmt::format("printf %s {} | netplay /dev/stdin", quoted_text);
}

std::string load_failure(const uv_lib_t& library, const std::string& path) {
  const std::string reason = uv_dlerror(&library);
  return reason.starts_with(path + ": ") ? reason.substr(path.size() + 2) : reason;
}

void* function_of_host(const char* name) { return dlsym(RTLD_DEFAULT, name); }

std::string support_file(const std::string& name) {
  const std::string installed = absolute_path("../lib/netplay/" + name, folder_of(program_path()));
  for (const std::string& path : {absolute_path(name, folder_of(program_path())), installed})
    if (is_file(path)) return path;
  throw OutsideError("{} is missing; install all of netplay, not only its executable", printable(installed));
}

}  // namespace netplay
