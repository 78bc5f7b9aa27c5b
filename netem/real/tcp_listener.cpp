#include "netem/real/tcp_listener.h"

#include <utility>

#include "netem/os/resources.h"
#include "netem/os/waiting_calls.h"

namespace netplay {

TcpListener::TcpListener(EventLoop& loop, const Address& local, Acceptor acceptor)
    : loop_(loop), acceptor_(std::move(acceptor)), socket_(loop) {
  uv_any_handle& handle = *socket_.handle_;
  handle.tcp.data = this;
  const auto on_connection = [](uv_stream_t* stream, int status) {
    auto* listener = static_cast<TcpListener*>(stream->data);
    if (listener != nullptr && status >= 0) listener->loop_.guard([&] { listener->accept(); });
  };
  const std::string action = "listen on " + local.text();
  check_uv(uv_tcp_bind(&handle.tcp, local.raw(), local.v6() ? unsigned{UV_TCP_IPV6ONLY} : 0U), action);
  check_uv(uv_listen(&handle.stream, SOMAXCONN, on_connection), action);
  TcpSocket::require_free_descriptors(loop_, 2);
  address_ = socket_.local_address();
  // The port is shared only now, so that a port which another listener has is still refused above.
  keeps_callers_waiting_ =
      local.is_loopback() && callers_of(address_.storage()) && set_ignores_calls(handle.handle, true);
  if (keeps_callers_waiting_) share_port(handle.handle);
}

void TcpListener::accept() {
  std::unique_ptr<TcpSocket> connection(new TcpSocket(loop_));
  if (uv_accept(&socket_.handle_->stream, &connection->handle_->stream) < 0) return;
  connection->opened();
  const Address from = connection->peer_address();
  acceptor_(std::move(connection), from);
}

void TcpListener::look_for_callers() {
  if (!keeps_callers_waiting_) return;
  const std::uint64_t dropped = packets_dropped_at(socket_.handle_->handle);
  if (std::exchange(dropped_packets_, dropped) == dropped) return;
  std::erase_if(waiting_, [](const auto& caller) { return caller.second.expired(); });
  for (const sockaddr_in6& found : callers_of(address_.storage()).value_or(std::vector<sockaddr_in6>())) {
    has_seen_caller_ = true;
    const auto caller = std::make_shared<const Address>(reinterpret_cast<const sockaddr&>(found));
    if (!waiting_.emplace(caller->ip_port(), caller).second) continue;
    auto connection = std::make_unique<TcpSocket>(loop_, address_, true);
    connection->caller_ = caller;
    acceptor_(std::move(connection), *caller);
  }
  // The clients are not in this system's tables, as when Windows calls WSL. Their next SYN will be answered.
  if (!has_seen_caller_) keeps_callers_waiting_ = !set_ignores_calls(socket_.handle_->handle, false);
}

}  // namespace netplay
