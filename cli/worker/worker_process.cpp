#include <fmt/core.h>
#include <uv.h>

#include <array>
#include <charconv>
#include <csignal>

#include "cli/terminal/console.h"
#include "cli/worker/worker.h"
#include "netem/os/files.h"

namespace netplay {
namespace {

constexpr std::uint64_t kWakePeriodMs = 20;
/// How long to go on reading after the worker has gone, in case a child of the game holds the channel open.
constexpr std::uint64_t kLingerMs = 1000;

std::string worker_program;

void check_uv(int status) {
  if (status < 0) throw OutsideError(fmt::format("cannot start a process for the game: {}", uv_strerror(status)));
}

/// A running worker, with an event loop of its own. It never outlives this.
class WorkerProcess {
 public:
  WorkerProcess() {
    check_uv(uv_loop_init(&loop_));
    loop_.data = this;
    uv_pipe_init(&loop_, &input_, 0);
    uv_pipe_init(&loop_, &channel_, 0);
    uv_timer_init(&loop_, &timer_);
  }
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  ~WorkerProcess() {
    if (running_) uv_process_kill(&process_, SIGKILL);
    while (running_) uv_run(&loop_, UV_RUN_ONCE);
    const auto close = [](uv_handle_t* handle, void* /*unused*/) {
      if (uv_is_closing(handle) == 0) uv_close(handle, nullptr);
    };
    uv_walk(&loop_, close, nullptr);
    uv_run(&loop_, UV_RUN_DEFAULT);
    uv_loop_close(&loop_);
  }

  void start(std::string job) {
    job_ = std::move(job);
    spawn();
    const uv_buf_t buffer = uv_buf_init(job_.data(), static_cast<unsigned>(job_.size()));
    // If the worker is already gone, its exit says more than a failed write would.
    uv_write(&writing_, stream_of(input_), &buffer, 1, [](uv_write_t* request, int /*status*/) {
      auto* handle = reinterpret_cast<uv_handle_t*>(request->handle);
      if (uv_is_closing(handle) == 0) uv_close(handle, nullptr);
    });
    const auto lend_block = [](uv_handle_t* handle, std::size_t /*wanted*/, uv_buf_t* lent) {
      std::string& block = of(handle->loop).block_;
      *lent = uv_buf_init(block.data(), static_cast<unsigned>(block.size()));
    };
    check_uv(
        uv_read_start(stream_of(channel_), lend_block, [](uv_stream_t* stream, ssize_t size, const uv_buf_t* read) {
          WorkerProcess& worker = of(stream->loop);
          if (size > 0) worker.unread.append(read->base, static_cast<std::size_t>(size));
          if (size < 0) worker.channel_ended_ = true;
        }));
    // The timer only ends the wait, so that the caller can look for a Ctrl-C.
    uv_timer_start(&timer_, [](uv_timer_t* /*timer*/) {}, kWakePeriodMs, kWakePeriodMs);
  }

  /// Waits a little for news. Returns false once there can be no more.
  bool wait() {
    if (!running_ && (channel_ended_ || uv_now(&loop_) > exited_at_ms_ + kLingerMs)) return false;
    uv_run(&loop_, UV_RUN_ONCE);
    return true;
  }

  std::string how_it_ended() const {
    return signal_ != 0 ? fmt::format("was killed by signal {}", signal_) : fmt::format("exited with code {}", code_);
  }

  std::string unread;

 private:
  static WorkerProcess& of(uv_loop_t* loop) { return *static_cast<WorkerProcess*>(loop->data); }
  static uv_stream_t* stream_of(uv_pipe_t& pipe) { return reinterpret_cast<uv_stream_t*>(&pipe); }

