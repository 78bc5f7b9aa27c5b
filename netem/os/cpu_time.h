#pragma once

#include <ctime>

#include "netem/base/time.h"

namespace netplay {

inline Nanos this_thread_cpu_ns() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * kSecond + now.tv_nsec;
}

/// Reading this clock can cost more than a small tick, so one more reading measures that cost and takes it off.
template <typename Work>
Nanos cpu_time_of(const Work& work) {
  const Nanos before_ns = this_thread_cpu_ns();
  work();
  const Nanos after_ns = this_thread_cpu_ns();
  return (after_ns - before_ns) - (this_thread_cpu_ns() - after_ns);
}

}  // namespace netplay
