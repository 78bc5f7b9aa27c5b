#include "netem/os/atomic_file.h"

#include <atomic>
#include <utility>

#include "netem/os/files.h"
#include "netem/os/system.h"
#include "netem/os/system_path.h"
#include "netem/os/this_process.h"

namespace netplay {
namespace {

int file_call(auto... arguments) { return FileCall(arguments...).status; }

/// Copies a file's group and permissions to `descriptor`, as far as the user's rights and the file system allow.
void copy_access(const std::string& path, int descriptor) {
  const FileCall old(uv_fs_stat, path.c_str());
  if (old.status < 0) return;
  file_call(uv_fs_fchown, descriptor, static_cast<uv_uid_t>(-1), static_cast<uv_gid_t>(old.request.statbuf.st_gid));
  file_call(uv_fs_fchmod, descriptor, static_cast<int>(old.request.statbuf.st_mode & 0777U));
}

}  // namespace

AtomicFile::AtomicFile(std::string path) : path_(std::move(path)), target_(real_path(path_)) {
  static std::atomic<unsigned> drafts{0};
  // A device or a pipe cannot be replaced by a rename, and holds nothing to lose.
  if (!is_file(target_) || size_of_file(target_))
    draft_ = fmt::format("{}.{}-{}.part", target_, uv_os_getpid(), drafts++);
  const int opened = draft_.empty()
                         ? file_call(uv_fs_open, target_.c_str(), UV_FS_O_WRONLY, 0)
                         : file_call(uv_fs_open, draft_.c_str(), UV_FS_O_WRONLY | UV_FS_O_CREAT | UV_FS_O_EXCL, 0666);
  check(opened);
  descriptor_ = opened;
  if (!draft_.empty()) copy_access(target_, descriptor_);
}

AtomicFile::~AtomicFile() {
  if (descriptor_ >= 0) file_call(uv_fs_close, descriptor_);
  if (!draft_.empty()) file_call(uv_fs_unlink, draft_.c_str());
}

void AtomicFile::remove_drafts(const std::string& path, int process_id) {
  const std::string target = real_path(path);
  const std::string folder = folder_of(target);
  const std::string start = fmt::format("{}.{}-", file_name_of(target), process_id);
  for (const std::string& name : names_in(folder).value_or(std::vector<std::string>()))
    if (name.starts_with(start) && name.ends_with(".part")) remove_path(absolute_path(name, folder));
}

void AtomicFile::check(int status) const {
  if (status >= 0) return;
  const std::string reason = error_text(status);
  throw OutsideError("cannot write {}: {}", printable(path_), reason);
}

void AtomicFile::write(std::string_view bytes) {
  buffer_ += bytes;
  if (buffer_.size() >= kMebibyte) flush();
}

void AtomicFile::flush() {
  check(write_all(descriptor_, buffer_));
  buffer_.clear();
}

void AtomicFile::finish() {
  if (descriptor_ < 0) return;
  flush();
  if (!draft_.empty()) check(file_call(uv_fs_fsync, descriptor_));
  check(file_call(uv_fs_close, std::exchange(descriptor_, -1)));
}

int AtomicFile::rename_draft() const {
  constexpr unsigned kPauseMillis = 50;
  for (unsigned waited_ms = 0;; waited_ms += kPauseMillis) {
    const int status = file_call(uv_fs_rename, draft_.c_str(), target_.c_str());
    const bool may_be_open = status == UV_EPERM || status == UV_EACCES || status == UV_EBUSY;
    if (!may_be_open || waited_ms >= kSystem.rename_retry_ms) return status;
    uv_sleep(kPauseMillis);
  }
}

void AtomicFile::commit() {
  finish();
  if (!draft_.empty()) check(rename_draft());
  draft_.clear();
}

void AtomicFile::commit_or_keep_draft() {
  finish();
  const int status = draft_.empty() ? 0 : rename_draft();
  const std::string draft = std::exchange(draft_, "");
  if (status >= 0) return;
  const std::string reason = error_text(status);
  throw OutsideError("cannot replace {}: {}. {}The complete new file is kept as {}", printable(path_), reason,
                     kSystem.rename_retry_ms > 0 ? "Another program may have it open. " : "", printable(draft));
}

}  // namespace netplay
