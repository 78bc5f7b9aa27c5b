#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>

#include "cli/terminal/console.h"

namespace netplay {

/// A line on standard error once work has gone on for a while: redrawn on a terminal, and now and then elsewhere.
class Progress {
 public:
  Progress(const Console& console, std::string label);
  ~Progress();

  /// Cheap, and safe from any thread. Throws Interrupted after Ctrl-C.
  void update(double share);
  /// A callback that calls `update`. It must not outlive this object.
  std::function<void(double)> callback() { return std::bind_front(&Progress::update, this); }

 private:
  const Console& console_;
  std::string label_;
  std::uint64_t started_ns_;
  std::atomic<std::uint64_t> next_line_ns_;
  std::mutex drawing_;
  bool drawn_ = false;
};

}  // namespace netplay
