#pragma once

#include <uv.h>

#include "netem/base/time.h"

namespace netplay {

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
  uv_any_handle* handle_ = nullptr;
  [[maybe_unused]] int descriptor_ = -1;
  bool pending_ = false;
};

}  // namespace netplay
