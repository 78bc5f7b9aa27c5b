#pragma once

#include <uv.h>

#include <filesystem>

namespace netplay {

/// Converts a UTF-8 path for system calls. On Windows the result is UTF-16 with backslashes, whatever the code page.
inline std::filesystem::path system_path(std::string_view path) {
  return std::filesystem::path(std::u8string(path.begin(), path.end())).make_preferred();
}

/// The path in UTF-8 with the system's own separators, which its library loader requires.
inline std::string native_path(std::string_view path) {
  const std::u8string text = system_path(path).u8string();
  return {text.begin(), text.end()};
}

/// Runs one of libuv's uv_fs_* functions synchronously, and holds its result.
struct FileCall {
  /// Runs `call` at once. `arguments` are its parameters without the loop, the request and the callback.
  explicit FileCall(auto call, auto... arguments) : status(call(nullptr, &request, arguments..., nullptr)) {}
  FileCall(const FileCall&) = delete;
  FileCall& operator=(const FileCall&) = delete;
  ~FileCall() { uv_fs_req_cleanup(&request); }

  uv_fs_t request{};  ///< libuv's request, which holds results such as `statbuf`.
  int status;         ///< What the call returned. A negative value is a libuv error.
};

}  // namespace netplay
