// The functions that sleep, and those that wait for descriptors or signals.

#include <poll.h>
#include <sched.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "netem/os/linux/preload/preload.h"

namespace netplay {
namespace {

constexpr timespec kNoTime{};

Nanos deadline_after_ms(int limit_ms) { return limit_ms < 0 ? kNever : now_ns() + limit_ms * kMillisecond; }

/// A copy of a signal set without kDeadlineSignal, so that a call neither blocks that signal nor consumes it.
class SetWithoutDeadline {
 public:
  explicit SetWithoutDeadline(const sigset_t* set) : is_given_(set != nullptr), set_(is_given_ ? *set : sigset_t{}) {
    sigdelset(&set_, kDeadlineSignal);
  }
  const sigset_t* get() const { return is_given_ ? &set_ : nullptr; }

 private:
  bool is_given_;
  sigset_t set_;
};

int poll_until(Nanos deadline_ns, pollfd* files, nfds_t count, const sigset_t* mask) {
  return wait_for_events(deadline_ns, [&](bool blocks) {
    return NETPLAY_ORIGINAL(ppoll)(files, count, blocks ? nullptr : &kNoTime, SetWithoutDeadline(mask).get());
  });
}

int select_until(Nanos deadline_ns, int count, fd_set* reads, fd_set* writes, fd_set* errors, const sigset_t* mask) {
  return wait_for_events(deadline_ns, [&](bool blocks) {
    return NETPLAY_ORIGINAL(pselect)(count, reads, writes, errors, blocks ? nullptr : &kNoTime,
                                     SetWithoutDeadline(mask).get());
  });
}

int epoll_until(Nanos deadline_ns, int epoll, epoll_event* events, int count, const sigset_t* mask) {
  return wait_for_events(deadline_ns, [&](bool blocks) {
    return NETPLAY_ORIGINAL(epoll_pwait)(epoll, events, count, blocks ? -1 : 0, SetWithoutDeadline(mask).get());
  });
}

}  // namespace

int wait_on_epoll(int epoll, epoll_event* events, int count, const timespec* limit, const sigset_t* mask) {
  return epoll_until(deadline_after(limit), epoll, events, count, mask);
}

NETPLAY_REPLACE(int, clock_nanosleep, clockid_t /*clock*/, int flags, const timespec* limit, timespec* left) {
  if (!is_valid(*limit)) return EINVAL;
  const bool is_absolute = (flags & TIMER_ABSTIME) != 0;
  const Nanos deadline_ns = is_absolute ? deadline_at(limit) : deadline_after(limit);
  const int error = errno;
  const bool was_interrupted = poll_until(deadline_ns, nullptr, 0, nullptr) < 0;
  errno = error;
  if (was_interrupted && !is_absolute && left != nullptr) *left = to_timespec(deadline_ns - now_ns());
  return was_interrupted ? EINTR : 0;
}

NETPLAY_REPLACE(int, nanosleep, const timespec* limit, timespec* left) {
  const int error = replaced_clock_nanosleep(CLOCK_MONOTONIC, 0, limit, left);
  return error == 0 ? 0 : fail_with(error);
}

NETPLAY_REPLACE(int, thrd_sleep, const timespec* limit, timespec* left) { return replaced_nanosleep(limit, left); }

NETPLAY_REPLACE(int, usleep, useconds_t microseconds) {
  const timespec limit = to_timespec(microseconds * kMicrosecond);
  return replaced_nanosleep(&limit, nullptr);
}

NETPLAY_REPLACE(unsigned, sleep, unsigned seconds) {
  timespec limit{seconds, 0};
  return replaced_nanosleep(&limit, &limit) == 0 ? 0 : static_cast<unsigned>(limit.tv_sec);
}

NETPLAY_REPLACE(int, sched_yield) {
  count_empty_poll();
  return NETPLAY_ORIGINAL(sched_yield)();
}

NETPLAY_REPLACE(int, poll, pollfd* files, nfds_t count, int limit_ms) {
  return poll_until(deadline_after_ms(limit_ms), files, count, nullptr);
}

NETPLAY_REPLACE(int, ppoll, pollfd* files, nfds_t count, const timespec* limit, const sigset_t* mask) {
  return poll_until(deadline_after(limit), files, count, mask);
}

// Programs that were built with _FORTIFY_SOURCE call the `_chk` forms, which add the size of the buffer.
NETPLAY_REPLACE(int, __poll_chk, pollfd* files, nfds_t count, int limit_ms) {
  return replaced_poll(files, count, limit_ms);
}

NETPLAY_REPLACE(int, __ppoll_chk, pollfd* files, nfds_t count, const timespec* limit, const sigset_t* mask) {
  return replaced_ppoll(files, count, limit, mask);
}

NETPLAY_REPLACE(int, select, int count, fd_set* reads, fd_set* writes, fd_set* errors, timeval* limit) {
  const Nanos deadline_ns = limit == nullptr ? kNever : std::min(now_ns() + to_nanos(to_timespec(*limit)), kNever);
  const int ready = select_until(deadline_ns, count, reads, writes, errors, nullptr);
  if (limit != nullptr) *limit = to_timeval(std::max<Nanos>(deadline_ns - now_ns(), 0));
  return ready;
}

NETPLAY_REPLACE(int, pselect, int count, fd_set* reads, fd_set* writes, fd_set* errors, const timespec* limit,
                const sigset_t* mask) {
  return select_until(deadline_after(limit), count, reads, writes, errors, mask);
}

NETPLAY_REPLACE(int, epoll_wait, int epoll, epoll_event* events, int count, int limit_ms) {
  return epoll_until(deadline_after_ms(limit_ms), epoll, events, count, nullptr);
}

NETPLAY_REPLACE(int, epoll_pwait, int epoll, epoll_event* events, int count, int limit_ms, const sigset_t* mask) {
  return epoll_until(deadline_after_ms(limit_ms), epoll, events, count, mask);
}

NETPLAY_REPLACE(int, epoll_pwait2, int epoll, epoll_event* events, int count, const timespec* limit,
                const sigset_t* mask) {
  return wait_on_epoll(epoll, events, count, limit, mask);
}

NETPLAY_REPLACE(int, signalfd, int descriptor, const sigset_t* signals, int flags) {
  return NETPLAY_ORIGINAL(signalfd)(descriptor, SetWithoutDeadline(signals).get(), flags);
}

NETPLAY_REPLACE(int, sigtimedwait, const sigset_t* signals, siginfo_t* details, const timespec* limit) {
  return wait_for_events(deadline_after(limit), [&](bool blocks) {
    return NETPLAY_ORIGINAL(sigtimedwait)(SetWithoutDeadline(signals).get(), details, blocks ? nullptr : &kNoTime);
  });
}

}  // namespace netplay
