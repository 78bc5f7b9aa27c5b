#pragma once

#include <functional>
#include <string>

#include "netem/os/this_process.h"

namespace netplay {

/// Standard output and standard error, as functions so that tests can capture them.
struct Console {
  /// Throws OutsideError if the write fails. A closed pipe is not an error.
  std::function<void(std::string_view)> out;
  std::function<void(std::string_view)> err;
  bool colour = false;  ///< Whether standard output may use ANSI colour codes.
  bool err_is_terminal = false;

  void warn(std::string_view warning) const { err("netplay: warning: " + std::string(warning) + "\n"); }
  /// Shows a status line on standard error. On a terminal it overwrites the previous one.
  void show_status(const std::string& line) const { err(err_is_terminal ? "\r" + line + "\x1b[K" : line + "\n"); }
  void clear_status() const {
    if (err_is_terminal) show_status("");
  }
};

}  // namespace netplay
