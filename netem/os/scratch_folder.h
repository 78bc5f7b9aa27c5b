#pragma once

#include <filesystem>

#include "netem/os/alarm.h"

namespace netplay {

/// A new folder among the system's temporary files, which goes with this object. Throws OutsideError.
class ScratchFolder {
 public:
  ScratchFolder() {
    std::error_code unknown;
    const std::string pattern = (std::filesystem::temp_directory_path(unknown) / "netplay-XXXXXX").string();
    uv_fs_t request{};
    const int status = uv_fs_mkdtemp(nullptr, &request, pattern.c_str(), nullptr);
    if (status == 0) path_ = request.path;
    uv_fs_req_cleanup(&request);
    check_uv(status, "make a temporary folder");
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace netplay
