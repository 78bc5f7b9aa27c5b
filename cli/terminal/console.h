#pragma once

#include <functional>
#include <string>

#include "netem/os/this_process.h"

namespace netplay {

/// Standard output and standard error. Tests give it strings to write to.
struct Console {
  /// Throws OutsideError if it cannot write, unless the reader has left.
  std::function<void(std::string_view)> out;
  std::function<void(std::string_view)> err;
  bool colour = false;
  bool err_is_terminal = false;

  void warn(std::string_view warning) const { err("netplay: warning: " + std::string(warning) + "\n"); }
};

Console system_console();

}  // namespace netplay
