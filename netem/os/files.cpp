#include "netem/os/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>
#include <uv.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>

#include "netem/base/error.h"
#include "netem/text/text.h"

namespace netplay {
namespace {

void append_utf8(std::string& text, char32_t point) {
  if (point < 0x80) {
    text += static_cast<char>(point);
    return;
  }
  const unsigned trailing = 1U + (point >= 0x800 ? 1U : 0U) + (point >= 0x10000 ? 1U : 0U);
  text += static_cast<char>((0xff80U >> trailing) | (point >> (6 * trailing)));
  for (unsigned left = trailing; left-- > 0;) text += static_cast<char>(0x80U | ((point >> (6 * left)) & 0x3fU));
}

std::string from_utf16(std::string_view bytes, bool big_endian) {
  const auto unit_at = [&](std::size_t at) -> char32_t {
    const char32_t first = static_cast<unsigned char>(bytes[at]);
    const char32_t second = static_cast<unsigned char>(bytes[at + 1]);
    return big_endian ? (first << 8U) | second : (second << 8U) | first;
  };
  std::string text;
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
    char32_t point = unit_at(at);
    if ((point & 0xfc00U) == 0xd800 && at + 3 < bytes.size() && (unit_at(at + 2) & 0xfc00U) == 0xdc00) {
      point = 0x10000 + ((point & 0x3ffU) << 10U) + (unit_at(at + 2) & 0x3ffU);
      at += 2;
    }
    append_utf8(text, (point & ~0x7ffU) == 0xd800 ? 0xfffd : point);
  }
  return text;
}

bool is_utf8(std::string_view text) {
  for (std::size_t bytes = utf8_length(text); bytes > 0; bytes = utf8_length(text)) text.remove_prefix(bytes);
  return text.empty();
}

std::string to_utf8(std::string bytes) {
  if (bytes.starts_with("\xff\xfe") || (bytes.size() >= 2 && bytes[0] != 0 && bytes[1] == 0)) {
    return from_utf16(bytes, false);
  }
  if (bytes.starts_with("\xfe\xff") || (bytes.size() >= 2 && bytes[0] == 0 && bytes[1] != 0)) {
    return from_utf16(bytes, true);
  }
  if (is_utf8(bytes)) return bytes;
  std::string text;
  for (const char byte : bytes) append_utf8(text, static_cast<unsigned char>(byte));
  return text;
}

/// Runs one of libuv's file calls to its end, and gives its result.
template <typename Call, typename... Arguments>
long file_call(Call call, Arguments... arguments) {
  uv_fs_t request{};
  const long result = call(nullptr, &request, arguments..., nullptr);
  uv_fs_req_cleanup(&request);
  return result;
}

long create_new(const std::string& path) {
  return file_call(uv_fs_open, path.c_str(), UV_FS_O_RDWR | UV_FS_O_CREAT | UV_FS_O_EXCL, 0666);
}

/// Opens a file with no name, in the folder of `path`. Creating `path` first shows that it can have that name later.
long create_nameless(const std::string& path) {
  const long unlinked = create_new(path);
  if (unlinked < 0) return unlinked;
  file_call(uv_fs_unlink, path.c_str());
#ifdef O_TMPFILE
  const long linkable = file_call(uv_fs_open, folder_of(absolute_path(path, "")).c_str(), O_TMPFILE | O_RDWR, 0666);
  if (linkable >= 0) {
    file_call(uv_fs_close, static_cast<int>(unlinked));
    return linkable;
  }
#endif
  return unlinked;
}

}  // namespace

