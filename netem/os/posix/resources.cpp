#include "netem/os/resources.h"

#include <sys/resource.h>
#ifdef __linux__
#include <linux/sock_diag.h>
#endif

#include <algorithm>
#include <array>
#include <ctime>
#include <fstream>
#include <memory>
#include <sstream>

#include "netem/base/error.h"

namespace netplay {

std::uint64_t own_memory_limit_bytes() {
  std::uint64_t limit = UINT64_MAX;
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit cap{};
    if (getrlimit(resource, &cap) == 0) limit = std::min<std::uint64_t>(limit, cap.rlim_cur);
  }
  return limit;
}

void ask_for_fine_timers() {}

std::uint64_t packets_dropped_at([[maybe_unused]] const uv_handle_t& socket) {
#ifdef __linux__
  std::array<std::uint32_t, SK_MEMINFO_VARS> counts{};
  socklen_t size = sizeof counts;
  uv_os_fd_t descriptor{};
  if (uv_fileno(&socket, &descriptor) == 0 && getsockopt(descriptor, SOL_SOCKET, SO_MEMINFO, counts.data(), &size) == 0)
    return counts[SK_MEMINFO_DROPS];
#endif
  return 0;
}

void avoid_tcp_timers([[maybe_unused]] const uv_handle_t& socket) {
#ifdef __linux__
  const int on = 1;
  uv_os_fd_t descriptor{};
  if (uv_fileno(&socket, &descriptor) != 0) return;
  setsockopt(descriptor, IPPROTO_TCP, TCP_QUICKACK, &on, sizeof on);
  setsockopt(descriptor, IPPROTO_TCP, TCP_CONGESTION, "reno", 4);
#endif
}

bool has_pending_reset(const uv_handle_t& socket) {
  int error = 0;
  socklen_t size = sizeof error;
  uv_os_fd_t descriptor{};
  return uv_fileno(&socket, &descriptor) == 0 && getsockopt(descriptor, SOL_SOCKET, SO_ERROR, &error, &size) == 0 &&
         error == ECONNRESET;
}

#ifdef __linux__

std::string loopback_with_open_port(std::uint16_t port, bool is_tcp) {
  constexpr std::string_view kListening = "0A";
  constexpr std::string_view kLoopbackV6 = "00000000000000000000000001000000";
  for (const char* version : {"", "6"}) {
    std::ifstream table(fmt::format("/proc/net/{}{}", is_tcp ? "tcp" : "udp", version));
    for (std::string row; std::getline(table, row);) {
      std::string local;
      std::string state;
      std::istringstream(row) >> local >> local >> state >> state;
      if (local.ends_with(fmt::format(":{:04X}", port)) && (!is_tcp || state == kListening))
        return local.starts_with(kLoopbackV6) ? "[::1]" : "127.0.0.1";
    }
  }
  return "";
}

#else

// Rows are like "tcp4 0 0 127.0.0.1.7777 *.* LISTEN".
std::string loopback_with_open_port(std::uint16_t port, bool is_tcp) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> table(
      popen(is_tcp ? "/usr/sbin/netstat -an -p tcp" : "/usr/sbin/netstat -an -p udp", "r"), pclose);
  for (std::array<char, 512> row{}; table && std::fgets(row.data(), row.size(), table.get()) != nullptr;) {
    std::string protocol;
    std::string local;
    std::string state;
    std::istringstream(row.data()) >> protocol >> local >> local >> local >> state >> state;
    if (local.ends_with(fmt::format(".{}", port)) && (!is_tcp || state == "LISTEN"))
      return protocol.ends_with("p6") ? "[::1]" : "127.0.0.1";
  }
  return "";
}

#endif

Nanos this_thread_cpu_ns() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * kSecond + now.tv_nsec;
}

}  // namespace netplay
