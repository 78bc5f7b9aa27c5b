#pragma once

#include <functional>

#include "netem/os/event_loop.h"
#include "netem/real/address.h"

namespace netplay {

/// A UDP socket that never blocks and never queues. Setting one up throws OutsideError.
class UdpSocket {
 public:
  using Receiver = std::function<void(Bytes datagram, const Address& from)>;

  /// `on_refused` is called when the system says that nothing listens at the peer's port.
  UdpSocket(EventLoop& loop, Receiver receiver, std::function<void()> on_refused = [] {});
  UdpSocket(const UdpSocket&) = delete;
  UdpSocket& operator=(const UdpSocket&) = delete;

  /// Receives from anyone, at this address and no other.
  void listen(const Address& local);
  /// Receives from this peer only, on a port that the system picks.
  void connect(const Address& peer);
  Address local_address() const;

  /// Sends to `to`, or to the connected peer if `to` is null. Returns false if the system refused the datagram.
  bool send(Bytes datagram, const Address* to = nullptr);
  /// How many datagrams were dropped because the receive buffer was full. Only Linux reports this.
  std::uint64_t datagrams_missed() const;

 private:
  void start_receiving();

  EventLoop& loop_;
  Receiver receiver_;
  std::function<void()> on_refused_;  ///< Called when nothing listens at the peer's port.
  Handle handle_;
};

}  // namespace netplay
