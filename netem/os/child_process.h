#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "netem/os/event_loop.h"

namespace netplay {

/// A small block of zeroed memory that a process shares with its child. Throws OutsideError.
class SharedPage {
 public:
  struct Contents {                                               ///< The layout of the shared memory.
    alignas(std::max_align_t) std::array<std::byte, 1024> bytes;  ///< Space for the caller's own shared data.
    std::atomic<bool> interrupted;  ///< The parent sets this to pass Ctrl-C or SIGTERM on to the child.
  };

  SharedPage();
  /// In the child, maps the page whose `descriptor()` the parent passed.
  explicit SharedPage(int descriptor);
  SharedPage(const SharedPage&) = delete;
  SharedPage& operator=(const SharedPage&) = delete;
  ~SharedPage();

  int descriptor() const { return descriptor_; }  ///< What a child needs in order to map this page.
  Contents& contents() const { return *contents_; }

 private:
  int descriptor_;
  Contents* contents_ = nullptr;
};

/// A pipe from which this process reads what a child writes. It must not be moved after `start_reading`.
struct ChildPipe {
  /// Returns the child's end, to pass to `spawn`. The child can always write to it, and can read if `is_two_way`.
  uv_stdio_container_t open(EventLoop& loop, bool is_two_way);
  /// Call this after `spawn`. From then on, `receiver` gets the child's output while the loop runs.
  void start_reading(std::function<void(std::string_view)> receiver);

  Handle handle;  ///< Null before the pipe is opened, and after the child has closed its end.
  std::function<void(std::string_view)> on_bytes;  ///< Receives each piece of the child's output.
};

/// A process that this one has started. The destructor kills it and waits for it.
class ChildProcess {
 public:
  static constexpr int kChannel = 3;  ///< The child's descriptor for its two-way pipe to the parent.
  static constexpr std::string_view kStartAction = "start a process for the game";  ///< Follows "cannot" in errors.

  /// Starts the command `words`, which can map `page`. With `has_channel`, it gets a two-way pipe on kChannel and
  /// no input, and its output goes to our standard error. Otherwise it inherits our streams. Throws OutsideError.
  ChildProcess(std::vector<std::string> words, const SharedPage& page, bool has_channel);
  ~ChildProcess();

  Nanos now_ns() const { return loop_.now_ns(); }  ///< The time since this object was made: the clock of deadlines.
  void send(std::string bytes) const;              ///< Starts to write to the child's channel. A failure is ignored.
  /// Waits until the child writes or exits, or the deadline passes on the clock of `now_ns`. Returns false, without
  /// waiting, once the child has exited and its channel has closed or a second has passed.
  bool wait_until(Nanos deadline_ns);
  void kill();                                      ///< Sends SIGKILL if the child still runs, and does not wait.
  int id() const { return process_->process.pid; }  ///< The system's process id.
  /// What the child has written to its channel so far. The caller may clear it.
  std::string& received() { return received_; }

  int exit_code = 0;      ///< The child's exit code. 0 while it runs, or if a signal ended it.
  int ending_signal = 0;  ///< The signal that ended the child, or 0 if none did.

 private:
  /// The descriptors, from 0 to at least kChannel, that a child without a channel inherits. POSIX adds that of `page`.
  static std::vector<uv_stdio_container_t> inherited_streams(const SharedPage& page);

  EventLoop loop_;
  Handle process_;
  ChildPipe channel_;        ///< The two-way pipe to the child. It is opened only with `has_channel`.
  std::string received_;     ///< What the child has written to its channel.
  Nanos ended_ns_ = kNever;  ///< When the child exited. kNever while it runs.
};

/// Runs the command `words` to its end, and returns its standard output. If it fails, this throws OutsideError with
/// what it wrote to standard error. After Ctrl-C or SIGTERM, this kills it and throws Interrupted.
std::string output_of_program(const std::vector<std::string>& words);

/// Until a new process has started its program, it has a copy of every socket, which keeps a closed one open. While
/// this lock is held, no thread is starting a process.
std::unique_lock<std::mutex> hold_off_spawning();

/// Builds a null-terminated argv that points into `words`.
std::vector<char*> pointers_to(std::vector<std::string>& words);
/// An entry for the `streams` of `spawn`, which gives the child one of this process's descriptors.
inline uv_stdio_container_t inherited(int descriptor) { return {UV_INHERIT_FD, {.fd = descriptor}}; }
/// Starts the command `words`, with `streams` as its descriptors from 0 up and with libuv's process `flags`. Returns
/// libuv's status. The caller must close `process` even after a failure.
int spawn(EventLoop& loop, uv_process_t& process, std::vector<std::string> words,
          std::span<uv_stdio_container_t> streams, uv_exit_cb on_exit, unsigned flags = 0);

}  // namespace netplay
