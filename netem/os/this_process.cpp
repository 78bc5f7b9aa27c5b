#include "netem/os/this_process.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>
#ifdef __linux__
#include <linux/membarrier.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#endif

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "netem/base/error.h"
#include "netem/os/child_process.h"
#include "netem/os/resources.h"

namespace netplay {
namespace {

std::atomic<bool> interrupted{false};

extern "C" void note_interrupt(int signal_number) {
  // A second Ctrl-C is for whatever did not answer the first.
  if (interrupted.exchange(true) && signal_number == SIGINT) std::_Exit(130);
}

}  // namespace

void prepare_process() {
  // The next file opened would take the place of a closed standard stream. These still refuse a write.
  for (int stream = 0; stream <= STDERR_FILENO; ++stream)
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  static_cast<void>(std::signal(SIGINT, note_interrupt));
  static_cast<void>(std::signal(SIGTERM, note_interrupt));
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  // The proxy and a real-time run take a socket for each client.
  raise_open_file_limit();
}

bool interrupt_requested() { return interrupted.load(std::memory_order_relaxed); }

void stop_if_interrupted() {
  if (interrupt_requested()) throw Interrupted();
}

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
  return value == nullptr ? "" : value;
}

void become_child() {
#ifdef __linux__
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // .NET asks for this as it starts, and waits 15 ms for it once there is a second thread.
  syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0);
#endif
  for (const int signal : {SIGINT, SIGHUP}) static_cast<void>(std::signal(signal, SIG_IGN));
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  fcntl(ChildProcess::kChannel, F_SETFD, FD_CLOEXEC);
  // What it prints just before a crash is worth seeing.
  static_cast<void>(std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ));
}

bool write_to_channel(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(ChildProcess::kChannel, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
  return true;
}

std::string read_line_from_channel() {
  std::string line;
  std::array<char, 4096> part{};
  while (!line.ends_with('\n')) {
    const ssize_t size = read(ChildProcess::kChannel, part.data(), part.size());
    if (size == 0 || (size < 0 && errno != EINTR)) return "";
    if (size > 0) line.append(part.data(), static_cast<std::size_t>(size));
  }
  return line;
}

void divert_output() {
  static_cast<void>(std::fflush(stdout));
  dup2(STDERR_FILENO, STDOUT_FILENO);
}

OutputDiversion::OutputDiversion() : real_output_(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)) {
  divert_output();
}

OutputDiversion::~OutputDiversion() {
  static_cast<void>(std::fflush(stdout));
  if (real_output_ < 0) return;
  dup2(real_output_, STDOUT_FILENO);
  close(real_output_);
}

}  // namespace netplay
