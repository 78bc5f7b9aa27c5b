#pragma once

#include <sched.h>

#include <cstddef>

namespace netplay {

/// While this exists, the thread that made it and the programs that it starts share one core, do not preempt each other
/// on waking, and get the same memory addresses in every run. Only one of them runs at a time anyway, and handing over
/// within a core is several times faster than waking another core. Whatever the system forbids is left as it was.
class OneCore {
 public:
  OneCore();
  OneCore(const OneCore&) = delete;
  OneCore& operator=(const OneCore&) = delete;
  ~OneCore();

 private:
  cpu_set_t old_cores_{};
  std::size_t core_ = 0;
  int old_policy_;       ///< The thread's scheduling policy.
  int old_personality_;  ///< The thread's flags for the programs that it starts, as personality(2) has them.
};

}  // namespace netplay
