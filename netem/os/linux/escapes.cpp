#include "netem/os/linux/escapes.h"

#include <sys/stat.h>
#include <sys/syscall.h>

#include <fstream>
#include <sstream>

#include "netem/os/linux/clock_memory.h"
#include "netem/os/linux/proc_file.h"
#include "netem/text/text.h"

namespace netplay {
namespace {

/// How a system call is given its time limit.
enum class Limit : std::uint8_t { kAlways, kPointer, kMilliseconds };

struct TimedCall {
  long number;
  const char* name;
  Limit limit;
  std::size_t argument = 0;  ///< The index of the argument that has the limit.
};

constexpr auto kTimedCalls = std::to_array<TimedCall>({
    {SYS_nanosleep, "nanosleep", Limit::kAlways},
    {SYS_clock_nanosleep, "clock_nanosleep", Limit::kAlways},
    {SYS_io_uring_enter, "io_uring_enter", Limit::kAlways},
    {SYS_futex, "futex", Limit::kPointer, 3},
    {kFutexWaitvCall, "futex_waitv", Limit::kPointer, 3},
    {SYS_ppoll, "ppoll", Limit::kPointer, 2},
    {SYS_pselect6, "pselect6", Limit::kPointer, 4},
    {SYS_epoll_pwait, "epoll_pwait", Limit::kMilliseconds, 3},
    {kEpollPwait2Call, "epoll_pwait2", Limit::kPointer, 3},
    {SYS_rt_sigtimedwait, "rt_sigtimedwait", Limit::kPointer, 2},
    {SYS_semtimedop, "semtimedop", Limit::kPointer, 3},
    {SYS_mq_timedreceive, "mq_timedreceive", Limit::kPointer, 4},
    {SYS_mq_timedsend, "mq_timedsend", Limit::kPointer, 4},
    {SYS_io_getevents, "io_getevents", Limit::kPointer, 4},
    {SYS_io_pgetevents, "io_pgetevents", Limit::kPointer, 4},
#ifdef __x86_64__
    {SYS_poll, "poll", Limit::kMilliseconds, 2},
    {SYS_select, "select", Limit::kPointer, 4},
    {SYS_epoll_wait, "epoll_wait", Limit::kMilliseconds, 3},
#endif
});

}  // namespace

std::string command_name_of(int process) {
  return printable(trim(ProcFile(fmt::format("/proc/{}/comm", process)).read()));
}

std::string why_library_is_missing(int process, std::string_view library_name) {
  std::ifstream maps(fmt::format("/proc/{}/maps", process));
  const bool is_forbidden = !maps && (errno == EACCES || errno == EPERM);
  bool has_memory = false;
  bool has_loader = false;
  for (std::string line; std::getline(maps, line); has_memory = true) {
    if (line.find(library_name) != std::string::npos) return "";
    has_loader |= line.find("/ld-") != std::string::npos;
  }
  if (!has_memory && !is_forbidden) return "";
  struct stat file{};
  stat(fmt::format("/proc/{}/exe", process).c_str(), &file);
  if (is_forbidden || (file.st_mode & (S_ISUID | S_ISGID)) != 0)
    return "is setuid or has other privileges, so it does not load netplay's clock library";
  if (!has_loader) return "is statically linked, so it cannot load netplay's clock library";
  return "did not load netplay's clock library: it was started without LD_PRELOAD or as another user, or is not a "
         "64-bit glibc program";
}

std::string describe_real_wait(int process, int thread) {
  // The file has the call's number, and then its arguments in hexadecimal.
  std::istringstream call{std::string(ProcFile(fmt::format("/proc/{}/task/{}/syscall", process, thread)).read())};
  long number = -1;
  std::array<std::uint64_t, 6> arguments{};
  call >> number >> std::hex;
  for (std::uint64_t& argument : arguments) call >> argument;
  const auto timed = std::ranges::find(std::span(kTimedCalls), number, &TimedCall::number);
  if (!call || timed == std::span(kTimedCalls).end()) return "";
  const std::uint64_t limit = arguments.at(timed->argument);
  if (timed->limit == Limit::kPointer && limit == 0) return "";
  if (timed->limit == Limit::kMilliseconds && static_cast<int>(limit) <= 0) return "";
  return fmt::format("waits for real time in {}, by a raw system call or a function that netplay does not replace",
                     timed->name);
}

}  // namespace netplay
