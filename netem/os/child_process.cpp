#include "netem/os/child_process.h"

#include <algorithm>
#include <csignal>

namespace netplay {
namespace {

/// How long to go on reading after the child has gone, in case a child of its own holds the channel open.
constexpr Nanos kLinger = kSecond;

}  // namespace

ChildProcess::ChildProcess(std::vector<std::string> words, const SharedPage& page, bool has_channel) {
  std::vector<uv_stdio_container_t> streams = inherited_streams(page);
  if (has_channel) {
    channel_.reset(new uv_any_handle());
    uv_pipe_init(loop_.raw(), &channel_->pipe, 0);
    channel_->handle.data = this;
    streams[0] = {UV_IGNORE, {}};
    streams[1] = streams[2];
    streams[kChannel] = {static_cast<uv_stdio_flags>(UV_CREATE_PIPE | UV_READABLE_PIPE | UV_WRITABLE_PIPE),
                         {&channel_->stream}};
  }
  const auto note_end = [](uv_process_t* process, std::int64_t code, int signal) {
    ChildProcess& child = *static_cast<ChildProcess*>(process->data);
    child.ended_ns_ = child.now_ns();
    child.exit_code = static_cast<int>(code);
    child.ending_signal = signal;
  };
  process_.reset(new uv_any_handle());
  check_uv(spawn(loop_, process_->process, std::move(words), streams, note_end), kStarting);
  process_->handle.data = this;
  if (!has_channel) return;
  uv_read_start(&channel_->stream, EventLoop::lend_buffer, [](uv_stream_t* stream, ssize_t size, const uv_buf_t* read) {
    ChildProcess& child = *static_cast<ChildProcess*>(stream->data);
    if (size > 0) child.answers.append(read->base, static_cast<std::size_t>(size));
    if (size < 0) child.channel_.reset();
  });
}

void ChildProcess::send(std::string bytes) {
  // If the child is already gone, its exit says more than a failed write would.
  if (!channel_) return;
  sent_ = std::move(bytes);
  const uv_buf_t all = uv_buf_init(sent_.data(), static_cast<unsigned>(sent_.size()));
  uv_write(&writing_, &channel_->stream, &all, 1, nullptr);
}

ChildProcess::~ChildProcess() {
  kill();
  while (ended_ns_ == kNever) uv_run(loop_.raw(), UV_RUN_ONCE);
  // A write that is still pending must end while its request lives.
  channel_.reset();
  uv_run(loop_.raw(), UV_RUN_NOWAIT);
}

bool ChildProcess::wait_until(Nanos deadline_ns) {
  if (ended_ns_ != kNever && (!channel_ || now_ns() > ended_ns_ + kLinger)) return false;
  loop_.serve_until(deadline_ns);
  return true;
}

void ChildProcess::kill() {
  if (ended_ns_ == kNever) uv_process_kill(&process_->process, SIGKILL);
}

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  return pointers;
}

int spawn(EventLoop& loop, uv_process_t& process, std::vector<std::string> words,
          std::span<uv_stdio_container_t> streams, uv_exit_cb on_exit, unsigned flags) {
  std::vector<char*> pointers = pointers_to(words);
  uv_process_options_t options{};
  options.file = pointers[0];
  options.args = pointers.data();
  options.stdio = streams.data();
  options.stdio_count = static_cast<int>(streams.size());
  options.flags = flags;
  options.exit_cb = on_exit;
  return uv_spawn(loop.raw(), &process, &options);
}

}  // namespace netplay
