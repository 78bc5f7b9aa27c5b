#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace netplay {

constexpr std::size_t kMebibyte = std::size_t{1} << 20U;
/// The limit for a trace, a log, a table of inputs or a saved result.
constexpr std::size_t kMaxDataFileBytes = 256 * kMebibyte;

/// A file's bytes. Throws InputError, naming the file, if it cannot be read or is over the limit.
std::string read_file(const std::string& path, std::size_t max_bytes);
/// UTF-8 with LF line ends, from UTF-8, UTF-16 or Latin-1 with any line ends and with or without a byte-order mark.
std::string decode_text(std::string bytes);
inline std::string read_text_file(const std::string& path, std::size_t max_bytes) {
  return decode_text(read_file(path, max_bytes));
}

bool is_file(const std::string& path);
bool is_folder(const std::string& path);
bool same_file(const std::string& a, const std::string& b);
std::string folder_of(const std::string& path);
/// `path` made absolute, reading it from `folder` if it is relative. An empty folder is the working one.
std::string absolute_path(const std::string& path, const std::string& folder);

/// The running program's own file, or nothing if the system does not say.
std::string program_path();

/// A file that appears whole or not at all: bytes go to a neighbour, which `commit` renames into place. The
/// neighbour has no name until `finish`, so a process that crashes or is killed leaves nothing. Throws OutsideError.
class AtomicFile {
 public:
  explicit AtomicFile(std::string path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void write(std::string_view bytes);
  /// Gets every byte onto the disk, so that several files can all be known good before any is replaced.
  void finish();
  void commit();

 private:
  void flush();
  void name_draft();
  void check(long status) const;

  std::string path_;
  std::string target_;
  std::string draft_;  ///< Empty for a device or a pipe.
  bool draft_is_named_ = false;
  std::string buffer_;
  int descriptor_ = -1;
};

}  // namespace netplay
