#pragma once

#include "netem/real/relay.h"
#include "netem/real/udp_socket.h"

namespace netplay {

/// A free port on loopback for a program that has yet to start. No other netplay on this machine picks the same port
/// while this object exists, and it is below the ports that systems give to outgoing sockets.
class ReservedPort {
 public:
  /// Takes the first free one of the ports that `next_try` returns. Throws OutsideError if it finds none.
  ReservedPort(EventLoop& loop, Protocols protocols, const std::function<std::uint16_t()>& next_try = next_in_turn);

  std::uint16_t number() const { return number_; }

 private:
  /// The ports are taken in turn from a random start, since TCP may block one for a minute after it was used.
  static std::uint16_t next_in_turn();

  std::uint16_t number_ = 0;
  /// The port itself must stay free for the program, so a socket on a partner port marks it as taken.
  std::optional<UdpSocket> partner_;
};

}  // namespace netplay
