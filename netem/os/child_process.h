#pragma once

#include <atomic>
#include <span>
#include <string>

#include "netem/os/event_loop.h"

namespace netplay {

/// A page of zeros that a process shares with its child. Throws OutsideError.
class SharedPage {
 public:
  struct Contents {
    alignas(std::max_align_t) std::array<std::byte, 1024> bytes;
    std::atomic<bool> interrupted;
  };

  SharedPage();
  /// In the child, from the parent's `descriptor`.
  explicit SharedPage(int descriptor);
  SharedPage(const SharedPage&) = delete;
  SharedPage& operator=(const SharedPage&) = delete;
  ~SharedPage();

  int descriptor() const { return descriptor_; }
  Contents& contents() const { return *contents_; }

 private:
  int descriptor_;
  Contents* contents_ = nullptr;
};

/// A program that this one has started. It never outlives this object.
class ChildProcess {
 public:
  static constexpr int kChannel = 3;
  static constexpr std::string_view kStarting = "start a process for the game";

  /// With a channel the child is spoken to on kChannel, and prints to our standard error. Without, it has our standard
  /// streams. Throws OutsideError.
  ChildProcess(std::vector<std::string> words, const SharedPage& page, bool has_channel);
  ~ChildProcess();

  Nanos now_ns() const { return loop_.now_ns(); }
  /// Writes to its channel. The child must have read all that was sent before.
  void send(std::string bytes);
  /// Waits for news, until the deadline at most. Returns false once there can be no more.
  bool wait_until(Nanos deadline_ns);
  void kill();
  int id() const { return process_->process.pid; }

  std::string answers;  ///< From its channel.
  int exit_code = 0;
  int ending_signal = 0;

 private:
  /// Those of a child with no channel. The list has room for one.
  static std::vector<uv_stdio_container_t> inherited_streams(const SharedPage& page);

  EventLoop loop_;
  Handle process_;
  Handle channel_;
  std::string sent_;
  uv_write_t writing_{};
  Nanos ended_ns_ = kNever;
};

/// A command's words as the system takes them, with a null at the end.
std::vector<char*> pointers_to(std::vector<std::string>& words);
inline uv_stdio_container_t inherited(int descriptor) { return {UV_INHERIT_FD, {.fd = descriptor}}; }
/// Returns libuv's status. The handle must be closed even if it fails.
int spawn(EventLoop& loop, uv_process_t& process, std::vector<std::string> words,
          std::span<uv_stdio_container_t> streams, uv_exit_cb on_exit, unsigned flags = 0);

}  // namespace netplay
