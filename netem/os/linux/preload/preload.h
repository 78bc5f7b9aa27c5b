#pragma once

// This folder is the library that is preloaded into every program on the virtual clock. It replaces the C library's
// functions for time, waiting and random numbers. It is called from signal handlers and from inside allocators, and
// the program may not be C++, so it throws nothing and uses only the header-only parts of the C++ library.

#include <sys/epoll.h>
#include <sys/time.h>

#include <algorithm>
#include <cerrno>
#include <ctime>

#include "netem/os/linux/clock_memory.h"

/// Starts the definition of `replaced_NAME`, which programs get in place of the C library's function NAME.
#define NETPLAY_REPLACE(result, name, ...)                                                      \
  extern "C" [[gnu::visibility("default")]] result replaced_##name(__VA_ARGS__) __asm__(#name); \
  extern "C" result replaced_##name(__VA_ARGS__)
/// The C library's own function of this name.
#define NETPLAY_ORIGINAL(name) reinterpret_cast<decltype(&::name)>(netplay::original<#name>())

namespace netplay {

template <std::size_t kSize>
struct FunctionName {  ///< A string literal as a template argument.
  constexpr FunctionName(const char (&name)[kSize]) { std::copy_n(name, kSize, text.data()); }  // NOLINT(*-c-arrays)
  std::array<char, kSize> text{};
};
void* find_original(const char* name);  ///< Looks a function up in the libraries that were loaded after this one.
/// Each function is looked up at start-up, because a lookup takes a lock that a waiting thread might hold later.
template <FunctionName kName>
inline void* const kOriginal = find_original(kName.text.data());
template <FunctionName kName>
void* original() {  ///< The address of the C library's function. Other libraries may call this before our start-up.
  return kOriginal<kName> != nullptr ? kOriginal<kName> : find_original(kName.text.data());
}

// process.cpp

ClockMemory& clock_memory();      ///< The memory that is shared with netplay. The first call maps it.
ProgramMemory& program_memory();  ///< This program's part of the shared memory.
/// Tells netplay why the program cannot run on the clock, and exits. `reason` continues a sentence about the program.
[[noreturn]] void give_up(const char* reason);
inline int fail_with(int error) {  ///< Sets `errno`, and returns -1.
  errno = error;
  return -1;
}

// clocks.cpp

Nanos now_ns();  ///< The virtual time, which starts at 0. This also tells netplay that the program is running.
/// The deadline of a wait with this relative time limit. It is kNever if there is no limit.
Nanos deadline_after(const timespec* limit);
/// The deadline of a wait with this absolute time limit on any clock. It is kNever if there is no limit.
Nanos deadline_at(const timespec* limit);
Nanos to_nanos(const timespec& time);  ///< Converts a time. The result is at most kNever.
inline timespec to_timespec(Nanos time_ns) { return {time_ns / kSecond, time_ns % kSecond}; }
inline timespec to_timespec(const timeval& time) { return {time.tv_sec, time.tv_usec * kMicrosecond}; }
inline timeval to_timeval(Nanos time_ns) { return {time_ns / kSecond, time_ns % kSecond / kMicrosecond}; }
inline bool is_valid(const timespec& time) { return time.tv_sec >= 0 && time.tv_nsec >= 0 && time.tv_nsec < kSecond; }

// wait.cpp

/// Exists while this thread is in a call that may block. At the deadline netplay sends kDeadlineSignal, which makes
/// the call fail with EINTR. The call itself must have no time limit, because the kernel counts real time.
class Wait {
 public:
  explicit Wait(Nanos deadline_ns);  ///< With kNever, the wait has no time limit.
  Wait(const Wait&) = delete;
  Wait& operator=(const Wait&) = delete;
  ~Wait();

  /// Whether a call that returned `result` was interrupted because its deadline has come.
  bool timed_out(long result) const { return result < 0 && errno == EINTR && now_ns() >= deadline_ns_; }
  /// An absolute time limit for a glibc function that restarts its futex after a signal, as pthread_cond_timedwait
  /// does. The limit is far in the future, and the signal moves it into the past.
  static const timespec* movable_limit();

 private:
  Nanos started_ns_ = now_ns();
  Nanos deadline_ns_;
  /// The deadline of a wait that a signal handler interrupted to start this one, or left by longjmp. Otherwise kNever.
  Nanos outer_deadline_ns_;
  bool owns_entry_ = false;  ///< Whether this wait claimed the thread's entry in ProgramMemory::waits.
};

void handle_deadline_signal();  ///< Installs the handler of kDeadlineSignal.
void forget_thread_ids();       ///< Call this in the child of a fork, whose ids differ from the parent's.
void announce_blocking();       ///< Wakes netplay to look whether the program is idle, as this thread may now block.
void pause_until(Nanos deadline_ns);  ///< Lets netplay and time move on. It keeps `errno`, and a signal may end it.
void count_clock_read();              ///< Notes a reading of the clock. A thread that spins is made to sleep.
void count_empty_poll();              ///< Notes a call that found nothing to do. A thread that spins is made to sleep.
void count_work();                    ///< Notes that the thread has sent or printed something, and so does not spin.
void count_write(std::size_t bytes);  ///< Notes output. After much of it, this pauses for netplay to read it.
Nanos time_spent_spinning_ns();       ///< For how long this process has been made to sleep in spin loops.

/// Runs a call such as poll, which returns how many things are ready. `call(true)` must block with no time limit, and
/// `call(false)` must not block.
int wait_for_events(Nanos deadline_ns, const auto& call) {
  if (deadline_ns <= now_ns()) {
    const int ready = call(false);
    if (ready <= 0) count_empty_poll();
    return ready;
  }
  const int error = errno;
  const Wait wait(deadline_ns);
  const int ready = call(true);
  if (!wait.timed_out(ready)) return ready;
  errno = error;
  return call(false);
}

// sleeps.cpp

/// Does what epoll_pwait2 does, which glibc declares only since version 2.35.
int wait_on_epoll(int epoll, epoll_event* events, int count, const timespec* limit, const sigset_t* mask);

// timers.cpp

void forget_timer_descriptors(long first, long last);  ///< Stops each timerfd in a range that is being closed.
void forget_timers();                                  ///< Call this in the child of a fork, which inherits no timers.

// random.cpp

void seed_process();                                    ///< Gives this process random numbers of its own.
void fill_with_random(void* buffer, std::size_t size);  ///< Writes the next seeded random bytes.
bool is_random_device(int descriptor);                  ///< Whether it is /dev/random or /dev/urandom.

// node.cpp

/// Whether the code at `caller` is V8 timing its own work. Node 22 does that for each object that its collector marks.
bool is_v8_timing_itself(const void* caller);

// cycle_counter.cpp

void trap_cycle_counter(bool traps);  ///< Starts or stops noting whether this thread reads the cycle counter.
void return_fault_handler();          ///< Stops the trap, and gives SIGSEGV back to the program.

// system_calls.cpp

void catch_raw_clock_reads(char** arguments);  ///< Answers code that reads the time without the C library.

}  // namespace netplay
