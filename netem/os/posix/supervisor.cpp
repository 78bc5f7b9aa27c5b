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
#include <map>
#include <sstream>

#include "netem/base/error.h"
#include "netem/os/child_process.h"
#include "netem/os/files.h"
#include "netem/os/supervised_program.h"
#include "netem/os/this_process.h"

namespace netplay {
namespace {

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

/// Signals the program's process group, and the descendants that have left it. The supervisor adopts their orphans.
void signal_all(pid_t program, int signal) {
  kill(-program, signal);
  std::multimap<pid_t, std::pair<pid_t, pid_t>> children;  // By parent: each child's id and its group.
  for (const std::string& name : names_in("/proc").value_or(std::vector<std::string>())) {
    std::string status;
    std::getline(std::ifstream("/proc/" + name + "/stat"), status, '\0');
    pid_t id = 0;
    pid_t parent = 0;
    pid_t group = 0;
    char state = 0;
    std::istringstream(status) >> id;
    std::istringstream(status.substr(status.rfind(')') + 1)) >> state >> parent >> group;
    if (id > 0) children.emplace(parent, std::pair(id, group));
  }
  for (std::vector<pid_t> parents{getpid()}; !parents.empty();) {
    const auto child = children.extract(parents.back());
    if (!child) {
      parents.pop_back();
      continue;
    }
    const auto [id, group] = child.mapped();
    if (group != program) kill(id, signal);
    parents.push_back(id);
  }
}

/// Carries out the next ProgramSignal on the lifeline, if one comes within `wait_ms`, and returns it. A closed lifeline
/// gives '\0', and so does a signal to the supervisor itself.
std::optional<char> obey_lifeline(pid_t program, int wait_ms) {
  pollfd lifeline{SupervisedProgram::kLifelineDescriptor, POLLIN, 0};
  if (interrupt_requested()) return '\0';
  if (poll(&lifeline, 1, wait_ms) <= 0) return std::nullopt;
  char letter = 0;
  if (read(lifeline.fd, &letter, 1) != 1) return '\0';
  using enum ProgramSignal;
  for (const auto& [known, signal] :
       {std::pair{kFreeze, SIGSTOP}, {kThaw, SIGCONT}, {kAskToExit, SIGTERM}, {kKill, SIGKILL}})
    if (ProgramSignal(letter) == known) signal_all(program, signal);
  return letter;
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
  for (bool is_leaving = false; has_children();) {
    const bool has_ended = programs_status && !is_leaving;
    const std::optional<char> letter = obey_lifeline(program, has_ended ? 0 : 5 * kPollMillis);
    if (letter ? letter == '\0' || ProgramSignal(*letter) == ProgramSignal::kKill : has_ended) break;
    is_leaving |= letter == char(ProgramSignal::kAskToExit) || letter == char(ProgramSignal::kAwaitExit);
  }
  signal_all(program, SIGTERM);
  signal_all(program, SIGCONT);
  for (int waited_ms = 0; has_children(); waited_ms += kPollMillis) {
    if (waited_ms * kMillisecond >= kExitGraceNs) signal_all(program, SIGKILL);
    uv_sleep(kPollMillis);
  }
  if (programs_status && WIFSIGNALED(*programs_status)) end_by(WTERMSIG(*programs_status));
  return programs_status && WIFEXITED(*programs_status) ? WEXITSTATUS(*programs_status) : 126;
}

}  // namespace netplay
