#include "netem/os/supervised_program.h"

#include <utility>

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

std::string describe_exit(int code, int signal) {
  if (signal != 0) return fmt::format("was ended by signal {}", signal);
  const std::string crash = crash_cause(code, 0);
  return crash.empty() ? fmt::format("exited with code {}", code) : fmt::format("crashed ({})", crash);
}

}  // namespace

SupervisedProgram::SupervisedProgram(EventLoop& loop, std::vector<std::string> words,
                                     const std::vector<std::string>& variables, const OnOutput& on_output,
                                     std::function<void()> on_woken)
    : loop_(loop), on_woken_(std::move(on_woken)) {
  const std::string starting = "start " + quote(words[0]);
  GivenStreams given;
  input_ = given.add_pipe(loop, false, starting);
  output_.handle = given.add_pipe(loop, true, starting);
  error_.handle = given.add_pipe(loop, true, starting);
  lifeline_ = given.add_pipe(loop, false, starting);
  for (const std::string& variable : variables) words.insert(words.begin(), {std::string(kVariableFlag), variable});
  words.insert(words.begin(), {program_path(), std::string(kSupervisorFlag)});
  const auto note_end = [](uv_process_t* process, std::int64_t code, int signal) {
    SupervisedProgram& program = *static_cast<SupervisedProgram*>(process->data);
    program.exit_description_ = describe_exit(static_cast<int>(code), signal);
    program.ending_signal_ = signal;
    program.has_succeeded_ = code == 0 && signal == 0;
  };
  supervisor_.reset(new uv_any_handle());
  check_uv(spawn(loop, supervisor_->process, std::move(words), given.list, note_end, kSystem.supervisor_spawn_flags),
           starting);
  supervisor_->handle.data = this;
  const auto take = [this, on_output](Stream stream, std::string_view bytes) {
    // The smallest pipe has one page, and may be full once half of that is used.
    constexpr std::size_t kMinBytesInFullPipe = 2048;
    on_output(stream, bytes);
    if (bytes.size() >= kMinBytesInFullPipe) on_woken_();
  };
  output_.start_reading(std::bind_front(take, Stream::kOutput));
  error_.start_reading(std::bind_front(take, Stream::kError));
}

void SupervisedProgram::signal(ProgramSignal signal) {
  start_write(lifeline_->stream, {static_cast<char>(signal), '\n'}, [](uv_stream_t* /*pipe*/, int /*status*/) {});
}

void SupervisedProgram::await_exit() {
  while (exit_description_.empty()) uv_run(loop_.raw(), UV_RUN_ONCE);
}

SupervisedProgram::~SupervisedProgram() {
  request_stop();
  await_exit();
  // A process that escaped the supervisor may hold the pipes open for ever.
  for (const Nanos until_ns = loop_.now_ns() + kSecond;
       (output_.handle || error_.handle) && loop_.now_ns() < until_ns;) {
    uv_run(loop_.raw(), UV_RUN_NOWAIT);
    if (output_.handle || error_.handle) uv_sleep(1);
  }
  input_->stream.data = nullptr;
}

bool SupervisedProgram::offer_input(std::string bytes) {
  if (input_->stream.data != nullptr) return false;
  const auto written = [](uv_stream_t* input, int /*status*/) {
    auto* program = static_cast<SupervisedProgram*>(std::exchange(input->data, nullptr));
    if (program != nullptr && program->is_input_pipe_full_) program->loop_.guard(program->on_woken_);
  };
  if (start_write(input_->stream, std::move(bytes), written)) input_->stream.data = this;
  is_input_pipe_full_ = input_->stream.write_queue_size > 0;
  on_woken_();
  return true;
}

}  // namespace netplay
