#include "netem/os/files.h"

#include <algorithm>
#include <array>
#include <fstream>

#include "netem/os/event_loop.h"
#include "netem/os/system.h"
#include "netem/os/system_path.h"
#include "netem/os/this_process.h"

namespace netplay {
namespace {

std::string given_program_path;

/// Reads a little-endian number of `size` bytes. Past the end of the file it reads 0.
std::uint64_t number_at(std::ifstream& file, std::uint64_t offset, std::size_t size) {
  std::array<char, 8> bytes{};
  file.seekg(static_cast<std::streamoff>(offset)).read(bytes.data(), static_cast<std::streamsize>(size));
  std::uint64_t value = 0;
  while (size-- > 0) value = value << 8U | static_cast<std::uint8_t>(bytes.at(size));
  return value;
}

/// All zeros if there is no such file.
uv_stat_t facts_of_file(const std::string& path) { return FileCall(uv_fs_stat, path.c_str()).request.statbuf; }

}  // namespace

InputError unreadable_file(const std::string& path) {
  const std::string reason = last_error_text();
  return InputError("{}: cannot be read: {}", printable(path), reason);
}

std::ifstream open_to_read(const std::string& path) {
  if (is_folder(path)) throw InputError("{}: is a folder; name a file", printable(path));
  std::ifstream file(system_path(path), std::ios::binary);
  if (!file) throw unreadable_file(path);
  return file;
}

std::optional<std::uint64_t> size_of_file(const std::string& path) {
  const uv_stat_t facts = facts_of_file(path);
  return (facts.st_mode & S_IFMT) == S_IFREG ? std::optional(facts.st_size) : std::nullopt;
}

std::string read_file(const std::string& path, std::size_t max_bytes) {
  const auto too_large = [&] {
    return InputError("{}: is over the limit of {} MiB", printable(path), max_bytes / kMebibyte);
  };
  const std::uint64_t size = size_of_file(path).value_or(0);
  if (size > max_bytes) throw too_large();
  std::ifstream file = open_to_read(path);
  std::string bytes;
  bytes.reserve(size);
  std::array<char, 65536> block{};
  while (!file.eof()) {
    if (file.read(block.data(), block.size()).bad()) throw unreadable_file(path);
    bytes.append(block.data(), static_cast<std::size_t>(file.gcount()));
    if (bytes.size() > max_bytes) throw too_large();
  }
  return bytes;
}

bool is_file(const std::string& path) {
  const std::uint64_t type = facts_of_file(path).st_mode & S_IFMT;
  return type != 0 && type != S_IFDIR;
}

bool is_folder(const std::string& path) { return (facts_of_file(path).st_mode & S_IFMT) == S_IFDIR; }

bool same_file(const std::string& a, const std::string& b) {
  const uv_stat_t first = facts_of_file(a);
  const uv_stat_t second = facts_of_file(b);
  return (first.st_ino != 0 && first.st_ino == second.st_ino && first.st_dev == second.st_dev) ||
         absolute_path(a, "") == absolute_path(b, "");
}

std::string folder_of(const std::string& path) {
  const std::size_t end = path.find_last_of(kSystem.folder_separators);
  if (end == std::string::npos) return "";
  const bool is_root = end == 0 || (end == 2 && is_absolute_path(path) && path[1] == ':');
  return path.substr(0, is_root ? end + 1 : end);
}

std::string file_name_of(const std::string& path) {
  return path.substr(path.find_last_of(kSystem.folder_separators) + 1);
}

std::string path_in(const std::string& folder, std::string_view path) {
  return fmt::format("{}{}{}", folder, file_name_of(folder).empty() ? "" : "/", path);
}

bool is_absolute_path(std::string_view path) {
  return path.starts_with('/') || path.starts_with("\\\\") ||
         (path.size() > 2 && path[1] == ':' && (path[2] == '/' || path[2] == '\\'));
}

void make_folder(const std::string& path) {
  if (path.empty() || is_folder(path)) return;
  if (folder_of(path) != path) make_folder(folder_of(path));
  const int status = FileCall(uv_fs_mkdir, path.c_str(), 0777).status;
  if (status >= 0) return;
  const std::string reason = error_text(status);
  if (!is_folder(path)) throw OutsideError("cannot make {}: {}", printable(path), reason);
}

void remove_path(const std::string& path) {
  std::error_code ignored;
  std::filesystem::remove_all(system_path(path), ignored);
}

std::optional<std::vector<std::string>> names_in(const std::string& folder) {
  FileCall listing(uv_fs_scandir, folder.c_str(), 0);
  if (listing.status < 0) return std::nullopt;
  std::vector<std::string> names;
  for (uv_dirent_t entry{}; uv_fs_scandir_next(&listing.request, &entry) == 0;) names.emplace_back(entry.name);
  std::ranges::sort(names);
  return names;
}

std::vector<std::string> json_files_in(const std::string& folder) {
  const std::optional<std::vector<std::string>> names = names_in(folder);
  if (!names) throw unreadable_file(folder);
  std::vector<std::string> paths;
  for (const std::string& name : *names) {
    const std::string path = path_in(folder, name);
    if (!name.starts_with('.') && lower_case(name).ends_with(".json") && !is_folder(path)) paths.push_back(path);
  }
  return paths;
}

std::string real_path(const std::string& path) {
  const FileCall found(uv_fs_realpath, path.c_str());
  if (found.status == 0) return absolute_path(static_cast<const char*>(found.request.ptr), "");
  const std::string folder = folder_of(path);
  return folder.empty() || folder == path ? absolute_path(path, "")
                                          : absolute_path(file_name_of(path), real_path(folder));
}

std::string program_path() {
  if (!given_program_path.empty()) return given_program_path;
  std::string path(4096, '\0');
  std::size_t size = path.size();
  return uv_exepath(path.data(), &size) == 0 ? path.substr(0, size) : "";
}

void set_program_path(const std::string& path) { given_program_path = path; }

std::string find_on_path(const std::string& command) {
  constexpr int kMayExecute = 1;
  const std::string folders = environment_variable("PATH");
  for (const std::string_view folder : split(folders, kSystem.path_list_separator)) {
    std::string path = absolute_path(command + std::string(kSystem.program_extension), std::string(folder));
    if (!folder.empty() && is_file(path) && FileCall(uv_fs_access, path.c_str(), kMayExecute).status == 0) return path;
  }
  return "";
}

bool may_be_launcher(const std::string& path, std::string_view command) {
  const std::string real = real_path(path);
  return !lower_case(file_name_of(real)).starts_with(command) || size_of_file(real) < kSystem.max_launcher_bytes;
}

bool is_truncated_library(const std::string& path) {
  constexpr std::uint64_t kElf64LittleEndian = 0x0102'464c'457f;
  std::ifstream file(system_path(path), std::ios::binary);
  if (number_at(file, 0, 6) != kElf64LittleEndian) return false;
  // Its table of sections comes last.
  const std::uint64_t needed_bytes = number_at(file, 40, 8) + number_at(file, 58, 2) * number_at(file, 60, 2);
  return static_cast<std::uint64_t>(file.seekg(0, std::ios::end).tellg()) < needed_bytes;
}

bool is_dotnet_assembly(const std::string& path) {
  constexpr std::uint64_t kMz = 0x5a4d;
  constexpr std::uint64_t kPe32Plus = 0x20b;
  std::ifstream file(system_path(path), std::ios::binary);
  if (number_at(file, 0, 2) != kMz) return false;
  // The optional header ends with data directories, and the 15th of them points to the .NET runtime header.
  const std::uint64_t header = number_at(file, 0x3c, 4) + 24;
  return number_at(file, header + (number_at(file, header, 2) == kPe32Plus ? 224 : 208), 4) != 0;
}

std::string temporary_folder() {
  std::array<char, 4096> path{};
  std::size_t size = path.size();
  check_uv(uv_os_tmpdir(path.data(), &size), "find the folder for temporary files");
  return absolute_path(path.data(), "");
}

ScratchFolder::ScratchFolder() {
  const FileCall made(uv_fs_mkdtemp, (temporary_folder() + "/netplay-XXXXXX").c_str());
  check_uv(made.status, "make a temporary folder");
  path_ = made.request.path;
}

}  // namespace netplay
