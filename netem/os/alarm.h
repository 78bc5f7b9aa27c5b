#pragma once

#include <uv.h>

#include <memory>
#include <string_view>

#include "netem/base/time.h"

namespace netplay {

/// Throws OutsideError if the status is one of libuv's failures. `deed` follows "cannot".
void check_uv(int status, std::string_view deed);
/// Closes a handle from `new`, and deletes it once its loop has let go of it.
void close_handle(uv_any_handle* handle);

using Handle = std::unique_ptr<uv_any_handle, std::integral_constant<decltype(&close_handle), close_handle>>;

/// Wakes a libuv loop as near to a moment as the system allows. It may wake early, so the caller reads the clock.
class Alarm {
 public:
  explicit Alarm(uv_loop_t* loop);
  Alarm(const Alarm&) = delete;
  Alarm& operator=(const Alarm&) = delete;
  ~Alarm();

  /// Replaces any earlier setting. `wait_ns` is above 0.
  void set(Nanos wait_ns);
  /// Whether it has yet to go off.
  bool pending() const { return pending_; }

 private:
  Handle handle_;
  [[maybe_unused]] int descriptor_ = -1;
  bool pending_ = false;
};

}  // namespace netplay
