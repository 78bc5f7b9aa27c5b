#include "netem/os/resources.h"

#include <sys/resource.h>
#include <uv.h>

#include <algorithm>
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

Nanos this_thread_cpu_ns() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * kSecond + now.tv_nsec;
}

}  // namespace netplay
