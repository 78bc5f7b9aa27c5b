#pragma once

// The system normally completes a handshake on loopback at once. On Linux, a listener can drop every SYN instead, so
// that a client's `connect` waits. Connecting back to that client later completes it (TCP's simultaneous open).

#include <uv.h>

#include <optional>
#include <vector>

namespace netplay {

/// Makes a listening socket drop each SYN, or answer it again. Returns false if the system cannot do that.
bool set_ignores_calls(const uv_handle_t& listener, bool ignores);
/// Lets another socket of this process bind to the same address. Call it for both, and for the second before it binds.
void share_port(const uv_handle_t& socket);
/// The addresses of this machine's sockets that are waiting to connect to `address`. Empty if the system cannot say.
std::optional<std::vector<sockaddr_in6>> callers_of(const sockaddr_in6& address);

}  // namespace netplay
