#pragma once

#include <uv.h>

#include <string>

#include "netem/base/time.h"

namespace netplay {

/// The memory that this process may use: the least of the machine's, its container's and `own_memory_limit_bytes`.
double memory_limit_bytes();
std::uint64_t own_memory_limit_bytes();  ///< This process's own limit, as set by ulimit. UINT64_MAX if there is none.

/// Asks for 1 ms timers on Windows, whose default is 15.6 ms. It does nothing on other systems.
void ask_for_fine_timers();

/// How many packets the system dropped at a socket, because of its full buffer or its filter. Always 0 except on Linux.
std::uint64_t packets_dropped_at(const uv_handle_t& socket);

/// Whether the peer has reset the TCP connection, unreported so far. Asking clears the error. Always false on Windows.
bool has_pending_reset(const uv_handle_t& socket);

/// Makes Linux send a pending ACK now, and stop pacing, since both go by real time. Elsewhere it does nothing.
void avoid_tcp_timers(const uv_handle_t& socket);

/// CPU time summed over all cores since the machine booted.
struct MachineTimes {
  double busy_ms = 0;  ///< The time that the cores spent working.
  double all_ms = 0;   ///< The busy time plus the idle time.
};
MachineTimes machine_times();  ///< Reads the totals now. Both are 0 if the system does not report them.

/// The loopback address, "127.0.0.1" or "[::1]", at which to reach a program that listens on this TCP or UDP port, or
/// "" if none does. It reads the system's socket tables, because a test packet could disturb that program.
std::string loopback_with_open_port(std::uint16_t port, bool is_tcp);

/// The CPU time that this thread has used. Windows counts that in steps of 15.6 ms, so there it is the wall clock.
Nanos this_thread_cpu_ns();

/// The CPU time that `work` takes. The cost of reading the clock, which can exceed a short tick, is subtracted.
Nanos cpu_time_of(const auto& work) {
  const Nanos before_ns = this_thread_cpu_ns();
  work();
  const Nanos after_ns = this_thread_cpu_ns();
  return (after_ns - before_ns) - (this_thread_cpu_ns() - after_ns);
}

}  // namespace netplay
