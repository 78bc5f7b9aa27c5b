// The functions that read the time.

#include <sys/timeb.h>
#include <sys/times.h>
#include <unistd.h>

#include "netem/os/linux/preload/preload.h"

namespace netplay {
namespace {

/// The calendar clocks start at 2027-01-01 00:00 UTC in every run, so that what a program prints and sends repeats.
constexpr Nanos kCalendarStartNs = 1'798'761'600 * kSecond;
/// The other clocks start as if the machine had been on for an hour, since programs use a time of 0 for "never".
constexpr Nanos kUptimeStartNs = 3600 * kSecond;

Nanos time_on(clockid_t clock) {
  // Computing takes no virtual time, so the clocks of CPU time count only spin loops. Those of a thread are negative.
  if (clock < 0 || clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID)
    return time_spent_spinning_ns();
  const bool is_calendar =
      clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_REALTIME_ALARM || clock == CLOCK_TAI;
  return now_ns() + (is_calendar ? kCalendarStartNs : kUptimeStartNs);
}

Nanos read_clock(clockid_t clock) {
  count_clock_read();
  return time_on(clock);
}

}  // namespace

Nanos now_ns() {
  const Nanos time_ns = clock_memory().now_ns.load(std::memory_order_relaxed);
  std::atomic<Nanos>& woke_before_ns = program_memory().woke_before_ns;
  if (woke_before_ns.load(std::memory_order_relaxed) == 0) woke_before_ns = time_ns + 1;
  return time_ns;
}

Nanos to_nanos(const timespec& time) {
  return time.tv_sec >= kNever / kSecond ? kNever : std::max<Nanos>(time.tv_sec, -1) * kSecond + time.tv_nsec;
}

Nanos deadline_after(const timespec* limit) {
  return limit == nullptr ? kNever : std::min(now_ns() + to_nanos(*limit), kNever);
}

// A condition variable hides which clock it uses. The two kinds of clock are 57 years apart, so the value tells.
Nanos deadline_at(const timespec* limit) {
  constexpr Nanos kEarliestDateNs = kCalendarStartNs - 2 * 365 * 86'400 * kSecond;
  const Nanos limit_ns = limit == nullptr ? kNever : to_nanos(*limit);
  return limit_ns == kNever ? kNever : limit_ns - (limit_ns > kEarliestDateNs ? kCalendarStartNs : kUptimeStartNs);
}

NETPLAY_REPLACE(int, clock_gettime, clockid_t clock, timespec* time) {
  if (clock > CLOCK_TAI) return fail_with(EINVAL);
  *time = to_timespec(is_v8_timing_itself(__builtin_return_address(0)) ? time_on(clock) : read_clock(clock));
  return 0;
}

NETPLAY_REPLACE(int, gettimeofday, timeval* time, struct timezone* zone) {
  if (time != nullptr) *time = to_timeval(read_clock(CLOCK_REALTIME));
  if (zone != nullptr) *zone = {};
  return 0;
}

NETPLAY_REPLACE(time_t, time, time_t* copy) {
  const time_t seconds = read_clock(CLOCK_REALTIME) / kSecond;
  if (copy != nullptr) *copy = seconds;
  return seconds;
}

NETPLAY_REPLACE(int, timespec_get, timespec* time, int base) {
  if (base != TIME_UTC) return 0;
  *time = to_timespec(read_clock(CLOCK_REALTIME));
  return base;
}

NETPLAY_REPLACE(int, ftime, timeb* time) {
  const timespec now = to_timespec(read_clock(CLOCK_REALTIME));
  *time = {now.tv_sec, static_cast<unsigned short>(now.tv_nsec / kMillisecond), 0, 0};
  return 0;
}

// .NET times this function with twice as many calls in each round, until the clock has moved. That takes billions of
// calls on a clock that stands still. If the function fails, as it may on an old kernel, .NET skips the test.
NETPLAY_REPLACE(int, sched_getcpu) { return fail_with(ENOSYS); }

NETPLAY_REPLACE(clock_t, clock) { return read_clock(CLOCK_PROCESS_CPUTIME_ID) / (kSecond / CLOCKS_PER_SEC); }

NETPLAY_REPLACE(clock_t, times, tms* used) {
  const Nanos tick_ns = kSecond / sysconf(_SC_CLK_TCK);
  if (used != nullptr) *used = {time_spent_spinning_ns() / tick_ns, 0, 0, 0};
  return read_clock(CLOCK_MONOTONIC) / tick_ns;
}

}  // namespace netplay
