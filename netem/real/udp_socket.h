#pragma once

#include <functional>

#include "netem/os/event_loop.h"
#include "netem/real/address.h"

namespace netplay {

/// A UDP socket that never blocks and never queues. Setting one up throws OutsideError.
class UdpSocket {
 public:
  using Receiver = std::function<void(Bytes datagram, const Address& from)>;

  UdpSocket(EventLoop& loop, Receiver receiver);
  UdpSocket(const UdpSocket&) = delete;
  UdpSocket& operator=(const UdpSocket&) = delete;

  /// Receives from anyone, at this address and no other.
  void listen(const Address& local);
  /// Receives from this peer only, on a port that the system picks.
  void connect(const Address& peer);
  Address local_address() const;

  /// To the connected peer, if `to` is null. Returns false if the system would not take the datagram.
  bool send(Bytes datagram, const Address* to = nullptr);
  /// Whether the system has ever said that nothing listens at the peer's port.
  bool was_refused() const { return refused_; }
  /// Those that came while it was full, and so were never read.
  std::uint64_t datagrams_missed() const;

 private:
  void start_receiving();
  void on_read(ssize_t size, const char* bytes, const sockaddr* from);

  EventLoop& loop_;
  Receiver receiver_;
  Handle handle_;
  bool refused_ = false;
};

}  // namespace netplay
