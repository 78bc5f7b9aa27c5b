#include "netem/real/tcp_socket.h"

#include <utility>

#include "netem/os/resources.h"
#include "netem/os/waiting_calls.h"

namespace netplay {
namespace {

Address address_from(uv_tcp_t& socket, int (*ask)(const uv_tcp_t*, sockaddr*, int*)) {
  sockaddr_storage address{};
  int size = sizeof address;
  ask(&socket, reinterpret_cast<sockaddr*>(&address), &size);
  return Address(reinterpret_cast<const sockaddr&>(address));
}

}  // namespace

void TcpSocket::require_free_descriptors(EventLoop& loop, int count) {
  std::vector<Handle> trials;
  while (std::ssize(trials) < count) {
    auto trial = std::make_unique<uv_any_handle>();
    check_uv(uv_tcp_init_ex(loop.raw(), &trial->tcp, AF_INET), "open a socket");
    trials.emplace_back(trial.release());
  }
}

TcpSocket::TcpSocket(EventLoop& loop) : loop_(loop), handle_(new uv_any_handle()) {
  uv_tcp_init(loop.raw(), &handle_->tcp);
  handle_->tcp.data = this;
}

TcpSocket::TcpSocket(EventLoop& loop, const Address& local, bool shares_port) : loop_(loop) {
  auto handle = std::make_unique<uv_any_handle>();
  check_uv(uv_tcp_init_ex(loop.raw(), &handle->tcp, local.raw()->sa_family), "open a socket");
  handle_.reset(handle.release());
  if (shares_port) share_port(handle_->handle);
  check_uv(uv_tcp_bind(&handle_->tcp, local.raw(), 0), "open a socket at " + local.text());
  handle_->tcp.data = this;
}

TcpSocket::~TcpSocket() {
  handle_->tcp.data = nullptr;
  answer();
  if (!(is_connected_ || is_connecting_) || (has_closed_half_ && peers_ending_ == Ending::kClose)) return;
  const auto forget = [](uv_handle_t* closed) { delete reinterpret_cast<uv_any_handle*>(closed); };
  if (uv_tcp_close_reset(&handle_->tcp, forget) == 0) std::ignore = handle_.release();
}

void TcpSocket::with_socket(uv_stream_t* stream, const auto& work) {
  if (auto* socket = static_cast<TcpSocket*>(stream->data)) socket->loop_.guard([&] { work(*socket); });
}

Address TcpSocket::local_address() const { return address_from(handle_->tcp, uv_tcp_getsockname); }
Address TcpSocket::peer_address() const { return address_from(handle_->tcp, uv_tcp_getpeername); }

void TcpSocket::connect(const Address& peer) { check_uv(start_connecting(peer), "open a socket to " + peer.text()); }

// The caller is looked up again, because another program may have its port once it has given up.
bool TcpSocket::answer() {
  const std::shared_ptr<const Address> caller = std::exchange(caller_, nullptr);
  if (!caller) return true;
  const auto is_caller = [&](const sockaddr_in6& other) {
    return connection_key_part(other) == connection_key_part(caller->storage());
  };
  return std::ranges::any_of(callers_of(local_address().storage()).value_or(std::vector<sockaddr_in6>()), is_caller) &&
         start_connecting(*caller) == 0;
}

int TcpSocket::start_connecting(const Address& peer) {
  auto request = std::make_unique<uv_connect_t>();
  const auto connected = [](uv_connect_t* done, int status) {
    const std::unique_ptr<uv_connect_t> owned(done);
    with_socket(done->handle, [&](TcpSocket& socket) {
      // A fast peer may have sent data and reset the connection already.
      socket.has_met_reset_ = status == UV_ECONNRESET;
      if (status == 0 || status == UV_EPIPE || socket.has_met_reset_) socket.opened();
      socket.settle(socket.is_connected_ ? 0 : status);
    });
  };
  const int status = uv_tcp_connect(request.get(), &handle_->tcp, peer.raw(), connected);
  is_connecting_ = status == 0;
  if (is_connecting_) std::ignore = request.release();
  return status;
}

void TcpSocket::avoid_kernel_timers() const { avoid_tcp_timers(handle_->handle); }

void TcpSocket::opened() {
  is_connected_ = true;
  key_ = connection_key_part(local_address().storage()) ^ connection_key_part(peer_address().storage());
  uv_tcp_nodelay(&handle_->tcp, 1);
  // With its default buffer, the system would accept megabytes from a sender that a full link should slow down.
  int buffer_bytes = 128 << 10;
  uv_recv_buffer_size(&handle_->handle, &buffer_bytes);
}

void TcpSocket::settle(int status) {
  if (status < 0 && peers_ending_ != Ending::kReset)
    events.on_end(peers_ending_ = status == UV_EOF ? Ending::kClose : Ending::kReset);
  if (is_closing_half_) close_half();
  events.on_progress();
}

void TcpSocket::set_reading(bool reads) {
  reads = reads && is_connected_ && peers_ending_ == Ending::kNone;
  if (std::exchange(is_reading_, reads) == reads) return;
  const auto read = [](uv_stream_t* stream, ssize_t size, const uv_buf_t* buffer) {
    with_socket(stream, [&](TcpSocket& socket) {
      // libuv reports a reset that arrives together with the last bytes as a normal close.
      const bool was_reset = size == UV_EOF && (socket.has_met_reset_ || has_pending_reset(socket.handle_->handle));
      if (size < 0) socket.settle(was_reset ? UV_ECONNRESET : static_cast<int>(size));
      if (size <= 0) return;
      socket.events.on_bytes({reinterpret_cast<const std::uint8_t*>(buffer->base), static_cast<std::size_t>(size)});
    });
  };
  if (reads)
    uv_read_start(&handle_->stream, EventLoop::lend_buffer, read);
  else
    uv_read_stop(&handle_->stream);
}

void TcpSocket::write(Bytes bytes) {
  start_write(handle_->stream, {bytes.begin(), bytes.end()}, [](uv_stream_t* stream, int status) {
    with_socket(stream, [&](TcpSocket& socket) {
      // Data that the peer sent before its reset must still be read. The read then reports the end.
      socket.has_met_reset_ |= status == UV_ECONNRESET;
      socket.settle(socket.peers_ending_ == Ending::kNone ? 0 : status);
    });
  });
}

void TcpSocket::close_half() {
  is_closing_half_ = !is_connected_;
  if (!is_connected_) return;
  auto request = std::make_unique<uv_shutdown_t>();
  const auto closed = [](uv_shutdown_t* done, int /*status*/) {
    const std::unique_ptr<uv_shutdown_t> owned(done);
    with_socket(done->handle, [](TcpSocket& socket) {
      socket.has_closed_half_ = true;
      socket.settle(0);
    });
  };
  has_closed_half_ = uv_shutdown(request.get(), &handle_->stream, closed) < 0;
  if (!has_closed_half_) std::ignore = request.release();
}

}  // namespace netplay
