#pragma once

#include "netem/os/program_clock.h"
#include "netem/real/tcp_socket.h"
#include "netem/real/udp_socket.h"
#include "netem/transport/wire.h"

namespace netplay {

/// Problems in the relay itself, as opposed to the simulated impairments that LinkCounts records.
struct RelayCounts {
  Histogram late_ms;              ///< How long after its due time each packet was forwarded.
  std::uint64_t turned_away = 0;  ///< Datagrams or connections that were refused for lack of room.
  std::string why_turned_away;    ///< The latest reason that a relay gave for refusing one. Empty if none has.
  std::uint64_t unsent = 0;       ///< Datagrams that the operating system refused to send.
  std::uint64_t missed = 0;       ///< Datagrams that overflowed a socket's buffer before they were read.
  bool server_was_down = false;   ///< Whether the server's port ever refused traffic.
};

/// One client's TCP connections. One that opened counts as closed or reset by how it first ended, at either end.
struct ConnectionCounts {
  std::uint64_t opened = 0, closed = 0, reset = 0;

  void merge(const ConnectionCounts& other) {
    opened += other.opened;
    closed += other.closed;
    reset += other.reset;
  }
};

struct Forwarded {  ///< Bytes that a relay has passed to the program that receives them.
  Direction direction = Direction::kDown;
  Nanos sent_ns = 0;  ///< When the other program sent them. TCP may have resent them since.
  Nanos now_ns = 0;
  bool is_tcp = false;
};

struct RelaySetup {  ///< What a Relay needs from its owner. The references must outlive the relay.
  EventLoop& loop;
  const Transport& transport;  ///< The route's transport. Flows of the other protocol take its IP version and overhead.
  Route& route;                ///< The client's simulated links.
  Address server;              ///< The real server's address. Between two peers, it is the one that receives kUp.
  RelayCounts& counts;         ///< Where the relay counts its own problems.
  /// The number of the program that receives each direction. It picks that program's loopback address, and names it to
  /// `virtual_clock`.
  BothWays<std::size_t> receivers{};
  std::function<void(const Forwarded&)> on_forwarded{};
  /// Called after socket activity that may have changed `Relay::next_due_ns`.
  std::function<void()> on_activity = [] {};
  ProgramClock* virtual_clock = nullptr;  ///< The clock of the real programs, if that is virtual.

  /// Call this after doing anything to a socket that may wake the program that receives this direction.
  void let_receiver_run(Direction direction) const {
    if (virtual_clock != nullptr) virtual_clock->let_run(receivers[direction]);
  }
  /// The plan whose `rebinds_ns` are those of the program that sends in this direction.
  const LinkPlan& plan_toward_sender(Direction direction) const { return route.links[opposite(direction)].plan(); }
};

/// The traffic between one socket of a client and the socket that the relay opened to the server for it.
class Flow {
 public:
  virtual ~Flow() = default;
  /// Handles a packet of this flow that has crossed the link.
  virtual void arrive(Direction direction, Nanos sent_ns, Nanos now_ns, Bytes packet) = 0;
  virtual Nanos next_wake_ns() const { return kNever; }  ///< When `wake` is next due, or kNever.
  /// Runs the timers that are due. Returns false once the flow has ended.
  virtual bool wake(Nanos /*now_ns*/) { return true; }
};

/// Relays the client's new connection through a simulated handshake and Stream, so that packet loss only delays its
/// bytes. `number` identifies this flow's packets on the client's links. Throws OutsideError if it has no socket.
std::unique_ptr<Flow> make_stream_flow(const RelaySetup& setup, std::uint32_t number, std::unique_ptr<TcpSocket> client,
                                       ConnectionCounts& connections);

}  // namespace netplay
