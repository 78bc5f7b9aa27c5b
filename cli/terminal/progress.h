#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>

#include "cli/terminal/console.h"

namespace netplay {

/// A progress line on standard error, shown after the first second. It is redrawn on a terminal, and else every 10 s.
class Progress {
 public:
  Progress(const Console& console, std::string label);
  ~Progress();

  /// Reports the fraction done, from 0 to 1. It is cheap and thread-safe. Throws Interrupted after Ctrl-C.
  void update(double fraction);
  /// A callback that calls `update`. It must not outlive this object.
  std::function<void(double)> callback() { return std::bind_front(&Progress::update, this); }

 private:
  const Console& console_;
  std::string label_;
  std::uint64_t started_ns_;                 ///< The last time at which the progress was still 0.
  std::atomic<std::uint64_t> next_line_ns_;  ///< The line is not drawn again before this time.
  std::mutex draw_mutex_;
  bool has_drawn_line_ = false;
};

}  // namespace netplay
