// The functions that read and write. They keep socket timeouts on the virtual clock, and log TCP writes for netplay.

#include <fcntl.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include "netem/os/linux/preload/preload.h"

namespace netplay {
namespace {

/// When a call on the socket times out by `option`. It is kNever if the socket has no such timeout, or does not block.
Nanos socket_deadline_ns(int socket, int flags, int option) {
  timeval limit{};
  socklen_t size = sizeof limit;
  const int error = errno;
  const bool has_timeout = (flags & (MSG_DONTWAIT | MSG_ERRQUEUE)) == 0 &&
                           getsockopt(socket, SOL_SOCKET, option, &limit, &size) == 0 && timerisset(&limit) &&
                           (fcntl(socket, F_GETFL) & O_NONBLOCK) == 0;
  errno = error;
  const timespec timeout = to_timespec(limit);
  return deadline_after(has_timeout ? &timeout : nullptr);
}

/// Calls a function that reads from or writes to `file.fd`, and ends it with EAGAIN at the socket's deadline.
template <typename Result>
Result transfer(Nanos deadline_ns, pollfd file, const auto& call) {
  // The call itself would also time out in real time, so most of the waiting is done before it.
  const timespec limit = to_timespec(deadline_ns - now_ns());
  const int ready = deadline_ns == kNever ? 1 : ppoll(&file, 1, &limit, nullptr);
  if (ready <= 0) return ready == 0 ? fail_with(EAGAIN) : -1;
  Result result = -1;
  {
    const Wait wait(deadline_ns);
    result = call();
    if (wait.timed_out(result)) return fail_with(EAGAIN);
  }
  if (result < 0 && errno == EAGAIN) count_empty_poll();
  return result;
}

auto receive_by(auto function, int flags, int descriptor, auto... arguments) {
  const auto call = [&] { return function(descriptor, arguments...); };
  const auto result =
      transfer<decltype(call())>(socket_deadline_ns(descriptor, flags, SO_RCVTIMEO), {descriptor, POLLIN, 0}, call);
  // The kernel would delay the ACK, and with it more data from netplay, by real time.
  const int on = 1;
  const int error = errno;
  if (result > 0 && clock_memory().logs_tcp_writes)
    NETPLAY_ORIGINAL(setsockopt)(descriptor, IPPROTO_TCP, TCP_QUICKACK, &on, sizeof on);
  errno = error;
  return result;
}

int tcp_option(int socket, int option) {  ///< The option's value, or -1 if this is no TCP socket.
  int value = 0;
  socklen_t size = sizeof value;
  return getsockopt(socket, IPPROTO_TCP, option, &value, &size) == 0 ? value : -1;
}

ConnectionKey key_of_end(int socket, decltype(&getsockname) ask) {
  sockaddr_in6 address{};
  socklen_t size = sizeof address;
  return ask(socket, reinterpret_cast<sockaddr*>(&address), &size) == 0 ? connection_key_part(address) : 0;
}

// The kernel's count of bytes also has those that stdio or sendfile wrote, which this library does not see.
void log_tcp_write(int socket, int flags) {
  if (!clock_memory().logs_tcp_writes) return;
  const int error = errno;
  tcp_info counts{};
  if (socklen_t size = sizeof counts; getsockopt(socket, IPPROTO_TCP, TCP_INFO, &counts, &size) == 0) {
    ProgramMemory& memory = program_memory();
    const LoggedTcpWrite write{counts.tcpi_bytes_sent - counts.tcpi_bytes_retrans + counts.tcpi_notsent_bytes,
                               key_of_end(socket, getsockname) ^ key_of_end(socket, getpeername),
                               tcp_option(socket, TCP_NODELAY) > 0,
                               (flags & MSG_MORE) != 0 || tcp_option(socket, TCP_CORK) > 0};
    while (memory.tcp_write_count >= memory.tcp_writes.size() / 2) pause_until(now_ns());
    memory.tcp_writes[memory.tcp_write_count++ % memory.tcp_writes.size()] = write;
  }
  errno = error;
}

bool is_inet_socket(int descriptor) {
  const int error = errno;
  int domain = AF_UNIX;
  socklen_t size = sizeof domain;
  getsockopt(descriptor, SOL_SOCKET, SO_DOMAIN, &domain, &size);
  errno = error;
  return domain != AF_UNIX;
}

ssize_t send_by(auto function, int flags, int descriptor, auto... arguments) {
  const auto bytes = transfer<ssize_t>(socket_deadline_ns(descriptor, flags, SO_SNDTIMEO), {descriptor, POLLOUT, 0},
                                       [&] { return function(descriptor, arguments...); });
  if (bytes < 0) return bytes;
  log_tcp_write(descriptor, flags);
  // Runtimes wake their own threads with writes of up to 8 B, even while they spin.
  if (bytes > 8 || is_inet_socket(descriptor)) count_work();
  count_write(static_cast<std::size_t>(bytes));
  return bytes;
}

}  // namespace

NETPLAY_REPLACE(ssize_t, read, int descriptor, void* buffer, std::size_t size) {
  if (!is_random_device(descriptor)) return receive_by(NETPLAY_ORIGINAL(read), 0, descriptor, buffer, size);
  fill_with_random(buffer, size);
  return static_cast<ssize_t>(size);
}

NETPLAY_REPLACE(ssize_t, readv, int descriptor, const iovec* buffers, int count) {
  return receive_by(NETPLAY_ORIGINAL(readv), 0, descriptor, buffers, count);
}

NETPLAY_REPLACE(ssize_t, recvfrom, int socket, void* buffer, std::size_t size, int flags, sockaddr* from,
                socklen_t* from_size) {
  return receive_by(NETPLAY_ORIGINAL(recvfrom), flags, socket, buffer, size, flags, from, from_size);
}

NETPLAY_REPLACE(ssize_t, recv, int socket, void* buffer, std::size_t size, int flags) {
  return replaced_recvfrom(socket, buffer, size, flags, nullptr, nullptr);
}

NETPLAY_REPLACE(ssize_t, recvmsg, int socket, msghdr* message, int flags) {
  return receive_by(NETPLAY_ORIGINAL(recvmsg), flags, socket, message, flags);
}

// The kernel looks at `limit` only after each datagram, and so does this function.
NETPLAY_REPLACE(int, recvmmsg, int socket, mmsghdr* messages, unsigned count, int flags, timespec* limit) {
  const auto receive = [&](mmsghdr* first, unsigned most, int with_flags) {
    return receive_by(NETPLAY_ORIGINAL(recvmmsg), flags, socket, first, most, with_flags, nullptr);
  };
  if (limit == nullptr || (flags & (MSG_DONTWAIT | MSG_WAITFORONE)) != 0) return receive(messages, count, flags);
  const Nanos deadline_ns = deadline_after(limit);
  int received = 0;
  while (static_cast<unsigned>(received) < count && (received == 0 || now_ns() < deadline_ns)) {
    if (receive(messages + received, 1, flags) < 0) return received > 0 ? received : -1;
    ++received;
  }
  return received;
}

NETPLAY_REPLACE(ssize_t, __read_chk, int descriptor, void* buffer, std::size_t size) {
  return replaced_read(descriptor, buffer, size);
}

NETPLAY_REPLACE(ssize_t, __recv_chk, int socket, void* buffer, std::size_t size, std::size_t /*room*/, int flags) {
  return replaced_recv(socket, buffer, size, flags);
}

NETPLAY_REPLACE(ssize_t, __recvfrom_chk, int socket, void* buffer, std::size_t size, std::size_t /*room*/, int flags,
                sockaddr* from, socklen_t* from_size) {
  return replaced_recvfrom(socket, buffer, size, flags, from, from_size);
}

NETPLAY_REPLACE(int, accept4, int listener, sockaddr* from, socklen_t* from_size, int flags) {
  const int socket = receive_by(NETPLAY_ORIGINAL(accept4), 0, listener, from, from_size, flags);
  // The socket inherits TCP_NODELAY from the listener, and stdio may write to it without this library seeing that.
  if (socket >= 0) log_tcp_write(socket, 0);
  return socket;
}

NETPLAY_REPLACE(int, accept, int listener, sockaddr* from, socklen_t* from_size) {
  return replaced_accept4(listener, from, from_size, 0);
}

// This blocks until the handshake has crossed the simulated link.
NETPLAY_REPLACE(int, connect, int socket, const sockaddr* to, socklen_t to_size) {
  int result = -1;
  {
    const Wait wait(socket_deadline_ns(socket, 0, SO_SNDTIMEO));
    result = NETPLAY_ORIGINAL(connect)(socket, to, to_size);
    if (wait.timed_out(result)) return fail_with(EINPROGRESS);
  }
  log_tcp_write(socket, 0);
  return result;
}

NETPLAY_REPLACE(int, socket, int domain, int type, int protocol) {
  const int created = NETPLAY_ORIGINAL(socket)(domain, type, protocol);
  const int error = errno;
  // Some congestion controls, such as BBR, pace packets by real timers. This call fails unless the socket is TCP.
  const bool is_tcp =
      created >= 0 && NETPLAY_ORIGINAL(setsockopt)(created, IPPROTO_TCP, TCP_CONGESTION, "reno", 4) == 0;
  // The kernel would also grow the receive buffer by how fast it is read in real time.
  const int buffer_bytes = 128 << 10;
  if (is_tcp) NETPLAY_ORIGINAL(setsockopt)(created, SOL_SOCKET, SO_RCVBUF, &buffer_bytes, sizeof buffer_bytes);
  errno = error;
  return created;
}

NETPLAY_REPLACE(int, setsockopt, int socket, int level, int option, const void* value, socklen_t size) {
  // The kernel would stamp packets with the real time.
  if (level == SOL_SOCKET && (option == SO_TIMESTAMP || option == SO_TIMESTAMPNS || option == SO_TIMESTAMPING))
    return fail_with(ENOPROTOOPT);
  const int result = NETPLAY_ORIGINAL(setsockopt)(socket, level, option, value, size);
  if (level == IPPROTO_TCP) log_tcp_write(socket, 0);
  return result;
}

NETPLAY_REPLACE(ssize_t, write, int descriptor, const void* buffer, std::size_t size) {
  return send_by(NETPLAY_ORIGINAL(write), 0, descriptor, buffer, size);
}

NETPLAY_REPLACE(ssize_t, writev, int descriptor, const iovec* buffers, int count) {
  return send_by(NETPLAY_ORIGINAL(writev), 0, descriptor, buffers, count);
}

NETPLAY_REPLACE(ssize_t, sendto, int socket, const void* buffer, std::size_t size, int flags, const sockaddr* to,
                socklen_t to_size) {
  return send_by(NETPLAY_ORIGINAL(sendto), flags, socket, buffer, size, flags, to, to_size);
}

NETPLAY_REPLACE(ssize_t, send, int socket, const void* buffer, std::size_t size, int flags) {
  return replaced_sendto(socket, buffer, size, flags, nullptr, 0);
}

NETPLAY_REPLACE(ssize_t, sendmsg, int socket, const msghdr* message, int flags) {
  return send_by(NETPLAY_ORIGINAL(sendmsg), flags, socket, message, flags);
}

NETPLAY_REPLACE(int, sendmmsg, int socket, mmsghdr* messages, unsigned count, int flags) {
  for (unsigned index = 0; index < count; ++index) {
    const ssize_t bytes = replaced_sendmsg(socket, &messages[index].msg_hdr, flags);
    if (bytes < 0) return index > 0 ? static_cast<int>(index) : -1;
    messages[index].msg_len = static_cast<unsigned>(bytes);
  }
  return static_cast<int>(count);
}

}  // namespace netplay
