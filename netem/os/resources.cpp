#include "netem/os/resources.h"

#include <algorithm>

namespace netplay {

double memory_limit_bytes() {
  const std::uint64_t group_limit = uv_get_constrained_memory();
  return static_cast<double>(
      std::min({uv_get_total_memory(), group_limit > 0 ? group_limit : UINT64_MAX, own_memory_limit_bytes()}));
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

}  // namespace netplay
