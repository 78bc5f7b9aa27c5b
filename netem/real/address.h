#pragma once

#include <uv.h>

#include "netem/formats/pcap.h"

namespace netplay {

/// Where a UDP socket is, over IPv4 or IPv6.
class Address {
 public:
  Address() = default;
  explicit Address(const sockaddr& address);
  /// From PORT, which is on IPv4's loopback, HOST:PORT or [IPV6]:PORT. Throws InputError, or OutsideError if names
  /// cannot be looked up.
  static Address parse(std::string_view text);
  static Address loopback(bool v6);

  const sockaddr* raw() const { return reinterpret_cast<const sockaddr*>(&storage_); }
  bool v6() const { return storage_.sin6_family == AF_INET6; }
  IpPort ip_port() const;
  bool is_loopback() const;
  /// Whether it stands for every address of this machine.
  bool is_wildcard() const { return ip_port().ip == IpPort{}.ip; }
  std::string text() const;

 private:
  /// The larger of the two kinds.
  sockaddr_in6 storage_{};
};

}  // namespace netplay
