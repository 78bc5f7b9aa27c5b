#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __linux__
#include <linux/membarrier.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#endif

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "netem/os/child_process.h"
#include "netem/os/system.h"
#include "netem/os/this_process.h"

namespace netplay {
namespace {

extern "C" void note_interrupt(int signal_number) {
  // A second Ctrl-C exits at once, in case something is stuck and ignored the first.
  if (interrupt_flag->exchange(true) && signal_number == SIGINT) std::_Exit(130);
}

/// The proxy and a real-time run take a socket for each client, and the virtual clock a file for each thread.
void raise_open_file_limit() {
#ifdef __linux__
  constexpr rlim_t kEnough = 65'536;
#else
  constexpr rlim_t kEnough = 10'240;  // macOS allows no more.
#endif
  rlimit files{};
  if (getrlimit(RLIMIT_NOFILE, &files) != 0) return;
  files.rlim_cur = std::max(files.rlim_cur, std::min(files.rlim_max, kEnough));
  setrlimit(RLIMIT_NOFILE, &files);
}

int create_page() {
#ifdef __linux__
  const int first = memfd_create("netplay", MFD_CLOEXEC);
#else
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::tmpfile(), std::fclose);
  const int first = file ? dup(fileno(file.get())) : -1;
#endif
  check_uv(first < 0 ? -errno : 0, ChildProcess::kStartAction);
  // The child inherits the page under the same descriptor, which must differ from the channel's.
  const int moved = ftruncate(first, sizeof(SharedPage::Contents)) < 0
                        ? -1
                        : fcntl(first, F_DUPFD_CLOEXEC, ChildProcess::kChannel + 1);
  const int status = moved < 0 ? -errno : 0;
  close(first);
  check_uv(status, ChildProcess::kStartAction);
  return moved;
}

void end_with(pid_t parent) {
  std::thread([parent] {
    while (getppid() == parent) uv_sleep(50);
    _exit(1);
  }).detach();
}

int descriptor_of(Output output) { return output == Output::kResults ? STDOUT_FILENO : STDERR_FILENO; }

}  // namespace

void prepare_process() {
  // A closed standard stream would be reused by the next file opened. A read-only placeholder still makes writes fail.
  for (int stream = 0; stream <= STDERR_FILENO; ++stream)
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  static_cast<void>(std::signal(SIGINT, note_interrupt));
  static_cast<void>(std::signal(SIGTERM, note_interrupt));
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  raise_open_file_limit();
}

int print_to(Output output, std::string_view text) { return write_all(descriptor_of(output), text); }

bool is_terminal(Output output) { return isatty(descriptor_of(output)) != 0; }

void become_child() {
#ifdef __linux__
  // .NET makes this call at startup, and it takes 15 ms once the process has a second thread.
  syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0);
#endif
  end_with(getppid());
  for (const int signal : {SIGINT, SIGHUP}) static_cast<void>(std::signal(signal, SIG_IGN));
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  fcntl(ChildProcess::kChannel, F_SETFD, FD_CLOEXEC);
  // Line buffering keeps what the game prints just before a crash.
  static_cast<void>(std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ));
}

void run_in_fork(const std::function<void()>& work, std::atomic<bool>& done) {
  done = false;
  const pid_t original = getpid();
  const pid_t copy = fork();
  check_uv(copy < 0 ? -errno : 0, ChildProcess::kStartAction);
  if (copy == 0) {
#ifdef __linux__
    // This avoids a watcher thread, which qemu cannot start after a fork. It works as the forking thread stays alive.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != original) _exit(1);
#else
    end_with(original);
#endif
    work();
    done = true;
    _exit(0);
  }
  int status = 0;
  while (waitpid(copy, &status, 0) < 0 && errno == EINTR) continue;
  if (done) return;
  if (WIFSIGNALED(status)) {
    static_cast<void>(std::signal(WTERMSIG(status), SIG_DFL));
    static_cast<void>(std::raise(WTERMSIG(status)));
  }
  _exit(WEXITSTATUS(status));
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

SharedPage::SharedPage() : SharedPage(create_page()) {}

SharedPage::SharedPage(int descriptor) : descriptor_(descriptor) {
  void* const mapped = mmap(nullptr, sizeof(Contents), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  check_uv(mapped == MAP_FAILED ? -errno : 0, ChildProcess::kStartAction);
  contents_ = static_cast<Contents*>(mapped);
  fcntl(descriptor, F_SETFD, FD_CLOEXEC);
}

SharedPage::~SharedPage() {
  munmap(contents_, sizeof(Contents));
  close(descriptor_);
}

std::vector<uv_stdio_container_t> ChildProcess::inherited_streams(const SharedPage& page) {
  std::vector<uv_stdio_container_t> streams(static_cast<std::size_t>(page.descriptor()) + 1);
  for (const int own : {0, 1, 2, page.descriptor()}) streams[static_cast<std::size_t>(own)] = inherited(own);
  return streams;
}

std::string crash_cause(int /*exit_code*/, int signal) {
  for (const auto& [known, cause] : {std::pair{SIGSEGV, "SIGSEGV, a bad memory access"},
                                     {SIGBUS, "SIGBUS, a bad memory access"},
                                     {SIGFPE, "SIGFPE, an arithmetic fault"},
                                     {SIGILL, "SIGILL, an illegal instruction"},
                                     {SIGTRAP, "SIGTRAP, a trap"},
                                     {SIGABRT, "SIGABRT, an abort or an assertion"}}) {
    if (known == signal) return cause;
  }
  return "";
}

std::string silent_exit_text(int /*exit_code*/) { return "called _exit()"; }

}  // namespace netplay
