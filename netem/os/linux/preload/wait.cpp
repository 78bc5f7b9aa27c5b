// How a thread waits for a virtual deadline, and how a thread that spins instead of waiting is made to sleep.

#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <utility>

#include "netem/os/linux/preload/preload.h"

namespace netplay {
namespace {

constexpr time_t kFarFutureSeconds = time_t{1} << 33;

// A thread spins if it reads the clock very often without waiting or writing. Real work can do that too: Node reads it
// over 5,000 times while it starts. So the first limit is high. Once a thread is known to spin, the limit is low.
constexpr int kReadsToDetectSpin = 200'000;
constexpr int kReadsBetweenSpinSleeps = 1'000;
constexpr int kReadsForEmptyPoll = 25;  ///< A system call costs about as much as this many readings of the clock.
/// A spinning thread sleeps for an eighth of the time that it has spun so far, within these limits.
constexpr Nanos kMinSpinSleepNs = 10 * kMicrosecond;
constexpr Nanos kMaxSpinSleepNs = 250 * kMicrosecond;

// netplay reads its sockets only while the program is idle. This much output fits in a socket's default buffer.
constexpr int kMaxUnreadWrites = 64;
constexpr std::size_t kMaxUnreadBytes = 64 << 10;

struct ThreadState {
  int thread = 0, process = 0;  ///< The ids, which are 0 until they are first needed.
  Nanos deadline_ns = kNever;   ///< The deadline of the current wait.
  TimedWait* entry = nullptr;   ///< Where netplay sees that deadline. Null outside of a timed wait.
  timespec limit{};             ///< See Wait::movable_limit.
  int reads = 0;                ///< Readings of the clock since the thread last waited or wrote.
  int max_reads = kReadsToDetectSpin;
  Nanos spun_ns = 0;      ///< For how long the thread has spun since it last waited.
  bool may_trap = false;  ///< Whether the thread's readings of the cycle counter may be trapped.
  int unread_writes = 0;
  std::size_t unread_bytes = 0;
};
constinit thread_local ThreadState own;
std::atomic<Nanos> process_spun_ns;

/// glibc returns ETIMEDOUT for a negative limit without asking the kernel, which would sleep briefly in real time.
void update_limit(int /*signal*/ = 0) { own.limit.tv_sec = now_ns() >= own.deadline_ns ? -1 : kFarFutureSeconds; }

TimedWait* claim_entry() {
  if (own.thread == 0) own.process = getpid(), own.thread = gettid();
  ProgramMemory& memory = program_memory();
  for (std::uint32_t index = 0; index < memory.waits.size(); ++index) {
    int free_id = 0;
    if (!memory.waits[index].thread.compare_exchange_strong(free_id, own.thread)) continue;
    for (std::uint32_t count = memory.wait_count; count <= index;)
      memory.wait_count.compare_exchange_weak(count, index + 1);
    memory.waits[index].process = own.process;
    return &memory.waits[index];
  }
  give_up("has over 4,096 threads that wait at once");
}

void count_reads(int reads) {
  own.reads += reads;
  if (own.reads < own.max_reads) return;
  const Nanos sleep_ns = std::clamp(own.spun_ns / 8, kMinSpinSleepNs, kMaxSpinSleepNs);
  const Nanos spun_ns = own.spun_ns + sleep_ns;
  own.max_reads = kReadsBetweenSpinSleeps;
  own.reads = 0;
  pause_until(now_ns() + sleep_ns);
  own.spun_ns = spun_ns;
  process_spun_ns += sleep_ns;
}

}  // namespace

Wait::Wait(Nanos deadline_ns) : deadline_ns_(deadline_ns), outer_deadline_ns_(own.deadline_ns) {
  own.deadline_ns = deadline_ns;
  update_limit();
  owns_entry_ = deadline_ns != kNever && own.entry == nullptr;
  if (owns_entry_) own.entry = claim_entry();
  if (own.entry != nullptr) own.entry->deadline_ns = deadline_ns;
  if (deadline_ns != kNever) {
    // Many runtimes block every signal in their worker threads.
    sigset_t signals{};
    sigaddset(&signals, kDeadlineSignal);
    sigaddset(&signals, SIGSYS);
    sigaddset(&signals, SIGSEGV);
    NETPLAY_ORIGINAL(pthread_sigmask)(SIG_UNBLOCK, &signals, nullptr);
  }
  announce_blocking();
}

Wait::~Wait() {
  if (own.entry != nullptr) own.entry->deadline_ns = outer_deadline_ns_;
  if (owns_entry_ && own.entry != nullptr) std::exchange(own.entry, nullptr)->thread = 0;
  own.deadline_ns = outer_deadline_ns_;
  update_limit();
  // Only a timed wait has made sure that SIGSEGV is not blocked.
  const bool traps = deadline_ns_ != kNever && now_ns() < clock_memory().traps_cycle_counter_until_ns;
  if (traps || (own.may_trap && now_ns() >= clock_memory().traps_cycle_counter_until_ns))
    trap_cycle_counter(own.may_trap = traps);
  if (now_ns() == started_ns_) return;
  own.reads = own.unread_writes = 0;
  own.unread_bytes = 0;
  own.spun_ns = 0;
}

const timespec* Wait::movable_limit() { return &own.limit; }

void handle_deadline_signal() {
  struct sigaction action{};
  action.sa_handler = update_limit;
  NETPLAY_ORIGINAL(sigaction)(kDeadlineSignal, &action, nullptr);
}

void forget_thread_ids() {
  own.thread = 0;
  own.entry = nullptr;
}

void announce_blocking() {
  std::atomic<std::uint32_t>& is_waiting = clock_memory().is_netplay_waiting;
  if (is_waiting != 0 && is_waiting.exchange(0) != 0) NETPLAY_ORIGINAL(syscall)(SYS_futex, &is_waiting, FUTEX_WAKE, 1);
}

void pause_until(Nanos deadline_ns) {
  const int error = errno;
  {
    // The C library's ppoll is a cancellation point, which reading the clock must not be.
    const Wait wait(deadline_ns);
    NETPLAY_ORIGINAL(syscall)(SYS_ppoll, nullptr, 0L, nullptr, nullptr, 0L);
  }
  errno = error;
}

void count_clock_read() { count_reads(1); }
void count_empty_poll() { count_reads(kReadsForEmptyPoll); }

void count_work() { own.reads = 0; }

void count_write(std::size_t bytes) {
  own.unread_bytes += bytes;
  if (++own.unread_writes < kMaxUnreadWrites && own.unread_bytes < kMaxUnreadBytes) return;
  own.unread_writes = 0;
  own.unread_bytes = 0;
  pause_until(now_ns());
}

Nanos time_spent_spinning_ns() { return process_spun_ns; }

}  // namespace netplay
