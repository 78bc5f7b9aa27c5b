#include "netem/os/system.h"

#include <shellapi.h>

#include <algorithm>
#include <array>

#include "netem/base/random.h"
#include "netem/os/atomic_file.h"
#include "netem/os/files.h"
#include "netem/os/system_path.h"
#include "netem/os/windows/wide.h"

namespace netplay {

// A supervisor shares our console. If it had none, each program that it started would open a window.
const SystemTraits kSystem{
    .folder_separators = "/\\",
    .path_list_separator = ';',
    .program_extension = ".exe",
    .library_prefix = "",
    .library_extension = ".dll",
    .c_build_command = "gcc -O2 -shared -I . hovercraft.c -o hovercraft.dll   # or: cl /O2 /LD /I. hovercraft.c",
    .shell_example = "cmd /c \"...\"",
    .has_backslash_escapes = false,
    .supervisor_spawn_flags = 0,
    .has_many_loopback_addresses = true,
    .can_fork = false,
    .rename_retry_ms = 2000,
    .max_launcher_bytes = 20 * kMebibyte};

std::string last_error_text() {
  const DWORD code = GetLastError();
  std::array<wchar_t, 512> units{};
  FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK, nullptr,
                 code, 0, units.data(), static_cast<DWORD>(units.size()), nullptr);
  const std::string text = narrow(units.data());
  if (text.empty()) return std::string(uv_strerror(uv_translate_sys_error(static_cast<int>(code))));
  return text.substr(0, text.find_last_not_of(". \r\n") + 1);
}

// libuv returns only its own error code, but the more detailed Windows code is usually still available.
std::string error_text(int status) {
  return uv_translate_sys_error(static_cast<int>(GetLastError())) == status ? last_error_text() : uv_strerror(status);
}

std::string absolute_path(const std::string& path, const std::string& folder) {
  const bool has_root = path.find_first_of("/\\") == 0 || path.find(':') == 1;
  const std::wstring joined = wide(folder.empty() || has_root ? path : folder + "/" + path);
  std::wstring full(GetFullPathNameW(joined.c_str(), 0, nullptr, nullptr), L'\0');
  full.resize(GetFullPathNameW(joined.c_str(), static_cast<DWORD>(full.size()), full.data(), nullptr));
  std::ranges::replace(full, L'\\', L'/');
  return full.empty() ? path : narrow(full);
}

// argv is in the code page, which lacks most alphabets.
std::vector<std::string> command_words(int /*argc*/, char** /*argv*/) {
  int count = 0;
  wchar_t** const given = CommandLineToArgvW(GetCommandLineW(), &count);
  std::vector<std::string> words;
  for (int index = 1; index < count; ++index) words.push_back(narrow(given[index]));
  LocalFree(static_cast<void*>(given));
  return words;
}

std::vector<std::string> expand_wildcards(const std::string& operand) {
  const std::string pattern = file_name_of(operand);
  if (pattern.find_first_of("*?") == std::string::npos) return {operand};
  WIN32_FIND_DATAW found{};
  HANDLE search = FindFirstFileW(wide(operand).c_str(), &found);
  if (search == INVALID_HANDLE_VALUE) return {operand};
  std::vector<std::string> paths;
  for (BOOL has_one = TRUE; has_one != FALSE; has_one = FindNextFileW(search, &found))
    if (found.cFileName[0] != L'.')
      paths.push_back(operand.substr(0, operand.size() - pattern.size()) + narrow(found.cFileName));
  FindClose(search);
  std::ranges::sort(paths);
  return paths.empty() ? std::vector{operand} : paths;
}

std::string system_shell_word(std::string_view text) {
  std::wstring word = L"\"";
  for (const wchar_t unit : wide(text)) {
    if (std::wstring_view(L"\"$`\u201c\u201d\u201e").find(unit) != std::wstring_view::npos) word += L'`';
    if (unit < 0x20 || (unit >= 0x7f && unit < 0xa0))
      word += wide(fmt::format("$([char]{})", static_cast<int>(unit)));
    else
      word += unit;
  }
  return narrow(word + L"\"");
}

std::string command_with_scenario_text(const std::string& quoted_text) {
  return fmt::format(R"({} > "$env:TEMP\repeat.json"; netplay "$env:TEMP\repeat.json")", quoted_text);
}

std::string load_failure(const uv_lib_t& library, const std::string& path) {
  // Windows says that the module was not found, and means one of those that it imports.
  const bool is_whole = LoadLibraryExW(system_path(path).c_str(), nullptr, DONT_RESOLVE_DLL_REFERENCES) != nullptr;
  if (is_whole) return "a DLL that it needs is missing, or it fails as it starts; put those DLLs beside it";
  const std::string_view reason = trim(uv_dlerror(&library));
  return fmt::format("{}; it must be a DLL for x64", reason.substr(0, reason.find_last_not_of('.') + 1));
}

void* function_of_host(const char* name) {
  return reinterpret_cast<void*>(GetProcAddress(GetModuleHandleW(nullptr), name));
}

// The files are resources in netplay.exe. Each is extracted to a folder named by its hash, so versions do not collide.
std::string support_file(const std::string& name) {
  static HMODULE program = LoadLibraryExW(system_path(program_path()).c_str(), nullptr, LOAD_LIBRARY_AS_DATAFILE);
  std::wstring label = wide(name);
  std::ranges::replace_if(label, [](wchar_t unit) { return unit == L'.' || unit == L'-'; }, L'_');
  HRSRC resource = FindResourceW(program, label.c_str(), L"SUPPORT");
  if (resource == nullptr) throw OutsideError("{} was built without {}", printable(program_path()), name);
  const std::string_view bytes(static_cast<const char*>(LockResource(LoadResource(program, resource))),
                               SizeofResource(program, resource));
  const std::string path = fmt::format("{}/netplay/{:016x}/{}", temporary_folder(), derive_seed(0, bytes, 0), name);
  const auto is_there = [&] { return is_file(path) && read_file(path, kMaxDataFileBytes) == bytes; };
  try {
    make_folder(folder_of(path));
    if (!is_there()) write_file(path, bytes);
  } catch (const OutsideError&) {
    // Another netplay may have written and loaded it meanwhile, and then it cannot be replaced.
    if (!is_there()) throw;
  }
  return native_path(path);
}

}  // namespace netplay
