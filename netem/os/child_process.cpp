#include "netem/os/child_process.h"

#include <algorithm>
#include <csignal>
#include <optional>

#include "netem/base/error.h"
#include "netem/os/this_process.h"
#include "netem/text/text.h"

namespace netplay {

uv_stdio_container_t ChildPipe::open(EventLoop& loop, bool is_two_way) {
  handle.reset(new uv_any_handle());
  uv_pipe_init(loop.raw(), &handle->pipe, 0);
  const int flags = UV_CREATE_PIPE | UV_WRITABLE_PIPE | (is_two_way ? UV_READABLE_PIPE : 0);
  return {static_cast<uv_stdio_flags>(flags), {&handle->stream}};
}

void ChildPipe::start_reading(std::function<void(std::string_view)> receiver) {
  on_bytes = std::move(receiver);
  handle->handle.data = this;
  uv_read_start(&handle->stream, EventLoop::lend_buffer, [](uv_stream_t* stream, ssize_t size, const uv_buf_t* read) {
    ChildPipe& pipe = *static_cast<ChildPipe*>(stream->data);
    EventLoop& loop = *static_cast<EventLoop*>(stream->loop->data);
    if (size > 0) loop.guard([&] { pipe.on_bytes({read->base, static_cast<std::size_t>(size)}); });
    if (size < 0) pipe.handle.reset();
  });
}

ChildProcess::ChildProcess(std::vector<std::string> words, const SharedPage& page, bool has_channel) {
  std::vector<uv_stdio_container_t> streams = inherited_streams(page);
  if (has_channel) {
    streams[0] = {UV_IGNORE, {}};
    streams[1] = streams[2];
    streams[kChannel] = channel_.open(loop_, true);
  }
  const auto note_end = [](uv_process_t* process, std::int64_t code, int signal) {
    ChildProcess& child = *static_cast<ChildProcess*>(process->data);
    child.ended_ns_ = child.now_ns();
    child.exit_code = static_cast<int>(code);
    child.ending_signal = signal;
  };
  process_.reset(new uv_any_handle());
  check_uv(spawn(loop_, process_->process, std::move(words), streams, note_end), kStartAction);
  process_->handle.data = this;
  if (has_channel) channel_.start_reading([this](std::string_view bytes) { received_ += bytes; });
}

void ChildProcess::send(std::string bytes) const {
  // If the child is already gone, its exit says more than a failed write would.
  if (channel_.handle) start_write(channel_.handle->stream, std::move(bytes), [](uv_stream_t*, int) {});
}

ChildProcess::~ChildProcess() {
  kill();
  while (ended_ns_ == kNever) uv_run(loop_.raw(), UV_RUN_ONCE);
}

bool ChildProcess::wait_until(Nanos deadline_ns) {
  // Reading goes on for only a second after the exit, because a grandchild may hold the channel open.
  if (ended_ns_ != kNever && (!channel_.handle || now_ns() > ended_ns_ + kSecond)) return false;
  loop_.serve_until(deadline_ns);
  return true;
}

void ChildProcess::kill() {
  if (ended_ns_ == kNever) uv_process_kill(&process_->process, SIGKILL);
}

std::string output_of_program(const std::vector<std::string>& words) {
  EventLoop loop;
  ChildPipe output;
  ChildPipe errors;
  std::array streams{uv_stdio_container_t{UV_IGNORE, {}}, output.open(loop, false), errors.open(loop, false)};
  std::optional<std::int64_t> exit_code;
  const auto note_end = [](uv_process_t* ended, std::int64_t code, int signal) {
    *static_cast<std::optional<std::int64_t>*>(ended->data) = signal != 0 ? 128 + signal : code;
  };
  const std::string command = printable(join(words, " "));
  const Handle process(new uv_any_handle());
  check_uv(spawn(loop, process->process, words, streams, note_end), "run " + command);
  process->handle.data = &exit_code;
  std::string output_text;
  std::string error_lines;
  output.start_reading([&](std::string_view bytes) { output_text += bytes; });
  errors.start_reading([&](std::string_view bytes) { error_lines += bytes; });
  while (!exit_code || ((output.handle || errors.handle) && !interrupt_requested())) {
    if (interrupt_requested() && !exit_code) uv_process_kill(&process->process, SIGKILL);
    loop.serve_until(loop.now_ns() + 50 * kMillisecond);
  }
  stop_if_interrupted();
  if (exit_code == 0) return output_text;
  std::string message = fmt::format("`{}` failed with exit code {}", command, *exit_code);
  for (const std::string_view line : split(error_lines, '\n'))
    if (!trim(line).empty()) message += "\n  " + printable(trim(line));
  throw OutsideError(message);
}

std::unique_lock<std::mutex> hold_off_spawning() {
  static std::mutex spawning;
  return std::unique_lock(spawning);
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
  const auto lock = hold_off_spawning();
  return uv_spawn(loop.raw(), &process, &options);
}

}  // namespace netplay
