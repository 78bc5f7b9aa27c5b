#include "netem/os/files.h"

#include <unistd.h>
#include <uv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <memory>

#include "netem/base/error.h"
#include "netem/os/this_process.h"

namespace netplay {
namespace {

std::string given_program_path;

/// Little-endian, and 0 past the end of the file.
std::uint64_t number_at(std::ifstream& file, std::uint64_t offset, std::size_t size) {
  std::array<char, 8> bytes{};
  file.seekg(static_cast<std::streamoff>(offset)).read(bytes.data(), static_cast<std::streamsize>(size));
  std::uint64_t value = 0;
  while (size-- > 0) value = value << 8U | static_cast<std::uint8_t>(bytes.at(size));
  return value;
}

}  // namespace

InputError unreadable_file(const std::string& path) {
  return InputError("{}: cannot be read: {}", printable(path), uv_strerror(-errno));
}

std::optional<std::uint64_t> size_of_file(const std::string& path) {
  std::error_code unknown;
  const std::uint64_t bytes = std::filesystem::file_size(path, unknown);
  return unknown ? std::nullopt : std::optional(bytes);
}

std::string read_file(const std::string& path, std::size_t max_bytes) {
  const auto refuse = [&](std::string_view reason) { return InputError("{}: {}", printable(path), reason); };
  const auto too_large = [&] { return refuse(fmt::format("is over the limit of {} MiB", max_bytes / kMebibyte)); };
  if (is_folder(path)) throw refuse("is a folder; name a file");
  const std::uint64_t size = size_of_file(path).value_or(0);
  if (size > max_bytes) throw too_large();
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rb"), std::fclose);
  if (!file) throw unreadable_file(path);
  std::string bytes;
  bytes.reserve(size);
  std::array<char, 65536> block{};
  while (std::feof(file.get()) == 0) {
    bytes.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
    if (std::ferror(file.get()) != 0) throw unreadable_file(path);
    if (bytes.size() > max_bytes) throw too_large();
  }
  return bytes;
}

bool is_file(const std::string& path) {
  std::error_code missing;
  return std::filesystem::exists(path, missing) && !is_folder(path);
}

bool is_folder(const std::string& path) {
  std::error_code missing;
  return std::filesystem::is_directory(path, missing);
}

bool same_file(const std::string& a, const std::string& b) {
  std::error_code missing;
  return std::filesystem::equivalent(a, b, missing) || absolute_path(a, "") == absolute_path(b, "");
}

std::string folder_of(const std::string& path) { return std::filesystem::path(path).parent_path().string(); }

std::string absolute_path(const std::string& path, const std::string& folder) {
  std::error_code failure;
  const std::filesystem::path joined = std::filesystem::path(folder) / path;
  const std::filesystem::path absolute = std::filesystem::absolute(joined, failure);
  return (failure ? joined : absolute).lexically_normal().string();
}

std::vector<std::string> json_files_in(const std::string& folder) {
  std::vector<std::string> paths;
  std::error_code failure;
  for (std::filesystem::directory_iterator entry(folder, failure), end; !failure && entry != end;
       entry.increment(failure)) {
    const std::string name = entry->path().filename().string();
    if (!name.starts_with('.') && lower_case(name).ends_with(".json") && !is_folder(entry->path().string()))
      paths.push_back(entry->path().string());
  }
  if (failure) throw InputError("{}: cannot be read: {}", printable(folder), failure.message());
  std::ranges::sort(paths);
  return paths;
}

std::string program_path() {
  if (!given_program_path.empty()) return given_program_path;
  std::string path(4096, '\0');
  std::size_t size = path.size();
  return uv_exepath(path.data(), &size) == 0 ? path.substr(0, size) : "";
}

void set_program_path(const std::string& path) { given_program_path = path; }

std::string find_on_path(const std::string& command) {
  const std::string folders = environment_variable("PATH");
  for (const std::string_view folder : split(folders, ':')) {
    std::string path = absolute_path(command, std::string(folder));
    if (!folder.empty() && is_file(path) && access(path.c_str(), X_OK) == 0) return path;
  }
  return "";
}

bool is_truncated_library(const std::string& path) {
  constexpr std::uint64_t kElf64LittleEndian = 0x0102'464c'457f;
  std::ifstream file(path, std::ios::binary);
  if (number_at(file, 0, 6) != kElf64LittleEndian) return false;
  // Its table of sections comes last.
  const std::uint64_t needed_bytes = number_at(file, 40, 8) + number_at(file, 58, 2) * number_at(file, 60, 2);
  return static_cast<std::uint64_t>(file.seekg(0, std::ios::end).tellg()) < needed_bytes;
}

bool is_dotnet_assembly(const std::string& path) {
  constexpr std::uint64_t kMz = 0x5a4d;
  constexpr std::uint64_t kPe32Plus = 0x20b;
  std::ifstream file(path, std::ios::binary);
  if (number_at(file, 0, 2) != kMz) return false;
  // The 15th of the data directories that end the optional header points to the runtime's.
  const std::uint64_t header = number_at(file, 0x3c, 4) + 24;
  return number_at(file, header + (number_at(file, header, 2) == kPe32Plus ? 224 : 208), 4) != 0;
}

}  // namespace netplay
