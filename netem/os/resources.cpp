#include "netem/os/resources.h"

#include <sys/resource.h>
#include <uv.h>
#ifdef __linux__
#include <linux/sock_diag.h>
#endif

#include <algorithm>
#include <array>
#include <ctime>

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

Nanos this_thread_cpu_ns() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * kSecond + now.tv_nsec;
}

}  // namespace netplay
