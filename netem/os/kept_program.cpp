#include "netem/os/kept_program.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "netem/base/error.h"
#include "netem/os/child_process.h"
#include "netem/os/files.h"
#include "netem/os/this_process.h"

namespace netplay {
namespace {

constexpr int kLifeline = 3;
constexpr int kGraceMillis = 2000;
constexpr int kGlanceMillis = 10;

[[noreturn]] void become_program(std::vector<std::string> words) {
  setpgid(0, 0);
  close(kLifeline);
  for (const int ignored : {SIGPIPE, SIGXFSZ}) static_cast<void>(std::signal(ignored, SIG_DFL));
  execvp(words[0].c_str(), pointers_to(words).data());
  fmt::print(stderr, "cannot run {}: {}\n", quote(words[0]), uv_strerror(-errno));
  _exit(127);
}

/// The program's group, and those that left it and have fallen to the keeper as orphans.
void signal_all(pid_t program, int signal) {
  kill(-program, signal);
  std::error_code none;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", none)) {
    std::string status;
    std::getline(std::ifstream(entry.path() / "stat"), status, '\0');
    pid_t id = 0;
    pid_t parent = 0;
    pid_t group = 0;
    char state = 0;
    std::istringstream(status) >> id;
    std::istringstream(status.substr(status.rfind(')') + 1)) >> state >> parent >> group;
    if (id > 0 && parent == getpid() && group != program) kill(id, signal);
  }
}

}  // namespace

int keep_program(std::vector<std::string> words) {
#ifdef __linux__
  prctl(PR_SET_CHILD_SUBREAPER, 1);
#endif
  const pid_t program = fork();
  if (program == 0) become_program(std::move(words));
  if (program < 0) return 126;
  setpgid(program, program);
  std::optional<int> code;
  const auto has_children = [&] {
    for (int status = 0;;) {
      const pid_t ended = waitpid(-1, &status, WNOHANG);
      if (ended <= 0) return ended == 0;
      if (ended == program) code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    }
  };
  pollfd lifeline{kLifeline, POLLIN, 0};
  while (has_children() && !code && !interrupt_requested() && poll(&lifeline, 1, 5 * kGlanceMillis) <= 0) continue;
  signal_all(program, SIGTERM);
  for (int waited_ms = 0; has_children(); waited_ms += kGlanceMillis) {
    if (waited_ms >= kGraceMillis) signal_all(program, SIGKILL);
    uv_sleep(kGlanceMillis);
  }
  return code.value_or(126);
}

void KeptProgram::Closer::operator()(const int* descriptor) const {
  close(*descriptor);
  delete descriptor;
}

KeptProgram::KeptProgram(EventLoop& loop, std::vector<std::string> words, const std::string& out_path,
                         const std::string& err_path)
    : loop_(loop) {
  const std::string starting = "start " + quote(words[0]);
  const auto pipe_into = [&](Descriptor& writing_end) {
    std::array<uv_file, 2> ends{};
    check_uv(uv_pipe(ends.data(), 0, UV_NONBLOCK_PIPE), starting);
    writing_end.reset(new int(ends[1]));
    return Descriptor(new int(ends[0]));
  };
  const auto create = [](const std::string& path) {
    const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666);
    check_uv(file < 0 ? -errno : 0, "write " + printable(path));
    return Descriptor(new int(file));
  };
  const std::array<Descriptor, kLifeline + 1> given{pipe_into(input_), create(out_path), create(err_path),
                                                    pipe_into(lifeline_)};
  std::array<uv_stdio_container_t, given.size()> streams{};
  for (std::size_t index = 0; index < given.size(); ++index) streams[index] = {UV_INHERIT_FD, {.fd = *given[index]}};
  words.insert(words.begin(), {program_path(), std::string(kKeeperWord)});
  std::vector<char*> pointers = pointers_to(words);

  uv_process_options_t options{};
  options.file = pointers[0];
  options.args = pointers.data();
  options.stdio = streams.data();
  options.stdio_count = static_cast<int>(streams.size());
  // A terminal's signals must not reach the keeper before it has done its work.
  options.flags = UV_PROCESS_DETACHED;
  options.exit_cb = [](uv_process_t* process, std::int64_t code, int signal) {
    static_cast<KeptProgram*>(process->data)->exit_code_ = signal != 0 ? 128 + signal : static_cast<int>(code);
  };
  keeper_.reset(new uv_any_handle());
  check_uv(uv_spawn(loop.raw(), &keeper_->process, &options), starting);
  keeper_->handle.data = this;
}

KeptProgram::~KeptProgram() {
  start_ending();
  while (!exit_code_) uv_run(loop_.raw(), UV_RUN_ONCE);
}

bool KeptProgram::offer_input(std::string_view bytes) {
  const bool is_taken = unwritten_input_.empty();
  if (is_taken) unwritten_input_ = bytes;
  const ssize_t written = write(*input_, unwritten_input_.data(), unwritten_input_.size());
  if (written > 0) unwritten_input_.erase(0, static_cast<std::size_t>(written));
  return is_taken;
}

}  // namespace netplay
