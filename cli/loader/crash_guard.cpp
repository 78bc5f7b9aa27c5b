#include "cli/loader/crash_guard.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/syscall.h>
#endif

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "cli/options/command.h"

namespace netplay {
namespace {

struct FatalSignal {
  int number;
  std::string_view what;
};

constexpr auto kFatalSignals = std::to_array<FatalSignal>({{SIGSEGV, "crashed (SIGSEGV, a bad memory access)"},
                                                           {SIGBUS, "crashed (SIGBUS, a bad memory access)"},
                                                           {SIGFPE, "crashed (SIGFPE, an arithmetic fault)"},
                                                           {SIGILL, "crashed (SIGILL, an illegal instruction)"},
                                                           {SIGTRAP, "crashed (SIGTRAP, a trap)"},
                                                           {SIGABRT, "crashed (SIGABRT, an abort or an assertion)"}});
constexpr std::chrono::milliseconds kWatchPeriod{50};
/// How long a callback may hold up a Ctrl-C.
constexpr double kInterruptGraceSeconds = 0.5;

std::recursive_mutex game_mutex;
std::atomic<CrashGuard*> present_guard{nullptr};
/// Keeps a guard alive while the watchdog looks at it.
std::mutex watch_mutex;
pid_t guarded_process = 0;
int guard_depth = 0;
std::array<struct sigaction, kFatalSignals.size()> actions_before{};
stack_t stack_before{};
/// The handler needs a stack of its own, for when the game has overflowed the thread's.
std::array<char, 1U << 17U> handler_stack;

extern "C" void on_fatal_signal(int number) {
  const CrashGuard* guard = present_guard.load();
  for (const FatalSignal& signal : kFatalSignals) {
    if (guard != nullptr && signal.number == number) guard->end_process(signal.what);
  }
}

/// A child that the game has forked may end as it likes.
void blame_game_for_exit(std::string_view what) {
  const CrashGuard* guard = present_guard.load();
  if (guard != nullptr && getpid() == guarded_process) guard->end_process(what);
}

extern "C" void on_exit_in_game() {
  static_cast<void>(std::fflush(stdout));
  blame_game_for_exit("called exit()");
}

extern "C" void on_quick_exit_in_game() { blame_game_for_exit("called quick_exit()"); }

extern "C" void divert_output() {
  static_cast<void>(std::fflush(stdout));
  dup2(STDERR_FILENO, STDOUT_FILENO);
}

void catch_fatal_signals() {
  stack_t stack{};
  stack.ss_sp = handler_stack.data();
  stack.ss_size = handler_stack.size();
  sigaltstack(&stack, &stack_before);
  struct sigaction action{};
  action.sa_handler = on_fatal_signal;
  action.sa_flags = SA_ONSTACK;
  for (std::size_t index = 0; index < kFatalSignals.size(); ++index) {
    sigaction(kFatalSignals[index].number, &action, &actions_before[index]);
  }
}

void release_fatal_signals() {
  for (std::size_t index = 0; index < kFatalSignals.size(); ++index) {
    sigaction(kFatalSignals[index].number, &actions_before[index], nullptr);
  }
  sigaltstack(&stack_before, nullptr);
}

}  // namespace

#ifdef __linux__
void exit_at_once(int code) {
  for (;;) syscall(SYS_exit_group, code);
}

// These two run no handlers, so a game could end a run with code 0 and no figures. The program's own definitions come
// before the C library's for every library that it loads.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-*)
extern "C" [[gnu::visibility("default"), gnu::used]] void _exit(int code) {
  // A second Ctrl-C leaves this way too.
  if (!interrupt_requested()) blame_game_for_exit("called _exit()");
  exit_at_once(code);
}

extern "C" [[gnu::visibility("default"), gnu::used]] void _Exit(int code) noexcept { _exit(code); }
// NOLINTEND(bugprone-reserved-identifier, readability-*)
#else
void exit_at_once(int code) { std::_Exit(code); }
#endif

void divert_output_at_exit() { static_cast<void>(std::atexit(divert_output)); }

void keep_from_children(int descriptor) { fcntl(descriptor, F_SETFD, FD_CLOEXEC); }

bool write_to_descriptor(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
  return true;
}

CrashGuard::CrashGuard(const GuardOptions& options, LastWords last_words)
    : one_thread_(game_mutex), outermost_(guard_depth++ == 0), options_(options), last_words_(std::move(last_words)) {
  if (!outermost_) return;
  real_output_ = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  divert_output();
  if (!options_.enabled) return;
  if (guarded_process == 0) {
    std::thread(watch).detach();
    guarded_process = getpid();
    static_cast<void>(std::atexit(on_exit_in_game));
    static_cast<void>(std::at_quick_exit(on_quick_exit_in_game));
    // What a game prints just before it crashes is worth seeing.
    static std::array<char, BUFSIZ> line;
    static_cast<void>(std::setvbuf(stdout, line.data(), _IOLBF, line.size()));
  }
  present_guard = this;
  catch_fatal_signals();
}

CrashGuard::~CrashGuard() {
  --guard_depth;
  if (!outermost_) return;
  if (options_.enabled) {
    release_fatal_signals();
    const std::scoped_lock lock(watch_mutex);
    present_guard = nullptr;
  }
  static_cast<void>(std::fflush(stdout));
  if (real_output_ < 0) return;
  dup2(real_output_, STDOUT_FILENO);
  close(real_output_);
}

void CrashGuard::watch() {
  for (;;) {
    std::this_thread::sleep_for(kWatchPeriod);
    const std::scoped_lock lock(watch_mutex);
    if (CrashGuard* guard = present_guard.load()) guard->look_for_hang();
  }
}

// It counts its own looks and not the clock, so that a stopped process or a sleeping laptop is no hang.
void CrashGuard::look_for_hang() {
  const std::tuple seen{watched_.callback.load(), watched_.tick.load(), watched_.seed.load()};
  const bool stuck = std::get<0>(seen) != nullptr && seen == last_seen_;
  stuck_seconds_ = stuck ? stuck_seconds_ + std::chrono::duration<double>(kWatchPeriod).count() : 0;
  last_seen_ = seen;
  if (stuck_seconds_ >= kInterruptGraceSeconds && interrupt_requested()) exit_at_once(kExitInterrupted);
  if (stuck_seconds_ < options_.timeout_seconds) return;
  // The game may be stuck with the heap's lock, so nothing here may allocate.
  std::array<char, 96> what{};
  const auto written =
      fmt::format_to_n(what.data(), what.size(), "hung (for over {} s, the --game-timeout)", options_.timeout_seconds);
  end_process({what.data(), written.out});
}

void CrashGuard::end_process(std::string_view what) const {
  static std::atomic_flag speaking;
  while (speaking.test_and_set()) pause();
  const char* callback = watched_.callback.load();
  std::array<char, 256> line{};
  const char* end = nullptr;
  if (callback != nullptr && !is_called_in_a_run(callback)) {
    end = fmt::format_to_n(line.data(), line.size(), "the game {} in {}", what, callback).out;
  } else {
    end = fmt::format_to_n(line.data(), line.size(), "the game {} {} {} at tick {}, seed {}", what,
                           callback != nullptr ? "in" : "between",
                           callback != nullptr ? callback : "callbacks, perhaps from memory that one of them damaged,",
                           watched_.tick.load(), watched_.seed.load())
              .out;
  }
  for (const std::string_view text : {std::string_view(last_words_.before), std::string_view(line.data(), end),
                                      std::string_view(last_words_.after), std::string_view("\n")}) {
    write_to_descriptor(last_words_.descriptor, text);
  }
  exit_at_once(kExitOutsideFailure);
}

}  // namespace netplay
