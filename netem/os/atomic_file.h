#pragma once

#include <string>
#include <string_view>

namespace netplay {

/// Writes a file atomically: bytes go to a temporary draft file beside it, which `commit` renames into place. If it
/// replaces a file, it keeps that file's permissions. Throws OutsideError.
class AtomicFile {
 public:
  explicit AtomicFile(std::string path);  ///< Opens a draft for `path`. A device or a pipe is written directly.
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void write(std::string_view bytes);  ///< Appends to the draft, through a buffer.
  /// Flushes, syncs and closes the draft. Call it on several files before committing any, to catch write errors first.
  void finish();
  void commit();  ///< Finishes the draft, and renames it to the real path.
  /// Like `commit`, but if only the rename fails, the draft is kept and the error names it, so that no work is lost.
  void commit_or_keep_draft();

  /// Removes the drafts of `path` that the process with this id left behind when it died.
  static void remove_drafts(const std::string& path, int process_id);

 private:
  void flush();                  ///< Writes `buffer_` to the open file.
  int rename_draft() const;      ///< Renames the draft to `target_`, and returns libuv's status. Windows retries.
  void check(int status) const;  ///< Throws OutsideError, naming the file, if `status` is a libuv error.

  std::string path_;     ///< The path as the caller gave it, for messages.
  std::string target_;   ///< The file to replace: `path_` with symbolic links resolved, so that a link remains.
  std::string draft_;    ///< The draft's path. Empty for a device or a pipe, and after the commit.
  std::string buffer_;   ///< The bytes that have not been written yet.
  int descriptor_ = -1;  ///< The open draft, device or pipe. -1 after `finish`.
};

inline void write_file(const std::string& path, std::string_view bytes) {  ///< Creates or replaces a file atomically.
  AtomicFile file(path);
  file.write(bytes);
  file.commit();
}

}  // namespace netplay
