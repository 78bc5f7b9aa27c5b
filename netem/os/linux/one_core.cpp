#include "netem/os/linux/one_core.h"

#include <sys/personality.h>

#include <array>
#include <mutex>

#include "netem/os/program_clock.h"

namespace netplay {
namespace {

constexpr unsigned kReadPersonality = 0xffffffff;

std::mutex cores_mutex;
std::array<int, CPU_SETSIZE> runs_on_core;  ///< How many runs of this process use each core.

}  // namespace

OneCore::OneCore() : old_policy_(sched_getscheduler(0)), old_personality_(personality(kReadPersonality)) {
  personality(static_cast<unsigned>(old_personality_) | ADDR_NO_RANDOMIZE);
  const sched_param no_priority{};
  if (old_policy_ == SCHED_OTHER) sched_setscheduler(0, SCHED_BATCH, &no_priority);
  sched_getaffinity(0, sizeof old_cores_, &old_cores_);
  const std::scoped_lock lock(cores_mutex);
  // The kernel has put this thread on a core with little other work, so that core wins a tie.
  core_ = static_cast<std::size_t>(std::max(sched_getcpu(), 0)) % runs_on_core.size();
  for (std::size_t core = 0; core < runs_on_core.size(); ++core)
    if (CPU_ISSET(core, &old_cores_) && runs_on_core[core] < runs_on_core[core_]) core_ = core;
  ++runs_on_core[core_];
  cpu_set_t only{};
  CPU_SET(core_, &only);
  sched_setaffinity(0, sizeof only, &only);
}

OneCore::~OneCore() {
  personality(static_cast<unsigned>(old_personality_));
  const sched_param no_priority{};
  if (old_policy_ == SCHED_OTHER) sched_setscheduler(0, SCHED_OTHER, &no_priority);
  sched_setaffinity(0, sizeof old_cores_, &old_cores_);
  const std::scoped_lock lock(cores_mutex);
  --runs_on_core[core_];
}

bool can_fix_addresses() {
  const OneCore trial;
  return (static_cast<unsigned>(personality(kReadPersonality)) & ADDR_NO_RANDOMIZE) != 0;
}

}  // namespace netplay
