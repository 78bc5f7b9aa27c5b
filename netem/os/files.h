#pragma once

#include <cstddef>
#include <iosfwd>
#include <optional>

#include "netem/base/error.h"
#include "netem/text/text.h"

namespace netplay {

constexpr std::size_t kMebibyte = std::size_t{1} << 20U;
/// The size limit for reading a trace, a log, a table of inputs or a saved result.
constexpr std::size_t kMaxDataFileBytes = 256 * kMebibyte;

// Paths are UTF-8. A user's path may have any of the system's separators, but `absolute_path` returns only slashes.

/// Builds the error "<path>: cannot be read", with the reason for the system call that failed last.
InputError unreadable_file(const std::string& path);
std::ifstream open_to_read(const std::string& path);  ///< Opens a file in binary mode. Throws InputError if it cannot.
/// The size in bytes of a regular file. Returns nothing for anything else, such as a pipe or a missing file.
std::optional<std::uint64_t> size_of_file(const std::string& path);

/// A file's bytes. Throws InputError, naming the file, if it cannot be read or is larger than `max_bytes`.
std::string read_file(const std::string& path, std::size_t max_bytes);
/// Like `read_file`, but converts the text to UTF-8 with LF line ends.
inline std::string read_text_file(const std::string& path, std::size_t max_bytes) {
  return decode_text(read_file(path, max_bytes), path);
}

bool is_file(const std::string& path);  ///< Whether `path` exists and is not a folder. A device or a pipe counts.
bool is_folder(const std::string& path);
bool same_file(const std::string& a, const std::string& b);  ///< Whether both paths lead to one file, even by a link.
std::string folder_of(const std::string& path);              ///< The path without its last part, or "" for a bare name.
std::string file_name_of(const std::string& path);
/// Joins a folder and a relative path, without normalizing either.
std::string path_in(const std::string& folder, std::string_view path);
/// Makes `path` absolute. A relative path starts at `folder`, or at the working directory if `folder` is empty.
std::string absolute_path(const std::string& path, const std::string& folder);

/// Whether a path is absolute on POSIX or on Windows. Both count, because a saved result may come from another system.
bool is_absolute_path(std::string_view path);
/// Creates the folder and any missing parents. Throws OutsideError.
void make_folder(const std::string& path);
/// Deletes a file, or a folder with its contents. Errors are ignored.
void remove_path(const std::string& path);

/// The sorted names of a folder's entries. Returns nothing if it cannot be read; `last_error_text` then says why.
std::optional<std::vector<std::string>> names_in(const std::string& folder);
/// The sorted paths of a folder's .json files, without hidden ones. Throws InputError if it cannot be read.
std::vector<std::string> json_files_in(const std::string& folder);
/// The absolute path, with symbolic links resolved in the part of it that exists.
std::string real_path(const std::string& path);
/// The path of the running executable, or "" if the system does not report it.
std::string program_path();
/// Overrides `program_path`, for when netplay is loaded into another program such as Node.
void set_program_path(const std::string& path);
/// The executable that the PATH gives for a command, or "" if there is none.
std::string find_on_path(const std::string& command);
/// Whether `path`, found on the PATH for `command`, may be a version manager's launcher that starts the real program as
/// its child. It does not run the file, so it is fast.
bool may_be_launcher(const std::string& path, std::string_view command);

/// Whether a 64-bit ELF file is shorter than its header says. The system's loader would crash on such a file.
bool is_truncated_library(const std::string& path);
/// Whether the file is a .NET assembly. It reads the header, because a native Windows library ends in .dll too.
bool is_dotnet_assembly(const std::string& path);

std::string temporary_folder();  ///< The system's folder for temporary files, such as /tmp.

/// A new folder inside `temporary_folder()`, which the destructor deletes with its contents. Throws OutsideError.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() { remove_path(path_); }

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace netplay
