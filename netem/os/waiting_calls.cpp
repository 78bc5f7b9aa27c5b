#include "netem/os/waiting_calls.h"

namespace netplay {

// netem/os/linux has these functions for the systems that the virtual clock supports.
#ifndef NETPLAY_VIRTUAL_CLOCK
bool set_ignores_calls(const uv_handle_t& /*listener*/, bool /*ignores*/) { return false; }
void share_port(const uv_handle_t& /*socket*/) {}
std::optional<std::vector<sockaddr_in6>> callers_of(const sockaddr_in6& /*address*/) { return std::nullopt; }
#endif

}  // namespace netplay
