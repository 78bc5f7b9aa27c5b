#pragma once

#include <uv.h>

#include <array>
#include <exception>
#include <memory>
#include <string>
#include <string_view>

#include "netem/base/time.h"

namespace netplay {

/// Throws OutsideError("cannot <action>: <reason>") if `status` is a libuv error.
void check_uv(int status, std::string_view action);
/// Closes a handle that was made with `new`, and deletes it once its loop has finished with it.
void close_handle(uv_any_handle* handle);

/// Owns a libuv handle of any type, such as a socket or a pipe, and closes it when destroyed.
using Handle = std::unique_ptr<uv_any_handle, std::integral_constant<decltype(&close_handle), close_handle>>;

/// Starts to write `bytes`, and keeps them until the write ends. If it returns true, `on_written` is later called with
/// libuv's status, even if the stream has been closed meanwhile.
bool start_write(uv_stream_t& stream, std::string bytes, void (*on_written)(uv_stream_t* stream, int status));

/// A libuv loop and a clock that starts at 0. It must outlive its handles.
class EventLoop {
 public:
  EventLoop();
  ~EventLoop();

  Nanos now_ns() const { return held_ns_ != kNever ? held_ns_ : static_cast<Nanos>(uv_hrtime() - started_ns_); }
  void restart_clock() { started_ns_ = uv_hrtime(); }  ///< Makes `now_ns` count from 0 again.
  /// Waits for one event, at most until the deadline, and runs the ready callbacks. Rethrows what `guard` caught.
  void serve_until(Nanos deadline_ns);
  bool serve_ready();  ///< Runs the ready callbacks without waiting, and returns whether any went through `guard`.
  void hold_clock_at(Nanos time_ns) { held_ns_ = time_ns; }  ///< Makes `now_ns` return this virtual time.
  void release_clock();  ///< Lets real time pass again, from the time that was held.

  uv_loop_t* raw() { return &loop_; }
  /// libuv's allocation callback. All handles of a loop share one buffer, which is valid until the next read.
  static void lend_buffer(uv_handle_t* handle, std::size_t suggested_bytes, uv_buf_t* buffer);
  /// Runs `work` in a libuv callback, and saves its exception for `serve_until`. While one is saved, `work` is skipped.
  void guard(const auto& work) {
    has_served_ = true;
    try {
      if (!failure_) work();
    } catch (...) {
      failure_ = std::current_exception();
    }
  }

 private:
  class Alarm;  ///< The timer that wakes the loop at a deadline.

  uv_loop_t loop_{};
  std::unique_ptr<Alarm> alarm_;
  Nanos alarm_ns_ = 0;                      ///< The deadline for which the alarm was last set.
  std::uint64_t started_ns_ = uv_hrtime();  ///< The system's monotonic time when this clock was at 0.
  Nanos held_ns_ = kNever;                  ///< The virtual time, or kNever on the real clock.
  bool has_served_ = false;                 ///< Whether `guard` has been called since `serve_ready` began.
  /// libuv reads up to 20 datagrams in one call, if it has 64 KiB for each.
  using ReadBuffer = std::array<char, std::size_t{20} << 16U>;
  std::unique_ptr<ReadBuffer> read_buffer_ = std::make_unique_for_overwrite<ReadBuffer>();
  std::exception_ptr failure_;  ///< What `guard` caught, because it must not unwind through libuv. Null if nothing.
};

}  // namespace netplay
