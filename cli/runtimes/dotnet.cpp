// Hosts .NET through hostfxr, whose functions are declared here so that netplay builds without .NET.

#include "cli/runtimes/runtimes.h"
#include "netem/os/child_process.h"
#include "netem/os/files.h"
#include "netem/os/system.h"
#include "netem/os/system_path.h"
#include "netem/os/this_process.h"

namespace netplay {
namespace {

/// hostfxr's strings have the character type of the system's paths: wchar_t on Windows, and char elsewhere.
using HostText = const std::filesystem::path::value_type*;
using FindFunction = int(HostText assembly_path, HostText type, HostText method, HostText delegate_type, void* reserved,
                         void** function);

/// Must have the same layout as Netplay.Internal.Bridge.Connection in the C# SDK.
struct Handshake {
  const char* assembly_name = nullptr;
  decltype(&Bridge::ask) ask = Bridge::ask;
  void (*call)() = nullptr;
  double* shared = nullptr;
  const char* problem = nullptr;
  std::size_t shared_count = 0;
};

/// Empty if .NET is not installed in that folder.
std::string hostfxr_in(const std::string& root) {
  if (root.empty()) return "";
  // A hostfxr can start any runtime that is not newer than itself, so the highest major version is used.
  std::pair<long, std::string> newest;
  for (const std::string& version : names_in(root + "/host/fxr").value_or(std::vector<std::string>()))
    newest = std::max(newest, {std::strtol(version.c_str(), nullptr, 10), version});
  if (newest.first == 0) return "";
  return native_path(fmt::format("{}/host/fxr/{}/{}hostfxr{}", root, newest.second, kSystem.library_prefix,
                                 kSystem.library_extension));
}

/// Each line of the list is like "Microsoft.NETCore.App 8.0.15 [ROOT/shared/Microsoft.NETCore.App]".
std::string root_named_by(const std::string& dotnet) {
  const std::string list = output_of_program({dotnet, "--list-runtimes"});
  const std::size_t start = list.find('[', list.rfind("Microsoft.NETCore.App "));
  if (start == std::string::npos) return "";
  return folder_of(folder_of(list.substr(start + 1, list.find('\n', start) - start - 1)));
}

std::string hostfxr_path() {
  std::string path = hostfxr_in(environment_variable("DOTNET_ROOT"));
  const std::string program = find_on_path("dotnet");
  if (path.empty() && !program.empty()) path = hostfxr_in(folder_of(real_path(program)));
  // Homebrew's `dotnet` is a script, in another folder than .NET.
  if (path.empty() && !program.empty()) path = hostfxr_in(root_named_by(program));
  if (!path.empty()) return path;
  throw OutsideError(
      "a .NET game needs .NET, but it is not in DOTNET_ROOT, and no `dotnet` on the PATH lists a runtime; install "
      "version 8 or later from https://dot.net");
}

FindFunction* start_dotnet() {
  constexpr int kLoadAssemblyAndGetFunctionPointer = 5;
  const std::string path = hostfxr_path();
  uv_lib_t library{};
  void* initialize = nullptr;
  void* get_delegate = nullptr;
  if (uv_dlopen(path.c_str(), &library) != 0 ||
      uv_dlsym(&library, "hostfxr_initialize_for_runtime_config", &initialize) != 0 ||
      uv_dlsym(&library, "hostfxr_get_runtime_delegate", &get_delegate) != 0)
    throw OutsideError(".NET cannot be loaded from {}: {}", printable(path), printable(load_failure(library, path)));
  void* context = nullptr;
  void* find = nullptr;
  int status = reinterpret_cast<int (*)(HostText, const void*, void**)>(initialize)(
      system_path(support_file("netplay.runtimeconfig.json")).c_str(), nullptr, &context);
  if (status >= 0)
    status =
        reinterpret_cast<int (*)(void*, int, void**)>(get_delegate)(context, kLoadAssemblyAndGetFunctionPointer, &find);
  if (status < 0)
    throw OutsideError(".NET did not start (error {:#x}, from {})", static_cast<unsigned>(status), printable(path));
  return reinterpret_cast<FindFunction*>(find);
}

}  // namespace

void prepare_for_dotnet() {
  // Diagnostics are off because their pipes stay on disk when the process is killed. The JIT's delay before it
  // optimizes is cut to 5 ms, because a run can end before the default delay does.
  for (const auto& [name, value] : {std::pair{"DOTNET_EnableDiagnostics", "0"}, {"DOTNET_TC_CallCountingDelayMs", "5"}})
    if (environment_variable(name).empty()) uv_os_setenv(name, value);
}

const netplay_game& open_assembly(const std::string& path) {
  const CallbackScope mark(Callback::kStartup, call_site());
  static FindFunction* const find_function = start_dotnet();
  const std::string name = file_name_of(path).substr(0, file_name_of(path).rfind('.'));
  void* connect = nullptr;
  const auto find_in = [&](const std::string& assembly) {
    return find_function(system_path(path).c_str(), system_path("Netplay.Internal.Bridge, " + assembly).c_str(),
                         system_path("Connect").c_str(), nullptr, nullptr, &connect);
  };
  // The SDK is compiled into the game, or into an assembly of its own.
  if (const int status = find_in(name); status < 0 && find_in("Netplay") < 0) {
    constexpr unsigned kNoSuchType = 0x80131522;
    if (static_cast<unsigned>(status) == kNoSuchType)
      throw InputError(
          "is a .NET assembly without netplay's SDK; `netplay init --game csharp` writes a project that has it");
    throw InputError(
        ".NET cannot load it (error {:#x}); it must be whole, keep the name that it was built with, and need no newer "
        ".NET than is installed",
        static_cast<unsigned>(status));
  }
  Handshake handshake{name.c_str()};
  reinterpret_cast<int (*)(void*, std::int32_t)>(connect)(&handshake, sizeof handshake);
  if (handshake.problem != nullptr) throw InputError(printable(handshake.problem));
  return (new Bridge({handshake.shared, handshake.shared_count}, handshake.call))->table();
}

}  // namespace netplay
