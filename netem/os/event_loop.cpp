#include "netem/os/event_loop.h"

#include <utility>

#include "netem/base/error.h"
#include "netem/os/system.h"

namespace netplay {

void check_uv(int status, std::string_view deed) {
  if (status < 0) throw OutsideError("cannot {}: {}", deed, error_text(status));
}

void close_handle(uv_any_handle* handle) {
  uv_close(&handle->handle, [](uv_handle_t* closed) { delete reinterpret_cast<uv_any_handle*>(closed); });
}

EventLoop::EventLoop() {
  check_uv(uv_loop_init(&loop_), "start an event loop");
  loop_.data = this;
  try {
    alarm_.emplace(&loop_);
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

void EventLoop::restart_clock() { started_ns_ = uv_hrtime(); }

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
