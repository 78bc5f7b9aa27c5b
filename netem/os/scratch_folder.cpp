#include "netem/os/scratch_folder.h"

#include <array>

#include "netem/os/alarm.h"
#include "netem/os/system_path.h"

namespace netplay {

std::string temporary_folder() {
  std::array<char, 4096> path{};
  std::size_t size = path.size();
  check_uv(uv_os_tmpdir(path.data(), &size), "find the folder for temporary files");
  return absolute_path(path.data(), "");
}

ScratchFolder::ScratchFolder() {
  const FileCall made(uv_fs_mkdtemp, (temporary_folder() + "/netplay-XXXXXX").c_str());
  check_uv(made.status, "make a temporary folder");
  path_ = made.request.path;
}

}  // namespace netplay
