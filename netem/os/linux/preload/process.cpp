// Attaches a process to netplay's clock, and keeps the library's signals out of the program's hands.

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "netem/os/linux/preload/preload.h"

namespace netplay {
namespace {

ClockMemory* shared_memory = nullptr;
ProgramMemory* own_memory = nullptr;

void map_memory() {
  const char* variable = std::getenv(kClockVariable);  // NOLINT(concurrency-mt-unsafe): no other thread exists yet.
  if (variable == nullptr) give_up("was started without the variable NETPLAY_CLOCK");
  char* path = nullptr;
  const std::size_t index = std::strtoul(variable, &path, 10);
  const int file = open(path + 1, O_RDWR | O_CLOEXEC);
  void* mapped = mmap(nullptr, ClockMemory::bytes_for(index + 1), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (mapped == MAP_FAILED) give_up("may not open netplay's shared memory");
  close(file);
  shared_memory = static_cast<ClockMemory*>(mapped);
  own_memory = &shared_memory->program(index);
  handle_deadline_signal();
  seed_process();
}

[[gnu::constructor]] void attach(int /*count*/, char** arguments) {
  clock_memory();
  catch_raw_clock_reads(arguments);
  pthread_atfork(nullptr, nullptr, [] {
    forget_thread_ids();
    forget_timers();
    seed_process();
  });
}

bool is_reserved(int signal) { return signal == kDeadlineSignal || signal == SIGSYS; }

}  // namespace

void* find_original(const char* name) {
  // On x86-64, dlsym may return condition variables as they were before glibc 2.3.2.
  void* newer = std::string_view(name).starts_with("pthread_cond_") ? dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2") : nullptr;
  return newer != nullptr ? newer : dlsym(RTLD_NEXT, name);
}

ClockMemory& clock_memory() {
  if (shared_memory == nullptr) map_memory();
  return *shared_memory;
}

ProgramMemory& program_memory() {
  clock_memory();
  return *own_memory;
}

void give_up(const char* reason) {
  if (own_memory != nullptr)
    std::string_view(reason).copy(own_memory->why_refused.data(), own_memory->why_refused.size() - 1);
  dprintf(STDERR_FILENO, "%s cannot run on netplay's virtual clock, because it %s; use --clock real\n",
          program_invocation_short_name, reason);
  _exit(126);
}

NETPLAY_REPLACE(int, sigaction, int signal, const struct sigaction* action, struct sigaction* old_action) {
  if (signal == SIGSEGV) return_fault_handler();
  if (action == nullptr || is_reserved(signal)) return NETPLAY_ORIGINAL(sigaction)(signal, nullptr, old_action);
  // The handler may read the time in a way that the kernel traps, which is fatal while the trap's signal is blocked.
  struct sigaction unblocked = *action;
  sigdelset(&unblocked.sa_mask, SIGSYS);
  sigdelset(&unblocked.sa_mask, SIGSEGV);
  return NETPLAY_ORIGINAL(sigaction)(signal, &unblocked, old_action);
}

NETPLAY_REPLACE(sighandler_t, signal, int number, sighandler_t handler) {
  if (number == SIGSEGV) return_fault_handler();
  return is_reserved(number) ? SIG_DFL : NETPLAY_ORIGINAL(signal)(number, handler);
}

// In strict ISO C, `signal` is this function.
NETPLAY_REPLACE(sighandler_t, __sysv_signal, int number, sighandler_t handler) {
  return is_reserved(number) ? SIG_DFL : NETPLAY_ORIGINAL(__sysv_signal)(number, handler);
}

NETPLAY_REPLACE(sighandler_t, sysv_signal, int number, sighandler_t handler) {
  return replaced___sysv_signal(number, handler);
}

}  // namespace netplay
