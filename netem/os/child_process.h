#pragma once

#include <string>

#include "netem/os/event_loop.h"

namespace netplay {

/// A page of zeros that a process shares with its child. Throws OutsideError.
class SharedPage {
 public:
  static constexpr std::size_t kBytes = 4096;

  SharedPage();
  /// In the child, from the parent's `descriptor`.
  explicit SharedPage(int descriptor);
  SharedPage(const SharedPage&) = delete;
  SharedPage& operator=(const SharedPage&) = delete;
  ~SharedPage();

  int descriptor() const { return descriptor_; }
  void* bytes() const { return bytes_; }

 private:
  int descriptor_;
  void* bytes_;
};

/// A program that this one has started. It never outlives this object.
class ChildProcess {
 public:
  static constexpr int kChannel = 3;

  /// With a channel the child is spoken to on kChannel, and prints to our standard error. Without, it has our standard
  /// streams. Throws OutsideError.
  ChildProcess(std::vector<std::string> words, const SharedPage& page, bool has_channel);
  ~ChildProcess();

  Nanos now_ns() const { return loop_.now_ns(); }
  /// Writes to its channel. The child must have read all that was sent before.
  void send(std::string bytes);
  /// Waits for news, until the deadline at most. Returns false once there can be no more.
  bool wait_until(Nanos deadline_ns);
  /// As Ctrl-C would.
  void interrupt();
  void kill();
  int id() const { return process_->process.pid; }

  /// Such as "SIGSEGV, a bad memory access". Empty if it did not crash.
  std::string_view crash() const;

  std::string answers;  ///< From its channel.
  int exit_code = 0;
  int ending_signal = 0;

 private:
  EventLoop loop_;
  Handle process_;
  Handle channel_;
  std::string sent_;
  uv_write_t writing_{};
  Nanos ended_ns_ = kNever;
};

/// A command's words as the system takes them, with a null at the end.
std::vector<char*> pointers_to(std::vector<std::string>& words);

}  // namespace netplay
