#pragma once

// The memory that netplay shares with the programs on its virtual clock. All of it starts as zeros.

#include <array>
#include <atomic>
#include <csignal>

#include "netem/base/time.h"
#include "netem/os/connection_key.h"

namespace netplay {

/// The environment variable that holds the program's number, a space, and the path of the shared memory.
constexpr const char* kClockVariable = "NETPLAY_CLOCK";
/// The signal that ends a thread's wait at its deadline. Runtimes take real-time signals from both ends of the range.
constexpr int kDeadlineSignal = 53;
/// The numbers of two system calls that older headers lack. They are the same on x86-64 and arm64.
constexpr long kEpollPwait2Call = 441, kFutexWaitvCall = 449;

struct TimedWait {          ///< A thread that is in a wait with a time limit.
  std::atomic<int> thread;  ///< The thread's id, or 0 if this entry is free.
  int process;              ///< The id of the thread's process.
  Nanos deadline_ns;        ///< When the wait times out. netplay sets it to kNever once it has sent the signal.
};

struct LoggedTcpWrite {       ///< One call that wrote to a TCP socket, or that set TCP_NODELAY on it.
  std::uint64_t total_bytes;  ///< How many bytes the program had written to the connection after the call.
  ConnectionKey connection;
  bool has_nodelay;  ///< Whether the socket had TCP_NODELAY.
  bool is_corked;    ///< Whether TCP_CORK or MSG_MORE joins these bytes to those of the next write.
};

/// The part of the memory for one program: the process that netplay started, and all of its descendants.
struct ProgramMemory {
  std::uint64_t seed;                        ///< The seed of the program's random numbers.
  std::atomic<std::uint32_t> process_count;  ///< How many processes have started. Each gets other random numbers.
  /// 1 ns after the time at which a thread first ran since netplay last saw the program idle, or 0 if none has run.
  std::atomic<Nanos> woke_before_ns;
  std::atomic<int> lookup_count;      ///< How many threads are looking up a host's name. They count as working.
  std::array<char, 128> why_refused;  ///< Why the library has ended a process, as a C string. Empty if it has not.
  bool has_read_cycle_counter;        ///< Whether a thread read the processor's cycle counter while that was trapped.
  std::atomic<std::uint32_t> wait_count;  ///< How many of `waits` have ever been needed at once.
  std::array<TimedWait, 4096> waits;
  std::atomic<std::uint32_t> tcp_write_count;  ///< How many of `tcp_writes` netplay has yet to read.
  std::array<LoggedTcpWrite, 4096> tcp_writes;
};

/// The start of the memory. One ProgramMemory for each program follows it.
struct ClockMemory {
  std::atomic<Nanos> now_ns;  ///< The virtual time. It changes only while every program is idle.
  /// A futex, which is 1 while netplay waits for a program to go idle. A thread clears it when it is about to block.
  std::atomic<std::uint32_t> is_netplay_waiting;
  Nanos traps_cycle_counter_until_ns;  ///< Until this time, threads note whether they read the cycle counter.
  bool logs_tcp_writes;                ///< Whether the programs fill in `tcp_writes`.

  ProgramMemory& program(std::size_t index) { return reinterpret_cast<ProgramMemory*>(this + 1)[index]; }
  static constexpr std::size_t bytes_for(std::size_t program_count) {
    return sizeof(ClockMemory) + program_count * sizeof(ProgramMemory);
  }
};

}  // namespace netplay
