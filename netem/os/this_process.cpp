#include "netem/os/this_process.h"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "netem/os/child_process.h"
#include "netem/os/files.h"
#include "netem/os/system_path.h"

namespace netplay {
namespace {

std::atomic<bool> own_interrupt_flag{false};

}  // namespace

std::atomic<bool>* interrupt_flag = &own_interrupt_flag;

void stop_if_interrupted() {
  if (interrupt_requested()) throw Interrupted();
}

std::string environment_variable(const char* name) {
  std::string value(256, '\0');
  std::size_t size = value.size();
  int status = uv_os_getenv(name, value.data(), &size);
  value.resize(size);
  if (status == UV_ENOBUFS) status = uv_os_getenv(name, value.data(), &size);
  return status == 0 ? value.substr(0, size) : "";
}

void on_quick_exit([[maybe_unused]] void (*handler)()) {
#ifdef __linux__
  static_cast<void>(std::at_quick_exit(handler));
#endif
}

int write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const uv_buf_t rest =
        uv_buf_init(const_cast<char*>(bytes.data()), static_cast<unsigned>(std::min(bytes.size(), kMebibyte)));
    const int written = FileCall(uv_fs_write, descriptor, &rest, 1U, std::int64_t{-1}).status;
    if (written < 0) return written;
    bytes.remove_prefix(static_cast<std::size_t>(written));
  }
  return 0;
}

std::string read_line_from_channel() {
  std::string line;
  std::array<char, 4096> part{};
  const uv_buf_t room = uv_buf_init(part.data(), part.size());
  while (!line.ends_with('\n')) {
    const int size = FileCall(uv_fs_read, ChildProcess::kChannel, &room, 1U, std::int64_t{-1}).status;
    if (size <= 0 && size != UV_EINTR) return "";
    if (size > 0) line.append(part.data(), static_cast<std::size_t>(size));
  }
  return line;
}

}  // namespace netplay
