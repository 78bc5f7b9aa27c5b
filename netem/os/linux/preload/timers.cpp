// Timers that run while the program does something else: timerfd, alarm, setitimer and timer_create. One extra thread
// waits for the next of them like any other thread, and then signals the program as the kernel would.

#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <climits>
#include <span>

#include "netem/os/linux/preload/preload.h"

namespace netplay {
namespace {

struct Timer {
  bool is_used = false;
  int descriptor = -1;  ///< For a timerfd: the eventfd that stands in for it, since both are read as a count.
  sigevent event{};     ///< For any other timer: how it notifies the program.
  Nanos deadline_ns = kNever, interval_ns = 0;
};

constinit std::array<Timer, 1024> all_timers;  ///< The first is the process's one timer for alarm and setitimer.
std::atomic<std::size_t> timer_count = 1;      ///< How many of `all_timers` have ever been used at once.
pthread_mutex_t timers_mutex = PTHREAD_MUTEX_INITIALIZER;
std::atomic<std::uint32_t> change_count;  ///< A futex that wakes the timer thread.
std::atomic<int> thread_owner;            ///< The process in which the timer thread runs, or 0 before it starts.

std::span<Timer> timers() { return {all_timers.data(), timer_count}; }

/// Locks the timers. Signals are blocked meanwhile, because a handler may set a timer.
class TimersLock {
 public:
  TimersLock() {
    sigset_t all{};
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &old_mask_);
    pthread_mutex_lock(&timers_mutex);
  }
  TimersLock(const TimersLock&) = delete;
  TimersLock& operator=(const TimersLock&) = delete;
  ~TimersLock() {
    pthread_mutex_unlock(&timers_mutex);
    pthread_sigmask(SIG_SETMASK, &old_mask_, nullptr);
  }

 private:
  sigset_t old_mask_{};
};

void start_thread(void* (*body)(void*), void* argument) {
  pthread_t thread{};
  if (pthread_create(&thread, nullptr, body, argument) != 0) give_up("cannot start a thread for its timers");
  pthread_detach(thread);
}

void* run_callback(void* timer) {
  const sigevent event = [&] {
    const TimersLock lock;
    return static_cast<Timer*>(timer)->event;
  }();
  if (event.sigev_notify == SIGEV_THREAD) event.sigev_notify_function(event.sigev_value);
  return nullptr;
}

void fire(Timer& timer) {
  timer.deadline_ns = timer.interval_ns > 0 ? timer.deadline_ns + timer.interval_ns : kNever;
  const sigevent& event = timer.event;
  siginfo_t details{};
  details.si_signo = event.sigev_signo;
  details.si_code = SI_TIMER;
  details.si_value = event.sigev_value;
  if (timer.descriptor >= 0)
    eventfd_write(timer.descriptor, 1);
  else if (event.sigev_notify == SIGEV_THREAD)
    start_thread(run_callback, &timer);
  else if (event.sigev_notify == SIGEV_THREAD_ID)
    syscall(SYS_rt_tgsigqueueinfo, getpid(), event._sigev_un._tid, event.sigev_signo, &details);
  else if (event.sigev_notify == SIGEV_SIGNAL)
    syscall(SYS_rt_sigqueueinfo, getpid(), event.sigev_signo, &details);
}

Timer& next_timer() { return *std::ranges::min_element(timers(), {}, &Timer::deadline_ns); }

Nanos next_deadline_ns() {
  const TimersLock lock;
  return next_timer().deadline_ns;
}

// The thread waits even for a timer that is due already, so that the program has dealt with the previous one.
void* run_timers(void* /*unused*/) {
  for (;;) {
    const std::uint32_t changes = change_count;
    {
      const Wait wait(next_deadline_ns());
      if (!wait.timed_out(NETPLAY_ORIGINAL(syscall)(SYS_futex, &change_count, FUTEX_WAIT_PRIVATE, changes, nullptr)))
        continue;
    }
    const TimersLock lock;
    if (Timer& timer = next_timer(); timer.deadline_ns <= now_ns()) fire(timer);
  }
}

Timer* add_timer(int descriptor, const sigevent& event) {
  const TimersLock lock;
  const auto unused = std::ranges::find(std::span(all_timers).subspan(1), false, &Timer::is_used);
  if (std::to_address(unused) == std::to_address(all_timers.end())) give_up("has over 1,000 timers");
  *unused = {true, descriptor, event};
  timer_count = std::max(timer_count.load(), static_cast<std::size_t>(&*unused - all_timers.data()) + 1);
  return &*unused;
}

Timer* timer_of(int descriptor) {
  const auto found = std::ranges::find(timers(), descriptor, &Timer::descriptor);
  return descriptor < 0 || found == timers().end() ? nullptr : &*found;
}

void refuse_to_copy_timer(int descriptor) {
  if (timer_of(descriptor) != nullptr) give_up("duplicates a timerfd");
}

/// Copies the timer's state to `old_setting`, and then sets the timer to `setting`. Either may be null.
int exchange_setting(Timer* timer, bool is_absolute, const itimerspec* setting, itimerspec* old_setting) {
  if (timer == nullptr || (setting != nullptr && !(is_valid(setting->it_value) && is_valid(setting->it_interval))))
    return fail_with(EINVAL);
  const TimersLock lock;
  const itimerspec before{
      to_timespec(timer->interval_ns),
      to_timespec(timer->deadline_ns == kNever ? 0 : std::max<Nanos>(timer->deadline_ns - now_ns(), 1))};
  if (setting != nullptr) {
    const timespec* first = to_nanos(setting->it_value) == 0 ? nullptr : &setting->it_value;
    timer->deadline_ns = is_absolute ? std::max(deadline_at(first), now_ns()) : deadline_after(first);
    timer->interval_ns = to_nanos(setting->it_interval);
    pollfd unread{timer->descriptor, POLLIN, 0};
    eventfd_t expirations = 0;
    if (NETPLAY_ORIGINAL(poll)(&unread, 1, 0) > 0) eventfd_read(timer->descriptor, &expirations);
    if (first != nullptr && thread_owner.exchange(getpid()) == 0) start_thread(run_timers, nullptr);
    ++change_count;
    NETPLAY_ORIGINAL(syscall)(SYS_futex, &change_count, FUTEX_WAKE_PRIVATE, 1);
  }
  if (old_setting != nullptr) *old_setting = before;
  return 0;
}

sigevent alarm_event() {
  sigevent event{};
  event.sigev_notify = SIGEV_SIGNAL;
  event.sigev_signo = SIGALRM;
  return event;
}

}  // namespace

