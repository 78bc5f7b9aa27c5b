#pragma once

#include "netem/os/files.h"

namespace netplay {

/// The system's folder for temporary files.
std::string temporary_folder();

/// A new folder in there, which goes with this object. Throws OutsideError.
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
