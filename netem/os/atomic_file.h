#pragma once

#include <string>
#include <string_view>

namespace netplay {

/// Writes a file atomically: bytes go to a temporary draft file beside it, which `commit` renames into place. If it
/// replaces a file, it keeps that file's permissions. Throws OutsideError.
class AtomicFile {
 public:
  explicit AtomicFile(std::string path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void write(std::string_view bytes);
  /// Flushes, syncs and closes the draft. Call it on several files before committing any, to catch write errors first.
  void finish();
  void commit();
  /// Like `commit`, but if only the rename fails, the draft is kept and the error names it, so that no work is lost.
  void commit_or_keep_draft();

  /// Removes the drafts of `path` that the process with this id left behind when it died.
  static void remove_drafts(const std::string& path, int process_id);

 private:
  void flush();
  int rename_draft() const;
  void check(int status) const;

  std::string path_;
  std::string target_;
  std::string draft_;  ///< The draft's path. Empty for a device or a pipe, and after the commit.
  std::string buffer_;
  int descriptor_ = -1;
};

inline void write_file(const std::string& path, std::string_view bytes) {
  AtomicFile file(path);
  file.write(bytes);
  file.commit();
}

}  // namespace netplay
