#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <string>
#include <utility>

#include "netem/os/event_loop.h"

namespace netplay {

/// An open descriptor, which is closed when this is destroyed.
class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }
  int number() const { return number_; }  ///< Negative if the file could not be opened.

 private:
  int number_;
};

/// A short file under /proc. Keeping it open makes each new reading several times faster.
class ProcFile {
 public:
  /// Throws OutsideError if netplay has run out of descriptors. A file that is missing or forbidden reads as empty.
  explicit ProcFile(const std::string& path) : file_(open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (file_.number() < 0 && (errno == EMFILE || errno == ENFILE))
      check_uv(-errno, "watch the programs' threads (raise ulimit -n, or lower --jobs)");
  }

  /// The start of the file as it is now, which is valid until this thread's next `read` of any ProcFile.
  std::string_view read() const {
    thread_local std::array<char, 512> text;
    const ssize_t size = pread(file_.number(), text.data(), text.size(), 0);
    return {text.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))};
  }

 private:
  Descriptor file_;
};

}  // namespace netplay
