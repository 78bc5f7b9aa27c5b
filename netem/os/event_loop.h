#pragma once

#include <array>
#include <exception>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "netem/os/alarm.h"

namespace netplay {

/// Throws OutsideError if the status is one of libuv's failures. `deed` follows "cannot".
void check_uv(int status, std::string_view deed);
/// Closes a handle from `new`, and deletes it once its loop has let go of it.
void close_handle(uv_any_handle* handle);

using Handle = std::unique_ptr<uv_any_handle, std::integral_constant<decltype(&close_handle), close_handle>>;

/// A libuv loop and a clock that starts at 0. It must outlive its handles.
class EventLoop {
 public:
  EventLoop();
  EventLoop(const EventLoop&) = delete;
  EventLoop& operator=(const EventLoop&) = delete;
  ~EventLoop();

  Nanos now_ns() const { return static_cast<Nanos>(uv_hrtime() - started_ns_); }
  void restart_clock();
  /// Hands the sockets whatever has arrived, first waiting for something until the deadline at most. Throws what a
  /// socket's receiver threw.
  void serve_until(Nanos deadline_ns);

  uv_loop_t* raw() { return &loop_; }
  /// For any handle of the loop to read into, one at a time.
  static void lend_buffer(uv_handle_t* handle, std::size_t suggested_bytes, uv_buf_t* buffer);

 private:
  friend class UdpSocket;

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
