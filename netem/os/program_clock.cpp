#include "netem/os/program_clock.h"

namespace netplay {

// netem/os/linux has these functions for the systems that the virtual clock supports.
#ifndef NETPLAY_VIRTUAL_CLOCK
const bool kHasVirtualClock = false;

std::unique_ptr<ProgramClock> make_virtual_clock(EventLoop& /*loop*/, const VirtualClockSetup& /*setup*/) {
  broken_invariant("the virtual clock is refused on a system that lacks it");
}

bool can_fix_addresses() { return false; }
#else
const bool kHasVirtualClock = true;
#endif

}  // namespace netplay
