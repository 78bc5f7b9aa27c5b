#include "netem/real/address.h"

#include "netem/os/event_loop.h"
#include "netem/os/system.h"
#include "netem/text/text.h"

namespace netplay {
namespace {

/// Most game servers listen on IPv4 only, so an IPv4 address is preferred when a name has both kinds.
Address look_up(const std::string& host, int port) {
  EventLoop loop;
  addrinfo hints{};
  hints.ai_socktype = SOCK_DGRAM;
  uv_getaddrinfo_t request{};
  const int status = uv_getaddrinfo(loop.raw(), &request, nullptr, host.c_str(), std::to_string(port).c_str(), &hints);
  if (status < 0) {
    const std::string message = fmt::format("cannot find the host {}: {}", quote(host), uv_strerror(status));
    if (status == UV_EAI_NONAME || status == UV_EINVAL) throw InputError(message);
    throw OutsideError(message);
  }
  Address found(*request.addrinfo->ai_addr);
  for (const addrinfo* other = request.addrinfo; other != nullptr && found.v6(); other = other->ai_next)
    if (other->ai_family == AF_INET) found = Address(*other->ai_addr);
  uv_freeaddrinfo(request.addrinfo);
  return found;
}

}  // namespace

Address::Address(const sockaddr& address) {
  std::memcpy(&storage_, &address, address.sa_family == AF_INET6 ? sizeof(sockaddr_in6) : sizeof(sockaddr_in));
}

Address Address::parse(std::string_view text) {
  const auto refuse = [&] {
    return InputError(
        "{} is not an address; write it like 7777, 127.0.0.1:7777 or [::1]:7777, with a "
        "port up to 65535",
        quote(text));
  };
  text = trim(text);
  const std::size_t colon = text.rfind(':');
  const bool bare = colon == std::string_view::npos;
  const std::optional<std::uint16_t> port = parse_integer<std::uint16_t>(bare ? text : text.substr(colon + 1));
  if (!port) throw refuse();
  const std::string host(bare || colon == 0 ? "127.0.0.1" : text.substr(0, colon));
  if (host.starts_with('[') && host.ends_with(']')) {
    Address address;
    if (uv_ip6_addr(host.substr(1, host.size() - 2).c_str(), *port, &address.storage_) < 0) throw refuse();
    return address;
  }
  sockaddr_in v4{};
  if (uv_ip4_addr(host.c_str(), *port, &v4) == 0) return Address(reinterpret_cast<const sockaddr&>(v4));
  // The resolver would read 127.1 and the like as addresses that nobody meant.
  const bool numeric = host.find_first_not_of("0123456789.") == std::string::npos;
  if (numeric || host.find_first_of(":[]/ ") != std::string::npos) throw refuse();
  return look_up(host, *port);
}

Address Address::loopback(bool v6) { return parse(v6 ? "[::1]:0" : "0"); }

Address Address::source_for(std::size_t program, std::size_t rebinds) const {
  if (!is_loopback()) return parse(v6() ? "[::]:0" : "0.0.0.0:0");
  if (v6() || !kSystem.has_many_loopback_addresses) return loopback(v6());
  return parse(fmt::format("127.{}.{}.{}:0", 1 + rebinds % 250, program / 250, program % 250));
}

IpPort Address::ip_port() const {
  IpPort end{.v6 = v6(), .port = ntohs(storage_.sin6_port)};
  if (end.v6) {
    std::memcpy(end.ip.data(), &storage_.sin6_addr, sizeof storage_.sin6_addr);
  } else {
    sockaddr_in v4{};
    std::memcpy(&v4, &storage_, sizeof v4);
    std::memcpy(end.ip.data(), &v4.sin_addr, sizeof v4.sin_addr);
  }
  return end;
}

bool Address::is_loopback() const {
  return v6() ? ip_port().ip == loopback(true).ip_port().ip : ip_port().ip[0] == 127;
}

std::string Address::text() const {
  const IpPort end = ip_port();
  std::array<char, 64> name{};
  uv_inet_ntop(end.v6 ? AF_INET6 : AF_INET, end.ip.data(), name.data(), name.size());
  return end.v6 ? fmt::format("[{}]:{}", name.data(), end.port) : fmt::format("{}:{}", name.data(), end.port);
}

}  // namespace netplay
