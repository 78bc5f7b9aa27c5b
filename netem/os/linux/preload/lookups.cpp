// Name lookups. glibc waits for a DNS server in real time, by calls that no library can replace. So a lookup counts as
// work, and the clock stands still until it is done.

#include "netem/os/linux/preload/preload.h"

namespace netplay {

// The arguments are passed on unread. None of these functions has more than eight.
#define NETPLAY_COUNT_AS_WORK(name)                                                                              \
  NETPLAY_REPLACE(long, name, long a, long b, long c, long d, long e, long f, long g, long h) {                  \
    ++program_memory().lookup_count;                                                                             \
    const long result = reinterpret_cast<decltype(&replaced_##name)>(original<#name>())(a, b, c, d, e, f, g, h); \
    --program_memory().lookup_count;                                                                             \
    return result;                                                                                               \
  }

NETPLAY_COUNT_AS_WORK(getaddrinfo)
NETPLAY_COUNT_AS_WORK(getnameinfo)
NETPLAY_COUNT_AS_WORK(gethostbyname)
NETPLAY_COUNT_AS_WORK(gethostbyname2)
NETPLAY_COUNT_AS_WORK(gethostbyname_r)
NETPLAY_COUNT_AS_WORK(gethostbyname2_r)
NETPLAY_COUNT_AS_WORK(gethostbyaddr)
NETPLAY_COUNT_AS_WORK(gethostbyaddr_r)

}  // namespace netplay
