#include <poll.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

#include <csignal>
#include <cstring>
#include <fstream>
#include <sstream>

#include "netem/base/error.h"
#include "netem/os/child_process.h"
#include "netem/os/files.h"
#include "netem/os/supervised_program.h"
#include "netem/os/this_process.h"

namespace netplay {
namespace {

constexpr int kGraceMillis = 2000;
constexpr int kPollMillis = 10;

[[noreturn]] void become_program(std::vector<std::string> words) {
  setpgid(0, 0);
  close(SupervisedProgram::kLifelineDescriptor);
  for (const int ignored : {SIGPIPE, SIGXFSZ}) static_cast<void>(std::signal(ignored, SIG_DFL));
  for (; words.size() > 2 && words[0] == SupervisedProgram::kVariableFlag;
       words.erase(words.begin(), words.begin() + 2))
    putenv(strdup(words[1].c_str()));  // NOLINT(concurrency-mt-unsafe): the child of a fork has one thread.
  execvp(words[0].c_str(), pointers_to(words).data());
  fmt::print(stderr, "cannot run {}: {}\n", quote(words[0]), uv_strerror(-errno));
  _exit(127);
}

/// Signals the program's process group, and any orphans that left the group and were reparented to the supervisor.
void signal_all(pid_t program, int signal) {
  kill(-program, signal);
  for (const std::string& name : names_in("/proc").value_or(std::vector<std::string>())) {
    std::string status;
    std::getline(std::ifstream("/proc/" + name + "/stat"), status, '\0');
    pid_t id = 0;
    pid_t parent = 0;
    pid_t group = 0;
    char state = 0;
    std::istringstream(status) >> id;
    std::istringstream(status.substr(status.rfind(')') + 1)) >> state >> parent >> group;
    if (id > 0 && parent == getpid() && group != program) kill(id, signal);
  }
}

/// Ends this process by the signal itself, because an exit code over 128 could also be the program's own.
void end_by(int signal) {
  const rlimit no_core_file{0, 0};
  setrlimit(RLIMIT_CORE, &no_core_file);
#ifdef __linux__
  prctl(PR_SET_DUMPABLE, 0);
#endif
  static_cast<void>(std::signal(signal, SIG_DFL));
  static_cast<void>(std::raise(signal));
}

}  // namespace

int run_supervisor(std::vector<std::string> words) {
#ifdef __linux__
  prctl(PR_SET_CHILD_SUBREAPER, 1);
#endif
  const pid_t program = fork();
  if (program == 0) become_program(std::move(words));
  if (program < 0) return 126;
  setpgid(program, program);
  std::optional<int> programs_status;
  const auto has_children = [&] {
    for (int status = 0;;) {
      const pid_t ended = waitpid(-1, &status, WNOHANG);
      if (ended <= 0) return ended == 0;
      if (ended == program) programs_status = status;
    }
  };
  pollfd lifeline{SupervisedProgram::kLifelineDescriptor, POLLIN, 0};
  while (has_children() && !programs_status && !interrupt_requested() && poll(&lifeline, 1, 5 * kPollMillis) <= 0)
    continue;
  signal_all(program, SIGTERM);
  for (int waited_ms = 0; has_children(); waited_ms += kPollMillis) {
    if (waited_ms >= kGraceMillis) signal_all(program, SIGKILL);
    uv_sleep(kPollMillis);
  }
  if (programs_status && WIFSIGNALED(*programs_status)) end_by(WTERMSIG(*programs_status));
  return programs_status && WIFEXITED(*programs_status) ? WEXITSTATUS(*programs_status) : 126;
}

}  // namespace netplay
