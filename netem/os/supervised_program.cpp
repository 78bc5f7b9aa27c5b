#include "netem/os/supervised_program.h"

#include "netem/os/child_process.h"
#include "netem/os/files.h"
#include "netem/os/system.h"
#include "netem/os/system_path.h"

namespace netplay {
namespace {

/// The supervisor's descriptors, which this process closes once the supervisor has them.
struct GivenStreams {
  GivenStreams() = default;
  GivenStreams(const GivenStreams&) = delete;
  GivenStreams& operator=(const GivenStreams&) = delete;
  ~GivenStreams() {
    for (const uv_stdio_container_t& stream : list) FileCall closed(uv_fs_close, stream.data.fd);
  }

  /// Returns this process's end of the pipe.
  Handle add_pipe(EventLoop& loop, bool supervisor_writes, std::string_view action) {
    std::array<uv_file, 2> ends{};
    check_uv(uv_pipe(ends.data(), supervisor_writes ? UV_NONBLOCK_PIPE : 0, supervisor_writes ? 0 : UV_NONBLOCK_PIPE),
             action);
    list.push_back(inherited(ends[supervisor_writes ? 1 : 0]));
    Handle own_end(new uv_any_handle());
    uv_pipe_init(loop.raw(), &own_end->pipe, 0);
    check_uv(uv_pipe_open(&own_end->pipe, ends[supervisor_writes ? 0 : 1]), action);
    return own_end;
  }

  std::vector<uv_stdio_container_t> list;
};

}  // namespace

SupervisedProgram::SupervisedProgram(EventLoop& loop, std::vector<std::string> words, OnOutput on_output)
    : loop_(loop), on_output_(std::move(on_output)) {
  const std::string starting = "start " + quote(words[0]);
  GivenStreams given;
  input_ = given.add_pipe(loop, false, starting);
  output_ = given.add_pipe(loop, true, starting);
  error_ = given.add_pipe(loop, true, starting);
  lifeline_ = given.add_pipe(loop, false, starting);
  words.insert(words.begin(), {program_path(), std::string(kSupervisorFlag)});
  const auto note_end = [](uv_process_t* process, std::int64_t code, int signal) {
    static_cast<SupervisedProgram*>(process->data)->exit_description_ = describe_exit(static_cast<int>(code), signal);
  };
  supervisor_.reset(new uv_any_handle());
  check_uv(spawn(loop, supervisor_->process, std::move(words), given.list, note_end, kSystem.supervisor_spawn_flags),
           starting);
  supervisor_->handle.data = this;
  read_from(output_);
  read_from(error_);
}

void SupervisedProgram::read_from(Handle& pipe) {
  pipe->handle.data = this;
  const auto read = [](uv_stream_t* stream, ssize_t size, const uv_buf_t* buffer) {
    SupervisedProgram& program = *static_cast<SupervisedProgram*>(stream->data);
    const bool is_error = program.error_ && stream == &program.error_->stream;
    if (size < 0) (is_error ? program.error_ : program.output_).reset();
    if (size <= 0) return;
    program.loop_.guard([&] {
      program.on_output_(is_error ? Stream::kError : Stream::kOutput, {buffer->base, static_cast<std::size_t>(size)});
    });
  };
  uv_read_start(&pipe->stream, EventLoop::lend_buffer, read);
}

SupervisedProgram::~SupervisedProgram() {
  request_stop();
  while (exit_description_.empty()) uv_run(loop_.raw(), UV_RUN_ONCE);
  // A process that escaped the supervisor may hold the pipes open for ever.
  for (const Nanos until_ns = loop_.now_ns() + kSecond; (output_ || error_) && loop_.now_ns() < until_ns;) {
    uv_run(loop_.raw(), UV_RUN_NOWAIT);
    if (output_ || error_) uv_sleep(1);
  }
  // A pending write must complete before its request is destroyed.
  input_.reset();
  while (writing_.data != nullptr) uv_run(loop_.raw(), UV_RUN_ONCE);
}

bool SupervisedProgram::offer_input(std::string bytes) {
  if (writing_.data != nullptr) return false;
  unwritten_input_ = std::move(bytes);
  const uv_buf_t all = uv_buf_init(unwritten_input_.data(), static_cast<unsigned>(unwritten_input_.size()));
  const auto written = [](uv_write_t* request, int /*status*/) { request->data = nullptr; };
  if (uv_write(&writing_, &input_->stream, &all, 1, written) == 0) writing_.data = this;
  return true;
}

}  // namespace netplay
