#pragma once

#include <uv.h>

#include <string>

#include "netem/base/time.h"

namespace netplay {

/// The least of the machine's memory and of this process's limits.
double memory_limit_bytes();
std::uint64_t own_memory_limit_bytes();

/// Windows wakes a process every 15.6 ms unless it asks for better.
void ask_for_fine_timers();

/// How many datagrams the system has dropped because the socket was full. 0 where it does not say: all but Linux.
std::uint64_t datagrams_dropped_at(uv_os_fd_t socket);

/// Whether a connection was reset, and no call has yet said so.
bool has_pending_reset(uv_os_fd_t socket);

/// Over all the machine's cores, since it started.
struct MachineTimes {
  double busy_ms = 0;
  double all_ms = 0;
};
MachineTimes machine_times();

/// The address on loopback, such as 127.0.0.1, at which some program has this port open. Empty if none has. It asks the
/// system, since a packet or a connection could upset that program.
std::string loopback_with_open_port(std::uint16_t port, bool is_tcp);

/// Windows counts it in steps of 15.6 ms, so there this is the wall clock.
Nanos this_thread_cpu_ns();

/// Reading this clock can cost more than a small tick, so one more reading measures that cost and takes it off.
Nanos cpu_time_of(const auto& work) {
  const Nanos before_ns = this_thread_cpu_ns();
  work();
  const Nanos after_ns = this_thread_cpu_ns();
  return (after_ns - before_ns) - (this_thread_cpu_ns() - after_ns);
}

}  // namespace netplay
