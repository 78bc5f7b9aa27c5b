#pragma once

#include <array>
#include <cstdint>
#include <cstring>

namespace netplay {

/// Names a TCP connection on this machine, and is the same at both of its ends: the XOR of the two ends' parts.
using ConnectionKey = std::uint64_t;

/// One end's part of a ConnectionKey: its port, and the last four bytes of its IP address. So an IPv4 address gives the
/// same part on an IPv6 socket. `address` is a sockaddr_in6 that was zeroed, and may hold a sockaddr_in.
ConnectionKey connection_key_part(const auto& address) {
  std::array<std::uint8_t, 16> v6{};
  std::memcpy(v6.data(), &address.sin6_addr, v6.size());
  std::uint32_t ip = 0;
  std::memcpy(&ip, &v6[12], sizeof ip);
  // An IPv4 address lies where IPv6 keeps its flow label.
  return ConnectionKey{ip != 0 ? ip : address.sin6_flowinfo} << 16U | address.sin6_port;
}

}  // namespace netplay
