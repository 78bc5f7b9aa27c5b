#include "netem/os/alarm.h"

#include <cerrno>

#include "netem/os/resources.h"

#ifdef __linux__
#include <sys/timerfd.h>
#include <unistd.h>
#endif

namespace netplay {

#ifdef __linux__

// libuv's own timer counts whole milliseconds, where a timerfd counts nanoseconds.
Alarm::Alarm(uv_loop_t* loop) : descriptor_(timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC)) {
  check_uv(descriptor_ < 0 ? -errno : 0, "make a timer");
  auto handle = std::make_unique<uv_any_handle>();
  const int status = uv_poll_init(loop, &handle->poll, descriptor_);
  if (status < 0) close(descriptor_);
  check_uv(status, "watch a timer");
  handle_.reset(handle.release());
  handle_->poll.data = this;
  uv_poll_start(&handle_->poll, UV_READABLE, [](uv_poll_t* poll, int /*status*/, int /*events*/) {
    Alarm& alarm = *static_cast<Alarm*>(poll->data);
    std::uint64_t expiries = 0;
    if (read(alarm.descriptor_, &expiries, sizeof expiries) > 0) alarm.pending_ = false;
  });
}

Alarm::~Alarm() {
  handle_.reset();
  close(descriptor_);
}

void Alarm::set(Nanos wait_ns) {
  const itimerspec when{.it_interval = {}, .it_value = {.tv_sec = wait_ns / kSecond, .tv_nsec = wait_ns % kSecond}};
  check_uv(timerfd_settime(descriptor_, 0, &when, nullptr) < 0 ? -errno : 0, "set a timer");
  pending_ = true;
}

#else

Alarm::Alarm(uv_loop_t* loop) : handle_(new uv_any_handle()) {
  ask_for_fine_timers();
  uv_timer_init(loop, &handle_->timer);
  handle_->timer.data = this;
}

Alarm::~Alarm() = default;

void Alarm::set(Nanos wait_ns) {
  const auto ring = [](uv_timer_t* timer) {
    static_cast<Alarm*>(timer->data)->pending_ = false;
    uv_stop(timer->loop);
  };
  uv_update_time(handle_->timer.loop);
  uv_timer_start(&handle_->timer, ring, static_cast<std::uint64_t>(wait_ns / kMillisecond), 0);
  pending_ = true;
}

#endif

}  // namespace netplay
