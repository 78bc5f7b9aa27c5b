// The functions that wait for another thread: conditions, semaphores, locks and joins.

#include <pthread.h>
#include <semaphore.h>
#include <threads.h>

#include "netem/os/linux/preload/preload.h"

namespace netplay {
namespace {

/// Calls a glibc function whose last argument is an absolute time limit, with `limit` on the virtual clock.
int call_until(const timespec* limit, auto function, auto... arguments) {
  // Even an endless limit needs a deadline, or netplay would take the call for a wait in real time.
  const Nanos deadline_ns = std::min(deadline_at(limit), kNever - 1);
  if (deadline_ns <= now_ns()) count_empty_poll();
  const Wait wait(deadline_ns);
  const int result = function(arguments..., Wait::movable_limit());
  // For a mutex that inherits priority, it is the kernel that reads the moved limit, and it calls that invalid.
  if (result == EINVAL && deadline_ns <= now_ns()) return ETIMEDOUT;
  // Only semaphores fail with EINTR. The second call takes one that is free by now, or else times out.
  return wait.timed_out(result) ? function(arguments..., Wait::movable_limit()) : result;
}

int call_without_limit(auto function, auto... arguments) {
  const Wait wait(kNever);
  return function(arguments...);
}

}  // namespace

// For each function here, glibc has a `timed` form, and a `clock` form that also names the clock of its limit.
#define NETPLAY_REPLACE_TIMED(timed_name, clock_name, Object)                                                   \
  NETPLAY_REPLACE(int, timed_name, std::add_pointer_t<Object> object, const timespec* limit) {                  \
    return call_until(limit, NETPLAY_ORIGINAL(timed_name), object);                                             \
  }                                                                                                             \
  NETPLAY_REPLACE(int, clock_name, std::add_pointer_t<Object> object, clockid_t clock, const timespec* limit) { \
    return call_until(limit, NETPLAY_ORIGINAL(clock_name), object, clock);                                      \
  }

NETPLAY_REPLACE_TIMED(sem_timedwait, sem_clockwait, sem_t)
NETPLAY_REPLACE_TIMED(pthread_mutex_timedlock, pthread_mutex_clocklock, pthread_mutex_t)
NETPLAY_REPLACE_TIMED(pthread_rwlock_timedrdlock, pthread_rwlock_clockrdlock, pthread_rwlock_t)
NETPLAY_REPLACE_TIMED(pthread_rwlock_timedwrlock, pthread_rwlock_clockwrlock, pthread_rwlock_t)

NETPLAY_REPLACE(int, pthread_cond_timedwait, pthread_cond_t* condition, pthread_mutex_t* mutex, const timespec* limit) {
  return call_until(limit, NETPLAY_ORIGINAL(pthread_cond_timedwait), condition, mutex);
}

NETPLAY_REPLACE(int, pthread_cond_clockwait, pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock,
                const timespec* limit) {
  return call_until(limit, NETPLAY_ORIGINAL(pthread_cond_clockwait), condition, mutex, clock);
}

NETPLAY_REPLACE(int, pthread_timedjoin_np, pthread_t thread, void** result, const timespec* limit) {
  return call_until(limit, NETPLAY_ORIGINAL(pthread_timedjoin_np), thread, result);
}

NETPLAY_REPLACE(int, pthread_clockjoin_np, pthread_t thread, void** result, clockid_t clock, const timespec* limit) {
  return call_until(limit, NETPLAY_ORIGINAL(pthread_clockjoin_np), thread, result, clock);
}

NETPLAY_REPLACE(int, cnd_timedwait, cnd_t* condition, mtx_t* mutex, const timespec* limit) {
  return call_until(limit, NETPLAY_ORIGINAL(cnd_timedwait), condition, mutex);
}

NETPLAY_REPLACE(int, mtx_timedlock, mtx_t* mutex, const timespec* limit) {
  return call_until(limit, NETPLAY_ORIGINAL(mtx_timedlock), mutex);
}

// These two have no limit. They are replaced so that netplay learns at once that the thread blocks.

NETPLAY_REPLACE(int, pthread_cond_wait, pthread_cond_t* condition, pthread_mutex_t* mutex) {
  return call_without_limit(NETPLAY_ORIGINAL(pthread_cond_wait), condition, mutex);
}

NETPLAY_REPLACE(int, sem_wait, sem_t* semaphore) { return call_without_limit(NETPLAY_ORIGINAL(sem_wait), semaphore); }

}  // namespace netplay
