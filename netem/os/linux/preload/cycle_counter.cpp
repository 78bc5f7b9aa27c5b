// The processor's cycle counter always runs in real time. When netplay asks, the kernel traps it for a moment, to learn
// whether the program reads it. It cannot stay trapped, because the loader of every new program reads it too.

#include <pthread.h>
#include <sys/prctl.h>
#include <ucontext.h>

#include <bit>
#include <cstring>

#include "netem/os/linux/preload/preload.h"

namespace netplay {

#ifdef __x86_64__
namespace {

constinit thread_local bool has_trapped = false;
struct sigaction programs_action;  ///< What the program itself does on SIGSEGV.

void take_fault(int signal, siginfo_t* details, void* context) {
  const auto* code = std::bit_cast<const char*>(static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_RIP]);
  const bool is_counter = has_trapped && details->si_code == SI_KERNEL &&
                          (std::strncmp(code, "\x0f\x31", 2) == 0 || std::strncmp(code, "\x0f\x01\xf9", 3) == 0);
  if (is_counter) {
    program_memory().has_read_cycle_counter = true;
    trap_cycle_counter(false);
  } else if (programs_action.sa_handler == SIG_DFL || programs_action.sa_handler == SIG_IGN) {
    return_fault_handler();
    raise(signal);
  } else {
    programs_action.sa_sigaction(signal, details, context);
  }
}

}  // namespace

void trap_cycle_counter(bool traps) {
  // The child of a vfork shares this variable with its parent, so the variable never goes back to false.
  has_trapped |= traps;
  if (!has_trapped) return;
  struct sigaction action{};
  if (traps && NETPLAY_ORIGINAL(sigaction)(SIGSEGV, nullptr, &action) == 0 && action.sa_sigaction != take_fault) {
    programs_action = action;
    action.sa_sigaction = take_fault;
    action.sa_flags = (action.sa_flags & (SA_ONSTACK | SA_NODEFER | SA_RESTART)) | SA_SIGINFO;
    NETPLAY_ORIGINAL(sigaction)(SIGSEGV, &action, nullptr);
  }
  prctl(PR_SET_TSC, traps ? PR_TSC_SIGSEGV : PR_TSC_ENABLE);
}

void return_fault_handler() {
  trap_cycle_counter(false);
  struct sigaction action{};
  if (NETPLAY_ORIGINAL(sigaction)(SIGSEGV, nullptr, &action) == 0 && action.sa_sigaction == take_fault)
    NETPLAY_ORIGINAL(sigaction)(SIGSEGV, &programs_action, nullptr);
}

// A new thread or program would inherit the trap, and it is fatal while SIGSEGV is blocked. The replacement is in
// assembly, and jumps to the original, because C++ can neither return from vfork nor pass on the arguments of execl.
#define NETPLAY_UNTRAP_BEFORE(name)                                                    \
  extern "C" [[gnu::used]] void* untrap_before_##name() {                              \
    trap_cycle_counter(false);                                                         \
    return original<#name>();                                                          \
  }                                                                                    \
  __asm__(".pushsection .text; .globl " #name "; .type " #name ", @function; " #name   \
          ":"                                                                          \
          "push %rdi; push %rsi; push %rdx; push %rcx; push %r8; push %r9; push %rax;" \
          "call untrap_before_" #name                                                  \
          "; mov %rax, %r11;"                                                          \
          "pop %rax; pop %r9; pop %r8; pop %rcx; pop %rdx; pop %rsi; pop %rdi; jmp *%r11; .popsection");

NETPLAY_UNTRAP_BEFORE(pthread_create)
NETPLAY_UNTRAP_BEFORE(thrd_create)
NETPLAY_UNTRAP_BEFORE(fork)
NETPLAY_UNTRAP_BEFORE(vfork)
NETPLAY_UNTRAP_BEFORE(posix_spawn)
NETPLAY_UNTRAP_BEFORE(posix_spawnp)
NETPLAY_UNTRAP_BEFORE(system)
NETPLAY_UNTRAP_BEFORE(popen)
NETPLAY_UNTRAP_BEFORE(execl)
NETPLAY_UNTRAP_BEFORE(execle)
NETPLAY_UNTRAP_BEFORE(execlp)
NETPLAY_UNTRAP_BEFORE(execv)
NETPLAY_UNTRAP_BEFORE(execve)
NETPLAY_UNTRAP_BEFORE(execvp)
NETPLAY_UNTRAP_BEFORE(execvpe)
NETPLAY_UNTRAP_BEFORE(fexecve)
NETPLAY_UNTRAP_BEFORE(sigprocmask)
NETPLAY_UNTRAP_BEFORE(pthread_sigmask)

#else

void trap_cycle_counter(bool /*traps*/) {}
void return_fault_handler() {}

#endif

}  // namespace netplay
