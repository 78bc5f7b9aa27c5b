#pragma once

#include "netem/base/time.h"

namespace netplay {

/// The least of the machine's memory and of this process's limits.
double memory_limit_bytes();

/// As far as the system lets this process.
void raise_open_file_limit();

/// How many datagrams the system has dropped because the socket was full. 0 where it does not say: all but Linux.
std::uint64_t datagrams_dropped_at(int socket);

Nanos this_thread_cpu_ns();

/// Reading this clock can cost more than a small tick, so one more reading measures that cost and takes it off.
Nanos cpu_time_of(const auto& work) {
  const Nanos before_ns = this_thread_cpu_ns();
  work();
  const Nanos after_ns = this_thread_cpu_ns();
  return (after_ns - before_ns) - (this_thread_cpu_ns() - after_ns);
}

}  // namespace netplay
