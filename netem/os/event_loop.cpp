#include "netem/os/event_loop.h"

#include <cerrno>
#include <tuple>
#include <utility>

#include "netem/base/error.h"
#include "netem/os/resources.h"
#include "netem/os/system.h"

#ifdef __linux__
#include <sys/timerfd.h>
#include <unistd.h>
#endif

namespace netplay {

void check_uv(int status, std::string_view action) {
  if (status < 0) throw OutsideError("cannot {}: {}", action, error_text(status));
}

void close_handle(uv_any_handle* handle) {
  uv_close(&handle->handle, [](uv_handle_t* closed) { delete reinterpret_cast<uv_any_handle*>(closed); });
}

bool start_write(uv_stream_t& stream, std::string bytes, void (*on_written)(uv_stream_t* stream, int status)) {
  struct PendingWrite : uv_write_t {
    std::string bytes;
    void (*on_written)(uv_stream_t* stream, int status);
  };
  auto pending = std::make_unique<PendingWrite>(PendingWrite{{}, std::move(bytes), on_written});
  const uv_buf_t all = uv_buf_init(pending->bytes.data(), static_cast<unsigned>(pending->bytes.size()));
  const auto finish = [](uv_write_t* request, int status) {
    const std::unique_ptr<PendingWrite> owned(static_cast<PendingWrite*>(request));
    owned->on_written(request->handle, status);
  };
  if (uv_write(pending.get(), &stream, &all, 1, finish) < 0) return false;
  std::ignore = pending.release();
  return true;
}

/// Wakes the loop as near to a chosen time as the system allows. It may go off early, so the caller reads the clock.
class EventLoop::Alarm {
 public:
  bool pending() const { return pending_; }

#ifdef __linux__
  // libuv's own timer counts whole milliseconds, while a timerfd counts nanoseconds.
  explicit Alarm(uv_loop_t* loop) : descriptor_(timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC)) {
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

  ~Alarm() {
    handle_.reset();
    close(descriptor_);
  }

  /// Replaces any earlier setting. `wait_ns` must be above 0.
  void set(Nanos wait_ns) {
    const itimerspec when{.it_interval = {}, .it_value = {.tv_sec = wait_ns / kSecond, .tv_nsec = wait_ns % kSecond}};
    check_uv(timerfd_settime(descriptor_, 0, &when, nullptr) < 0 ? -errno : 0, "set a timer");
    pending_ = true;
  }
#else
  explicit Alarm(uv_loop_t* loop) : handle_(new uv_any_handle()) {
    ask_for_fine_timers();
    uv_timer_init(loop, &handle_->timer);
    handle_->timer.data = this;
  }

  void set(Nanos wait_ns) {
    const auto ring = [](uv_timer_t* timer) {
      static_cast<Alarm*>(timer->data)->pending_ = false;
      uv_stop(timer->loop);
    };
    uv_update_time(handle_->timer.loop);
    uv_timer_start(&handle_->timer, ring, static_cast<std::uint64_t>(wait_ns / kMillisecond), 0);
    pending_ = true;
  }
#endif

 private:
  Handle handle_;
  [[maybe_unused]] int descriptor_ = -1;
  bool pending_ = false;
};

EventLoop::EventLoop() {
  check_uv(uv_loop_init(&loop_), "start an event loop");
  loop_.data = this;
  try {
    alarm_ = std::make_unique<Alarm>(&loop_);
  } catch (...) {
    uv_loop_close(&loop_);
    throw;
  }
}

EventLoop::~EventLoop() {
  alarm_.reset();
  uv_run(&loop_, UV_RUN_DEFAULT);
  uv_loop_close(&loop_);
}

void EventLoop::lend_buffer(uv_handle_t* handle, std::size_t /*suggested_bytes*/, uv_buf_t* buffer) {
  ReadBuffer& bytes = *static_cast<EventLoop*>(handle->loop->data)->read_buffer_;
  *buffer = uv_buf_init(bytes.data(), static_cast<unsigned>(bytes.size()));
}

bool EventLoop::serve_ready() {
  has_served_ = false;
  serve_until(now_ns());
  return has_served_;
}

void EventLoop::release_clock() {
  started_ns_ = uv_hrtime() - static_cast<std::uint64_t>(now_ns());
  held_ns_ = kNever;
}

void EventLoop::serve_until(Nanos deadline_ns) {
  const Nanos wait_ns = deadline_ns - now_ns();
  if (wait_ns > 0 && (deadline_ns != alarm_ns_ || !alarm_->pending())) {
    alarm_->set(wait_ns);
    alarm_ns_ = deadline_ns;
  }
  uv_run(&loop_, wait_ns > 0 ? UV_RUN_ONCE : UV_RUN_NOWAIT);
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

}  // namespace netplay
