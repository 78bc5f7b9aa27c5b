#include "netem/os/resources.h"

#include <sys/resource.h>
#include <uv.h>
#ifdef __linux__
#include <linux/sock_diag.h>
#endif

#include <algorithm>
#include <array>
#include <ctime>
#include <fstream>
#include <sstream>

#include "netem/base/error.h"

namespace netplay {

double memory_limit_bytes() {
  auto limit = static_cast<double>(uv_get_total_memory());
  if (const std::uint64_t group_limit = uv_get_constrained_memory(); group_limit > 0)
    limit = std::min(limit, static_cast<double>(group_limit));
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit cap{};
    if (getrlimit(resource, &cap) == 0) limit = std::min(limit, static_cast<double>(cap.rlim_cur));
  }
  return limit;
}

void raise_open_file_limit() {
  // Room for the most players, and no more than macOS grants.
  constexpr rlim_t kEnough = 10'240;
  rlimit files{};
  if (getrlimit(RLIMIT_NOFILE, &files) != 0) return;
  files.rlim_cur = std::max(files.rlim_cur, std::min(files.rlim_max, kEnough));
  setrlimit(RLIMIT_NOFILE, &files);
}

std::uint64_t datagrams_dropped_at([[maybe_unused]] int socket) {
#ifdef __linux__
  std::array<std::uint32_t, SK_MEMINFO_VARS> counts{};
  socklen_t size = sizeof counts;
  if (getsockopt(socket, SOL_SOCKET, SO_MEMINFO, counts.data(), &size) == 0) return counts[SK_MEMINFO_DROPS];
#endif
  return 0;
}

bool has_pending_reset(int socket) {
  int error = 0;
  socklen_t size = sizeof error;
  return getsockopt(socket, SOL_SOCKET, SO_ERROR, &error, &size) == 0 && error == ECONNRESET;
}

MachineTimes machine_times() {
  uv_cpu_info_t* cores = nullptr;
  int count = 0;
  MachineTimes times;
  if (uv_cpu_info(&cores, &count) < 0) return times;
  for (int core = 0; core < count; ++core) {
    const uv_cpu_times_s& spent = cores[core].cpu_times;
    const std::uint64_t busy_ms = spent.user + spent.nice + spent.sys + spent.irq;
    times.busy_ms += static_cast<double>(busy_ms);
    times.all_ms += static_cast<double>(busy_ms + spent.idle);
  }
  uv_free_cpu_info(cores, count);
  return times;
}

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

Nanos this_thread_cpu_ns() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * kSecond + now.tv_nsec;
}

}  // namespace netplay
