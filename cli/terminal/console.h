#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace netplay {

/// Standard output and standard error. Tests give it strings to write to.
struct Console {
  /// Throws OutsideError if it cannot write.
  std::function<void(std::string_view)> out;
  std::function<void(std::string_view)> err;
  bool colour = false;
  bool err_is_terminal = false;

  void warn(std::string_view warning) const { err("netplay: warning: " + std::string(warning) + "\n"); }
};

Console system_console();

/// From now on Ctrl-C and SIGTERM set a flag in place of ending the process, and a closed pipe is a failed write.
void catch_signals();
bool interrupt_requested();
/// Throws Interrupted once one has been.
void stop_if_interrupted();

}  // namespace netplay
