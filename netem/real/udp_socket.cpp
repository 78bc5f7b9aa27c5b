#include "netem/real/udp_socket.h"

#include "netem/os/resources.h"

namespace netplay {

UdpSocket::UdpSocket(EventLoop& loop, Receiver receiver, std::function<void()> on_refused)
    : loop_(loop), receiver_(std::move(receiver)), on_refused_(std::move(on_refused)) {
  auto handle = std::make_unique<uv_any_handle>();
  check_uv(uv_udp_init_ex(loop.raw(), &handle->udp, AF_UNSPEC | UV_UDP_RECVMMSG), "open a socket");
  handle_.reset(handle.release());
  handle_->udp.data = this;
}

void UdpSocket::listen(const Address& local) {
  check_uv(uv_udp_bind(&handle_->udp, local.raw(), local.v6() ? unsigned{UV_UDP_IPV6ONLY} : 0U),
           "listen on " + local.text());
  start_receiving();
}

void UdpSocket::connect(const Address& peer, const Address& local) {
  const std::string action = "open a socket to " + peer.text();
  check_uv(uv_udp_bind(&handle_->udp, local.raw(), 0), action);
  check_uv(uv_udp_connect(&handle_->udp, peer.raw()), action);
  start_receiving();
}

Address UdpSocket::local_address() const {
  sockaddr_storage local{};
  int size = sizeof local;
  check_uv(uv_udp_getsockname(&handle_->udp, reinterpret_cast<sockaddr*>(&local), &size), "read a socket's address");
  return Address(reinterpret_cast<const sockaddr&>(local));
}

std::uint64_t UdpSocket::datagrams_missed() const { return packets_dropped_at(handle_->handle); }

void UdpSocket::start_receiving() {
  // The default buffers overflow in a burst of a few hundred datagrams. The system may grant less than this.
  int buffer_bytes = 8 << 20;
  uv_recv_buffer_size(&handle_->handle, &buffer_bytes);
  uv_send_buffer_size(&handle_->handle, &buffer_bytes);
  const auto read = [](uv_udp_t* handle, ssize_t size, const uv_buf_t* buffer, const sockaddr* from,
                       unsigned /*flags*/) {
    UdpSocket& socket = *static_cast<UdpSocket*>(handle->data);
    if (size == UV_ECONNREFUSED) socket.on_refused_();
    // An empty datagram has a sender, and the end of a batch has none.
    if (size < 0 || from == nullptr) return;
    const Bytes datagram(reinterpret_cast<const std::uint8_t*>(buffer->base), static_cast<std::size_t>(size));
    socket.loop_.guard([&] { socket.receiver_(datagram, Address(*from)); });
  };
  check_uv(uv_udp_recv_start(&handle_->udp, EventLoop::lend_buffer, read), "read from a socket");
}

bool UdpSocket::send(Bytes datagram, const Address* to) {
  const uv_buf_t buffer = uv_buf_init(const_cast<char*>(reinterpret_cast<const char*>(datagram.data())),
                                      static_cast<unsigned>(datagram.size()));
  const auto try_send = [&] { return uv_udp_try_send(&handle_->udp, &buffer, 1, to == nullptr ? nullptr : to->raw()); };
  const int status = try_send();
  if (status != UV_ECONNREFUSED) return status >= 0;
  // The error was about an earlier datagram, and this one has not been sent yet.
  on_refused_();
  return try_send() >= 0;
}

}  // namespace netplay
