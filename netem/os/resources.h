#pragma once

#include "netem/base/time.h"

namespace netplay {

/// The least of the machine's memory and of this process's limits.
double memory_limit_bytes();

Nanos this_thread_cpu_ns();

/// Reading this clock can cost more than a small tick, so one more reading measures that cost and takes it off.
Nanos cpu_time_of(const auto& work) {
  const Nanos before_ns = this_thread_cpu_ns();
  work();
  const Nanos after_ns = this_thread_cpu_ns();
  return (after_ns - before_ns) - (this_thread_cpu_ns() - after_ns);
}

}  // namespace netplay
