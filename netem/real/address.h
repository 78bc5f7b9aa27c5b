#pragma once

#include <uv.h>

#include "netem/formats/pcap.h"

namespace netplay {

/// An IPv4 or IPv6 socket address.
class Address {
 public:
  Address() = default;
  explicit Address(const sockaddr& address);
  /// Parses PORT (on 127.0.0.1), HOST:PORT or [IPV6]:PORT. Throws InputError, or OutsideError if the resolver fails.
  static Address parse(std::string_view text);
  static Address loopback(bool v6);  ///< 127.0.0.1, or ::1 if `v6`, with port 0.
  /// The address, with port 0, from which to reach this one on behalf of a program that has moved `rebinds` times.
  /// Servers often limit the players for each IP, so on loopback every program gets its own, where the system has many.
  Address source_for(std::size_t program, std::size_t rebinds) const;

  const sockaddr_in6& storage() const { return storage_; }
  const sockaddr* raw() const { return reinterpret_cast<const sockaddr*>(&storage_); }  ///< For socket calls.
  bool v6() const { return storage_.sin6_family == AF_INET6; }
  IpPort ip_port() const;  ///< The IP address's bytes and the port number, as a value that can be compared.
  bool is_loopback() const;
  /// Whether the IP is 0.0.0.0 or ::, which means every address of this machine.
  bool is_wildcard() const { return ip_port().ip == IpPort{}.ip; }
  std::string text() const;  ///< The address as IP:PORT or [IPV6]:PORT.

 private:
  sockaddr_in6 storage_{};  ///< The address. It is large enough for an IPv4 sockaddr_in too.
};

}  // namespace netplay
