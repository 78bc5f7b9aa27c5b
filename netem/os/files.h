#pragma once

#include <cstddef>
#include <iosfwd>
#include <optional>

#include "netem/base/error.h"
#include "netem/text/text.h"

namespace netplay {

constexpr std::size_t kMebibyte = std::size_t{1} << 20U;
/// The limit for a trace, a log, a table of inputs or a saved result.
constexpr std::size_t kMaxDataFileBytes = 256 * kMebibyte;

// A path is UTF-8. One that a user gave may have any separator of the system, and an absolute_path has only slashes.

/// With the reason that the system last gave.
InputError unreadable_file(const std::string& path);
/// Throws InputError.
std::ifstream open_to_read(const std::string& path);
/// Nothing for what has no size, such as a pipe.
std::optional<std::uint64_t> size_of_file(const std::string& path);

/// A file's bytes. Throws InputError, naming the file, if it cannot be read or is over the limit.
std::string read_file(const std::string& path, std::size_t max_bytes);
inline std::string read_text_file(const std::string& path, std::size_t max_bytes) {
  return decode_text(read_file(path, max_bytes), path);
}

bool is_file(const std::string& path);
bool is_folder(const std::string& path);
bool same_file(const std::string& a, const std::string& b);
std::string folder_of(const std::string& path);
std::string file_name_of(const std::string& path);
/// Joins the two, and leaves them as they were typed.
std::string path_in(const std::string& folder, std::string_view path);
/// `path` made absolute, reading it from `folder` if it is relative. An empty folder is the working one.
std::string absolute_path(const std::string& path, const std::string& folder);

/// On any system, since a result may come from another.
bool is_absolute_path(std::string_view path);
/// With those above it. Throws OutsideError.
void make_folder(const std::string& path);
/// If it is there, with all that it holds.
void remove_path(const std::string& path);

/// In order of name. Nothing if the folder cannot be read, which `last_error_text` then explains.
std::optional<std::vector<std::string>> names_in(const std::string& folder);
/// The paths of a folder's .json files, in order of name. Throws InputError.
std::vector<std::string> json_files_in(const std::string& folder);
/// With no link in it, as far as it exists.
std::string real_path(const std::string& path);
/// The running program's own file, or nothing if the system does not say.
std::string program_path();
/// For when another program has loaded this one.
void set_program_path(const std::string& path);
/// The file that a shell would run for a command, or nothing.
std::string find_on_path(const std::string& command);

/// The system's loader maps a library without looking at its length, and then crashes on the part that is missing.
bool is_truncated_library(const std::string& path);
/// By its header, since a native library on Windows ends in .dll too.
bool is_dotnet_assembly(const std::string& path);

}  // namespace netplay