void forget_timer_descriptors(long first, long last) {
  for (Timer& timer : timers()) {
    if (timer.descriptor < std::max(first, 0L) || timer.descriptor > last) continue;
    // The child of a vfork shares this memory, but closes only its own copy of the descriptor.
    if (thread_owner != 0 && thread_owner != getpid()) return;
    const TimersLock lock;
    timer = {};
  }
}

void forget_timers() {
  for (Timer& timer : timers()) timer.deadline_ns = kNever;
  timers_mutex = PTHREAD_MUTEX_INITIALIZER;
  thread_owner = 0;
}

NETPLAY_REPLACE(int, close, int descriptor) {
  forget_timer_descriptors(descriptor, descriptor);
  return NETPLAY_ORIGINAL(close)(descriptor);
}

NETPLAY_REPLACE(int, close_range, unsigned first, unsigned last, int flags) {
  constexpr int kOnlyOnExec = 4;  // CLOSE_RANGE_CLOEXEC, which older headers lack.
  if ((flags & kOnlyOnExec) == 0) forget_timer_descriptors(first, last);
  return reinterpret_cast<decltype(&replaced_close_range)>(original<"close_range">())(first, last, flags);
}

NETPLAY_REPLACE(void, closefrom, int first) {
  forget_timer_descriptors(first, INT_MAX);
  reinterpret_cast<decltype(&replaced_closefrom)>(original<"closefrom">())(first);
}

NETPLAY_REPLACE(int, dup, int from) {
  refuse_to_copy_timer(from);
  return NETPLAY_ORIGINAL(dup)(from);
}

NETPLAY_REPLACE(int, fcntl, int descriptor, int command, long argument) {
  if (command == F_DUPFD || command == F_DUPFD_CLOEXEC) refuse_to_copy_timer(descriptor);
  return NETPLAY_ORIGINAL(fcntl)(descriptor, command, argument);
}

