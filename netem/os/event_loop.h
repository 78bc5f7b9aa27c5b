#pragma once

#include <array>
#include <exception>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "netem/os/alarm.h"

namespace netplay {

/// A libuv loop and a clock that starts at 0. It must outlive its handles.
class EventLoop {
 public:
  EventLoop();
  ~EventLoop();

  Nanos now_ns() const { return static_cast<Nanos>(uv_hrtime() - started_ns_); }
  void restart_clock();
  /// Hands the sockets whatever has arrived, first waiting for something until the deadline at most. Throws what a
  /// socket's receiver threw.
  void serve_until(Nanos deadline_ns);

  uv_loop_t* raw() { return &loop_; }
  /// For any handle of the loop to read into, one at a time.
  static void lend_buffer(uv_handle_t* handle, std::size_t suggested_bytes, uv_buf_t* buffer);
  /// For libuv's callbacks: what `work` throws comes out of `serve_until`.
  void guard(const auto& work) {
    try {
      if (!failure_) work();
    } catch (...) {
      failure_ = std::current_exception();
    }
  }

 private:
  uv_loop_t loop_{};
  std::optional<Alarm> alarm_;
  Nanos alarm_ns_ = 0;
  std::uint64_t started_ns_ = uv_hrtime();
  /// libuv reads up to 20 datagrams in one call, if it has 64 KiB for each.
  using ReadBuffer = std::array<char, std::size_t{20} << 16U>;
  std::unique_ptr<ReadBuffer> read_buffer_ = std::make_unique_for_overwrite<ReadBuffer>();
  /// An exception cannot pass through libuv, so it waits here.
  std::exception_ptr failure_;
};

}  // namespace netplay
