#include "netem/os/waiting_calls.h"

#include <linux/filter.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>

#include <array>
#include <cstring>

#include "netem/os/connection_key.h"
#include "netem/os/linux/proc_file.h"

namespace netplay {
namespace {

bool set_socket_option(const uv_handle_t& socket, int option, const auto& value) {
  uv_os_fd_t descriptor{};
  return uv_fileno(&socket, &descriptor) == 0 && setsockopt(descriptor, SOL_SOCKET, option, &value, sizeof value) == 0;
}

/// An IPv6 socket that talks IPv4 has an address such as ::ffff:127.0.0.1, which this gives as IPv4.
sockaddr_in6 address_in_table(std::uint8_t family, const std::uint32_t* ip, std::uint16_t port) {
  sockaddr_in6 address{AF_INET6, port, 0, {}, 0};
  std::memcpy(&address.sin6_addr, ip, sizeof address.sin6_addr);
  if (family == AF_INET6 && !IN6_IS_ADDR_V4MAPPED(&address.sin6_addr)) return address;
  return {AF_INET, port, ip[family == AF_INET ? 0 : 3], {}, 0};
}

/// Appends the callers that have sockets of one family. Reading /proc/net/tcp instead would take 25 times as long.
bool add_callers(std::uint8_t family, const sockaddr_in6& called, std::vector<sockaddr_in6>& callers) {
  const Descriptor kernel(socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG));
  const struct {
    nlmsghdr header;
    inet_diag_req_v2 query;
  } request{{sizeof request, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST | NLM_F_DUMP, 0, 0},
            {family, IPPROTO_TCP, 0, 0, 1U << TCP_SYN_SENT, {}}};
  if (send(kernel.number(), &request, sizeof request, 0) < 0) return false;
  for (std::array<char, 32768> reply{};;) {
    const ssize_t size = recv(kernel.number(), reply.data(), reply.size(), 0);
    if (size < 0 && errno != EINTR) return false;
    struct {
      nlmsghdr header;
      inet_diag_msg socket;
    } row{};
    for (ssize_t at = 0; at < size; at += NLMSG_ALIGN(row.header.nlmsg_len)) {
      std::memcpy(&row, reply.data() + at, std::min(sizeof row, static_cast<std::size_t>(size - at)));
      // The last row has an error number in place of a socket, which is 0 after a success.
      if (row.header.nlmsg_type != SOCK_DIAG_BY_FAMILY) return row.socket.idiag_family == 0;
      const inet_diag_sockid& ends = row.socket.id;
      const sockaddr_in6 peer = address_in_table(family, &ends.idiag_dst[0], ends.idiag_dport);
      if (connection_key_part(peer) == connection_key_part(called))
        callers.push_back(address_in_table(family, &ends.idiag_src[0], ends.idiag_sport));
    }
  }
}

}  // namespace

bool set_ignores_calls(const uv_handle_t& listener, bool ignores) {
  sock_filter drop_everything{BPF_RET | BPF_K, 0, 0, 0};
  return set_socket_option(listener, ignores ? SO_ATTACH_FILTER : SO_DETACH_FILTER, sock_fprog{1, &drop_everything});
}

void share_port(const uv_handle_t& socket) { set_socket_option(socket, SO_REUSEPORT, 1); }

std::optional<std::vector<sockaddr_in6>> callers_of(const sockaddr_in6& address) {
  std::vector<sockaddr_in6> callers;
  if (!add_callers(AF_INET, address, callers)) return std::nullopt;
  // This fails on a system without IPv6, which then has no such callers.
  add_callers(AF_INET6, address, callers);
  return callers;
}

}  // namespace netplay