std::string read_file(const std::string& path, std::size_t max_bytes) {
  const auto refuse = [&](std::string_view reason) {
    return InputError(fmt::format("{}: {}", printable(path), reason));
  };
  const auto too_large = [&] { return refuse(fmt::format("is over the limit of {} MiB", max_bytes / kMebibyte)); };
  const auto unreadable = [&] { return refuse(fmt::format("cannot be read: {}", uv_strerror(-errno))); };
  if (is_folder(path)) throw refuse("is a folder; name a file");
  std::error_code unknown;
  const std::uintmax_t size = std::filesystem::file_size(path, unknown);
  if (!unknown && size > max_bytes) throw too_large();
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rb"), std::fclose);
  if (!file) throw unreadable();
  std::string bytes;
  if (!unknown) bytes.reserve(size);
  std::array<char, 65536> block{};
  while (std::feof(file.get()) == 0) {
    bytes.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
    if (std::ferror(file.get()) != 0) throw unreadable();
    if (bytes.size() > max_bytes) throw too_large();
  }
  return bytes;
}

std::string decode_text(std::string bytes) {
  std::string text = to_utf8(std::move(bytes));
  std::size_t kept = 0;
  for (std::size_t at = text.starts_with("\xef\xbb\xbf") ? 3 : 0; at < text.size(); ++at) {
    if (text[at] == '\r' && at + 1 < text.size() && text[at + 1] == '\n') continue;
    text[kept++] = text[at] == '\r' ? '\n' : text[at];
  }
  text.resize(kept);
  return text;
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

std::string program_path() {
  std::string path(4096, '\0');
  std::size_t size = path.size();
  return uv_exepath(path.data(), &size) == 0 ? path.substr(0, size) : "";
}

AtomicFile::AtomicFile(std::string path) : path_(std::move(path)) {
  static std::atomic<unsigned> drafts{0};
  std::error_code missing;
  const std::filesystem::path real = std::filesystem::canonical(path_, missing);
  target_ = missing ? path_ : real.string();
  // A device or a pipe cannot be replaced by a rename, and holds nothing to lose.
  const bool special = !missing && !std::filesystem::is_regular_file(real, missing);
  const std::string draft = fmt::format("{}.{}-{}.part", target_, uv_os_getpid(), drafts++);
  const long opened = special ? file_call(uv_fs_open, target_.c_str(), UV_FS_O_WRONLY, 0) : create_nameless(draft);
  check(opened);
  descriptor_ = static_cast<int>(opened);
  if (!special) draft_ = draft;
}

AtomicFile::~AtomicFile() {
  if (descriptor_ >= 0) file_call(uv_fs_close, descriptor_);
  if (draft_is_named_) file_call(uv_fs_unlink, draft_.c_str());
}

void AtomicFile::check(long status) const {
  if (status >= 0) return;
  throw OutsideError(fmt::format("cannot write {}: {}", printable(path_), uv_strerror(static_cast<int>(status))));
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

void AtomicFile::name_draft() {
  const std::string nameless = fmt::format("/proc/self/fd/{}", descriptor_);
  draft_is_named_ = linkat(AT_FDCWD, nameless.c_str(), AT_FDCWD, draft_.c_str(), AT_SYMLINK_FOLLOW) == 0;
  if (draft_is_named_) return;
  // Not every system can link such a file.
  const long copy = create_new(draft_);
  check(copy);
  draft_is_named_ = true;
  long copied = 0;
  std::int64_t offset = 0;
  do {
    offset += copied;
    copied = file_call(uv_fs_sendfile, static_cast<int>(copy), descriptor_, offset, 64 * kMebibyte);
  } while (copied > 0);
  file_call(uv_fs_close, descriptor_);
  descriptor_ = static_cast<int>(copy);
  check(copied);
}

void AtomicFile::finish() {
  if (descriptor_ < 0) return;
  flush();
  if (!draft_.empty()) {
    name_draft();
    check(file_call(uv_fs_fsync, descriptor_));
  }
  const long closed = file_call(uv_fs_close, descriptor_);
  descriptor_ = -1;
  check(closed);
}

void AtomicFile::commit() {
  finish();
  if (draft_is_named_) check(file_call(uv_fs_rename, draft_.c_str(), target_.c_str()));
  draft_is_named_ = false;
}

}  // namespace netplay
