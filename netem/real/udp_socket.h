#pragma once

#include <functional>

#include "netem/os/event_loop.h"
#include "netem/real/address.h"

namespace netplay {

/// A UDP socket that never blocks and never queues. Opening, binding or connecting throws OutsideError on failure.
class UdpSocket {
 public:
  using Receiver = std::function<void(Bytes datagram, const Address& from)>;  ///< Called for each datagram read.

  /// `on_refused` is called when the system says that nothing listens at the peer's port.
  UdpSocket(EventLoop& loop, Receiver receiver, std::function<void()> on_refused = [] {});
  UdpSocket(const UdpSocket&) = delete;
  UdpSocket& operator=(const UdpSocket&) = delete;

  void listen(const Address& local);  ///< Binds to `local`, and starts to receive datagrams from any sender.
  /// Starts to receive from `peer` only. `local` may have port 0, for one that the system picks.
  void connect(const Address& peer, const Address& local);
  Address local_address() const;

  /// Sends to `to`, or to the connected peer if `to` is null. Returns false if the system refused the datagram.
  bool send(Bytes datagram, const Address* to = nullptr);
  /// How many datagrams were dropped because the receive buffer was full. Only Linux reports this.
  std::uint64_t datagrams_missed() const;

 private:
  void start_receiving();  ///< Enlarges the socket's buffers, and has the loop pass each datagram to `receiver_`.

  EventLoop& loop_;
  Receiver receiver_;
  std::function<void()> on_refused_;  ///< Called when nothing listens at the peer's port.
  Handle handle_;
};

}  // namespace netplay
