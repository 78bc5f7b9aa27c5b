// System calls that a program makes through syscall(), and readings of the time that bypass the C library altogether.

#include <elf.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/futex.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <ucontext.h>
#include <unistd.h>

#include <bit>
#include <utility>

#include "netem/os/linux/preload/preload.h"

namespace netplay {
namespace {

using Arguments = std::array<long, 6>;

long original_call(long number, const Arguments& with) {
  return NETPLAY_ORIGINAL(syscall)(number, with[0], with[1], with[2], with[3], with[4], with[5]);
}

/// Calls a C library function, which this library has replaced, with the arguments of a system call.
template <typename Result, typename... Parameters>
long call_with(Result (*function)(Parameters...), const Arguments& arguments) {
  const auto convert = []<typename Type>(long argument) {
    if constexpr (std::is_pointer_v<Type>)
      return std::bit_cast<Type>(argument);
    else
      return static_cast<Type>(argument);
  };
  return [&]<std::size_t... kIndex>(std::index_sequence<kIndex...> /*indices*/) {
    return function(convert.template operator()<Parameters>(arguments[kIndex])...);
  }(std::index_sequence_for<Parameters...>());
}

long futex(Arguments arguments) {
  const int operation = static_cast<int>(arguments[1]) & FUTEX_CMD_MASK;
  if (operation != FUTEX_WAIT && operation != FUTEX_WAIT_BITSET) return original_call(SYS_futex, arguments);
  const auto* limit = std::bit_cast<const timespec*>(std::exchange(arguments[3], 0));
  const Nanos deadline_ns = operation == FUTEX_WAIT ? deadline_after(limit) : deadline_at(limit);
  return wait_for_events(deadline_ns, [&](bool blocks) {
    if (blocks) return static_cast<int>(original_call(SYS_futex, arguments));
    const bool has_changed = *std::bit_cast<const std::atomic<int>*>(arguments[0]) != static_cast<int>(arguments[2]);
    return fail_with(has_changed ? EAGAIN : ETIMEDOUT);
  });
}

long virtual_call(long number, const Arguments& arguments) {
  switch (number) {
    case SYS_futex:
      return futex(arguments);
    case SYS_clock_gettime:
      return call_with(clock_gettime, arguments);
    case SYS_gettimeofday:
      return call_with(gettimeofday, arguments);
    case SYS_nanosleep:
      return call_with(nanosleep, arguments);
    case SYS_clock_nanosleep: {
      const long error = call_with(clock_nanosleep, arguments);
      return error == 0 ? 0 : fail_with(static_cast<int>(error));
    }
    case SYS_ppoll:
      return call_with(ppoll, arguments);
    case SYS_epoll_pwait:
      return call_with(epoll_pwait, arguments);
    case kEpollPwait2Call:
      return call_with(wait_on_epoll, arguments);
    case SYS_timerfd_create:
      return call_with(timerfd_create, arguments);
    case SYS_timerfd_settime:
      return call_with(timerfd_settime, arguments);
    case SYS_timerfd_gettime:
      return call_with(timerfd_gettime, arguments);
    case SYS_getrandom:
      return call_with(getrandom, arguments);
    case SYS_close:
      forget_timer_descriptors(arguments[0], arguments[0]);
      break;
    // io_uring waits in real time. Runtimes do without it if the kernel lacks it, as they must in most containers.
    case SYS_io_uring_setup:
      return fail_with(ENOSYS);
#ifdef __x86_64__
    case SYS_time:
      return call_with(time, arguments);
    case SYS_poll:
      return call_with(poll, arguments);
    case SYS_select:
      return call_with(select, arguments);
    case SYS_epoll_wait:
      return call_with(epoll_wait, arguments);
#endif
    default:
      break;
  }
  return original_call(number, arguments);
}

#ifdef __x86_64__
constexpr std::uint32_t kArchitecture = AUDIT_ARCH_X86_64;
constexpr std::uint32_t kTimeCall = SYS_time;
Arguments arguments_in(const mcontext_t& registers) { return {registers.gregs[REG_RDI], registers.gregs[REG_RSI]}; }
void set_result(mcontext_t& registers, long result) { registers.gregs[REG_RAX] = result; }
#else
constexpr std::uint32_t kArchitecture = AUDIT_ARCH_AARCH64;
constexpr std::uint32_t kTimeCall = SYS_gettimeofday;
Arguments arguments_in(const mcontext_t& registers) {
  return {static_cast<long>(registers.regs[0]), static_cast<long>(registers.regs[1])};
}
void set_result(mcontext_t& registers, long result) { registers.regs[0] = static_cast<std::uint64_t>(result); }
#endif

void answer_trapped_call(int /*signal*/, siginfo_t* details, void* context) {
  mcontext_t& registers = static_cast<ucontext_t*>(context)->uc_mcontext;
  const int error = errno;
  count_empty_poll();
  const long result = virtual_call(details->si_syscall, arguments_in(registers));
  set_result(registers, result < 0 ? -errno : result);
  errno = error;
}

/// Has the kernel send SIGSYS for a system call that reads the time. Child processes inherit the filter.
void install_filter() {
  auto steps = std::to_array<sock_filter>({
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, arch)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, kArchitecture, 0, 4),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clock_gettime, 3, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_gettimeofday, 2, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, kTimeCall, 1, 0),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
  });
  const sock_fprog filter{static_cast<unsigned short>(steps.size()), steps.data()};
  prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L);
  NETPLAY_ORIGINAL(syscall)(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, &filter);
}

/// The vDSO gives the real time without a system call. Code that looks for it, and does not find it, makes the call.
void hide_vdso(char** arguments) {
  // The stack has the arguments, the environment and the auxiliary vector. unsetenv may have left extra nulls.
  char** at = arguments;
  while (*at++ != nullptr) continue;
  while (*at != nullptr) ++at;
  while (*at == nullptr) ++at;
  for (auto* entry = reinterpret_cast<Elf64_auxv_t*>(at); entry->a_type != AT_NULL; ++entry)
    if (entry->a_type == AT_SYSINFO_EHDR) entry->a_type = AT_IGNORE;
}

}  // namespace

void catch_raw_clock_reads(char** arguments) {
  struct sigaction action{};
  action.sa_sigaction = answer_trapped_call;
  action.sa_flags = SA_SIGINFO | SA_NODEFER;
  NETPLAY_ORIGINAL(sigaction)(SIGSYS, &action, nullptr);
  hide_vdso(arguments);
  if (program_memory().process_count == 1) install_filter();
}

// syscall() takes a variable number of arguments, which both supported processors pass like six fixed ones.
NETPLAY_REPLACE(long, syscall, long number, long first, long second, long third, long fourth, long fifth, long sixth) {
  return virtual_call(number, {first, second, third, fourth, fifth, sixth});
}

}  // namespace netplay
