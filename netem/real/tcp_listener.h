#pragma once

#include <map>

#include "netem/real/tcp_socket.h"

namespace netplay {

/// Listens for TCP connections. Where the system allows it, which is on Linux's loopback, a client's `connect` waits
/// until its socket here is told to `answer`. Elsewhere the system completes the connection at once.
class TcpListener {
 public:
  /// Receives each new connection, which may still wait for `TcpSocket::answer`.
  using Acceptor = std::function<void(std::unique_ptr<TcpSocket> connection, const Address& from)>;

  TcpListener(EventLoop& loop, const Address& local, Acceptor acceptor);  ///< Throws OutsideError if it cannot listen.
  TcpListener(const TcpListener&) = delete;
  TcpListener& operator=(const TcpListener&) = delete;
  ~TcpListener() { socket_.handle_->tcp.data = nullptr; }

  const Address& address() const { return address_; }  ///< The bound address, with the port actually in use.
  bool keeps_callers_waiting() const { return keeps_callers_waiting_; }
  /// Passes the clients that have begun to wait to the acceptor. Nothing wakes the loop for them, so call this often.
  void look_for_callers();

 private:
  void accept();  ///< Takes a connection that the system has completed.

  EventLoop& loop_;
  Acceptor acceptor_;
  TcpSocket socket_;
  Address address_;
  bool keeps_callers_waiting_ = false;
  bool has_seen_caller_ = false;
  std::uint64_t dropped_packets_ = 0;  ///< How many SYNs the listener had ignored at the last look.
  std::map<IpPort, std::weak_ptr<const Address>> waiting_;  ///< The callers that were passed on. Expired once answered.
};

}  // namespace netplay
