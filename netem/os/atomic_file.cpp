#include "netem/os/atomic_file.h"

#include <uv.h>

#include <atomic>
#include <filesystem>
#include <utility>

#include "netem/base/error.h"
#include "netem/os/files.h"

namespace netplay {
namespace {

/// Runs one of libuv's file calls to its end, and gives its result.
template <typename Call, typename... Arguments>
long file_call(Call call, Arguments... arguments) {
  uv_fs_t request{};
  const long result = call(nullptr, &request, arguments..., nullptr);
  uv_fs_req_cleanup(&request);
  return result;
}

/// A link is followed, so that it is not what gets replaced.
std::string target_of(const std::string& path) {
  std::error_code missing;
  const std::filesystem::path real = std::filesystem::weakly_canonical(std::filesystem::absolute(path), missing);
  return missing ? path : real.string();
}

/// As far as the user's rights and the file system allow. A mode means little without its group.
void copy_access(const std::string& path, int descriptor) {
  uv_fs_t old{};
  if (uv_fs_stat(nullptr, &old, path.c_str(), nullptr) == 0) {
    file_call(uv_fs_fchown, descriptor, static_cast<uv_uid_t>(-1), static_cast<uv_gid_t>(old.statbuf.st_gid));
    file_call(uv_fs_fchmod, descriptor, static_cast<int>(old.statbuf.st_mode & 0777U));
  }
  uv_fs_req_cleanup(&old);
}

}  // namespace

AtomicFile::AtomicFile(std::string path) : path_(std::move(path)), target_(target_of(path_)) {
  static std::atomic<unsigned> drafts{0};
  std::error_code missing;
  // A device or a pipe cannot be replaced by a rename, and holds nothing to lose.
  if (!std::filesystem::is_other(target_, missing))
    draft_ = fmt::format("{}.{}-{}.part", target_, uv_os_getpid(), drafts++);
  const long opened = draft_.empty()
                          ? file_call(uv_fs_open, target_.c_str(), UV_FS_O_WRONLY, 0)
                          : file_call(uv_fs_open, draft_.c_str(), UV_FS_O_WRONLY | UV_FS_O_CREAT | UV_FS_O_EXCL, 0666);
  check(opened);
  descriptor_ = static_cast<int>(opened);
  if (!draft_.empty()) copy_access(target_, descriptor_);
}

AtomicFile::~AtomicFile() {
  if (descriptor_ >= 0) file_call(uv_fs_close, descriptor_);
  if (!draft_.empty()) file_call(uv_fs_unlink, draft_.c_str());
}

void AtomicFile::remove_drafts(const std::string& path, int process_id) {
  const std::string start = fmt::format("{}.{}-", target_of(path), process_id);
  std::error_code missing;
  for (const auto& entry : std::filesystem::directory_iterator(folder_of(start), missing)) {
    const std::string name = entry.path().string();
    if (name.starts_with(start) && name.ends_with(".part")) file_call(uv_fs_unlink, name.c_str());
  }
}

void AtomicFile::check(long status) const {
  if (status >= 0) return;
  throw OutsideError("cannot write {}: {}", printable(path_), uv_strerror(static_cast<int>(status)));
}

void AtomicFile::write(std::string_view bytes) {
  buffer_ += bytes;
  if (buffer_.size() >= kMebibyte) flush();
}

void AtomicFile::flush() {
  for (std::size_t done = 0; done < buffer_.size();) {
    const uv_buf_t rest =
        uv_buf_init(&buffer_[done], static_cast<unsigned>(std::min(buffer_.size() - done, kMebibyte)));
    const long written = file_call(uv_fs_write, descriptor_, &rest, 1U, std::int64_t{-1});
    check(written);
    done += static_cast<std::size_t>(written);
  }
  buffer_.clear();
}

void AtomicFile::finish() {
  if (descriptor_ < 0) return;
  flush();
  if (!draft_.empty()) check(file_call(uv_fs_fsync, descriptor_));
  check(file_call(uv_fs_close, std::exchange(descriptor_, -1)));
}

void AtomicFile::commit() {
  finish();
  if (!draft_.empty()) check(file_call(uv_fs_rename, draft_.c_str(), target_.c_str()));
  draft_.clear();
}

}  // namespace netplay