NETPLAY_REPLACE(int, fcntl64, int descriptor, int command, long argument) {
  return replaced_fcntl(descriptor, command, argument);
}

NETPLAY_REPLACE(int, dup3, int from, int to, int flags) {
  refuse_to_copy_timer(from);
  if (from != to) forget_timer_descriptors(to, to);
  return NETPLAY_ORIGINAL(dup3)(from, to, flags);
}

NETPLAY_REPLACE(int, dup2, int from, int to) {
  return from == to ? NETPLAY_ORIGINAL(dup2)(from, to) : replaced_dup3(from, to, 0);
}

// The flags TFD_NONBLOCK and TFD_CLOEXEC have the same values for an eventfd.
NETPLAY_REPLACE(int, timerfd_create, clockid_t /*clock*/, int flags) {
  const int descriptor = eventfd(0, flags);
  if (descriptor >= 0) add_timer(descriptor, {});
  return descriptor;
}

NETPLAY_REPLACE(int, timerfd_settime, int descriptor, int flags, const itimerspec* setting, itimerspec* old_setting) {
  return exchange_setting(timer_of(descriptor), (flags & TFD_TIMER_ABSTIME) != 0, setting, old_setting);
}

NETPLAY_REPLACE(int, timerfd_gettime, int descriptor, itimerspec* setting) {
  return exchange_setting(timer_of(descriptor), false, nullptr, setting);
}

NETPLAY_REPLACE(int, timer_create, clockid_t clock, const sigevent* event, timer_t* id) {
  // Computing takes no virtual time, so a timer on CPU time never fires.
  sigevent used = event != nullptr ? *event : alarm_event();
  if (clock < 0 || clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID)
    used.sigev_notify = SIGEV_NONE;
  *id = add_timer(-1, used);
  return 0;
}

NETPLAY_REPLACE(int, timer_settime, timer_t id, int flags, const itimerspec* setting, itimerspec* old_setting) {
  return exchange_setting(static_cast<Timer*>(id), (flags & TIMER_ABSTIME) != 0, setting, old_setting);
}

NETPLAY_REPLACE(int, timer_gettime, timer_t id, itimerspec* setting) {
  return exchange_setting(static_cast<Timer*>(id), false, nullptr, setting);
}

NETPLAY_REPLACE(int, timer_getoverrun, timer_t /*id*/) { return 0; }

NETPLAY_REPLACE(int, timer_delete, timer_t id) {
  if (id == nullptr) return fail_with(EINVAL);
  const TimersLock lock;
  *static_cast<Timer*>(id) = {};
  return 0;
}

NETPLAY_REPLACE(int, setitimer, int which, const itimerval* setting, itimerval* old_setting) {
  itimerspec before{};
  if (which == ITIMER_REAL) {
    const itimerspec wanted =
        setting != nullptr ? itimerspec{to_timespec(setting->it_interval), to_timespec(setting->it_value)} : before;
    all_timers[0].event = alarm_event();
    if (exchange_setting(all_timers.data(), false, setting != nullptr ? &wanted : nullptr, &before) < 0) return -1;
  }
  if (old_setting != nullptr)
    *old_setting = {to_timeval(to_nanos(before.it_interval)), to_timeval(to_nanos(before.it_value) + kMicrosecond - 1)};
  return 0;
}

NETPLAY_REPLACE(int, getitimer, int which, itimerval* setting) { return replaced_setitimer(which, nullptr, setting); }

NETPLAY_REPLACE(useconds_t, ualarm, useconds_t first_us, useconds_t interval_us) {
  itimerval setting{to_timeval(interval_us * kMicrosecond), to_timeval(first_us * kMicrosecond)};
  replaced_setitimer(ITIMER_REAL, &setting, &setting);
  return static_cast<useconds_t>(to_nanos(to_timespec(setting.it_value)) / kMicrosecond);
}

NETPLAY_REPLACE(unsigned, alarm, unsigned seconds) {
  itimerval setting{{}, {seconds, 0}};
  replaced_setitimer(ITIMER_REAL, &setting, &setting);
  return static_cast<unsigned>(setting.it_value.tv_sec + (setting.it_value.tv_usec > 0 ? 1 : 0));
}

}  // namespace netplay
