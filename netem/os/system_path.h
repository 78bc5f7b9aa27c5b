#pragma once

#include <uv.h>

#include <filesystem>

namespace netplay {

/// A path as the system takes it. On Windows that is UTF-16 with backslashes, whatever the code page.
inline std::filesystem::path system_path(std::string_view path) {
  return std::filesystem::path(std::u8string(path.begin(), path.end())).make_preferred();
}

/// In UTF-8, with the system's own separators, as its loader wants them.
inline std::string native_path(std::string_view path) {
  const std::u8string text = system_path(path).u8string();
  return {text.begin(), text.end()};
}

/// One of libuv's file calls, run to its end.
struct FileCall {
  template <typename Call, typename... Arguments>
  explicit FileCall(Call call, Arguments... arguments) : status(call(nullptr, &request, arguments..., nullptr)) {}
  FileCall(const FileCall&) = delete;
  FileCall& operator=(const FileCall&) = delete;
  ~FileCall() { uv_fs_req_cleanup(&request); }

  uv_fs_t request{};
  int status;
};

}  // namespace netplay