  void spawn() {
    std::array<uv_stdio_container_t, kWorkerChannel + 1> descriptors{};
    const auto pipe_to = [&](std::size_t descriptor, uv_pipe_t& pipe, int direction) {
      descriptors[descriptor].flags = static_cast<uv_stdio_flags>(UV_CREATE_PIPE | direction);
      descriptors[descriptor].data.stream = stream_of(pipe);
    };
    pipe_to(0, input_, UV_READABLE_PIPE);
    // All that the game prints goes to our standard error.
    descriptors[1].flags = descriptors[2].flags = UV_INHERIT_FD;
    descriptors[1].data.fd = descriptors[2].data.fd = 2;
    pipe_to(kWorkerChannel, channel_, UV_WRITABLE_PIPE);
    std::string program = worker_program;
    std::string word(kWorkerWord);
    std::array<char*, 3> words{program.data(), word.data(), nullptr};
    uv_process_options_t options{};
    options.file = program.c_str();
    options.args = words.data();
    options.stdio = descriptors.data();
    options.stdio_count = static_cast<int>(descriptors.size());
    options.exit_cb = [](uv_process_t* process, std::int64_t code, int signal) {
      WorkerProcess& worker = of(process->loop);
      worker.running_ = false;
      worker.exited_at_ms_ = uv_now(process->loop);
      worker.code_ = code;
      worker.signal_ = signal;
    };
    check_uv(uv_spawn(&loop_, &process_, &options));
    running_ = true;
  }

  uv_loop_t loop_{};
  uv_process_t process_{};
  uv_pipe_t input_{};
  uv_pipe_t channel_{};
  uv_timer_t timer_{};
  uv_write_t writing_{};
  std::string job_;
  std::string block_ = std::string(65536, '\0');
  bool running_ = false;
  bool channel_ended_ = false;
  std::uint64_t exited_at_ms_ = 0;
  std::int64_t code_ = 0;
  int signal_ = 0;
};

struct ReceivedMessage {
  WorkerMessage tag;
  std::string_view body;
};

/// Takes the first message off the front, if all of it is there.
std::optional<ReceivedMessage> take_message(std::string_view& bytes) {
  const std::size_t line_end = bytes.find('\n', 1);
  if (line_end == std::string_view::npos) return std::nullopt;
  ReceivedMessage message{static_cast<WorkerMessage>(bytes[0]), bytes.substr(1, line_end - 1)};
  std::size_t size = 0;
  if (message.tag != WorkerMessage::kFailure) {
    if (std::from_chars(&bytes[1], &bytes[line_end], size).ptr != &bytes[line_end]) {
      return ReceivedMessage{WorkerMessage::kFailure, "the game wrote to descriptor 3, which is netplay's own"};
    }
    if (bytes.size() - line_end - 1 < size) return std::nullopt;
    message.body = bytes.substr(line_end + 1, size);
  }
  bytes.remove_prefix(line_end + 1 + size);
  return message;
}

}  // namespace

void enable_workers() { worker_program = program_path(); }

bool workers_enabled() { return !worker_program.empty(); }

Json play_in_worker(const Scenario& scenario, const PlayOptions& options, const GuardOptions& guard,
                    const ByteSink& records) {
  WorkerProcess worker;
  worker.start(write_json_line(Json::object({{"scenario", scenario.resolved},
                                             {"timeout_seconds", guard.timeout_seconds},
                                             {"audits", options.match.audits},
                                             {"timing", options.timing},
                                             {"records", static_cast<bool>(records)}})));
  std::uint64_t seed = scenario.seed;
  double share = 0;
  while (worker.wait()) {
    stop_if_interrupted();
    std::string_view rest = worker.unread;
    while (const std::optional<ReceivedMessage> message = take_message(rest)) {
      const std::string body(message->body);
      if (message->tag == WorkerMessage::kResult) return parse_json(body, "the worker's result");
      if (message->tag == WorkerMessage::kFailure) throw GameFailure(body, seed);
      if (message->tag == WorkerMessage::kSeed) seed = std::stoull(body);
      if (message->tag == WorkerMessage::kProgress) share = std::stod(body);
      if (message->tag == WorkerMessage::kRecords && records) records(body);
    }
    worker.unread.erase(0, worker.unread.size() - rest.size());
    if (options.on_progress) options.on_progress(share);
  }
  stop_if_interrupted();
  throw GameFailure(fmt::format("the game's process {}, with no result, at seed {}", worker.how_it_ended(), seed),
                    seed);
}

}  // namespace netplay
