#pragma once

#include <map>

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

struct RelaySetup {  ///< What a Relay needs from its owner. The references must outlive the relay.
  EventLoop& loop;
  const Transport& transport;
  Route& route;         ///< The client's simulated links.
  Address server;       ///< The real server's address.
  RelayCounts& counts;  ///< Where the relay counts its own problems.
  /// Called when bytes have been forwarded to the real program at the end of this direction.
  std::function<void(Direction, Nanos now_ns)> on_forwarded;
  /// Called after socket activity that may have changed `Relay::next_due_ns`.
  std::function<void()> on_activity = [] {};
  ProgramClock* virtual_clock = nullptr;  ///< The clock of the real programs, if that is virtual.
  BothWays<std::size_t> receivers{};  ///< The number on `virtual_clock` of the program that receives each direction.

  /// Call this after doing anything to a socket that may wake the program that receives this direction.
  void let_receiver_run(Direction direction) const {
    if (virtual_clock != nullptr) virtual_clock->let_run(receivers[direction]);
  }
};

/// The traffic between one socket of a client and the socket that the relay opened to the server for it.
class Flow {
 public:
  virtual ~Flow() = default;
  /// Handles a packet of this flow that has crossed the link.
  virtual void arrive(Direction direction, Nanos now_ns, Bytes packet) = 0;
  /// Called on each datagram from the client, with how many flows the relay has ever opened, to detect abandoned ports.
  virtual void note_client_sent(std::uint32_t /*open_count*/) {}
  virtual Nanos next_wake_ns() const { return kNever; }  ///< When `wake` is next due, or kNever.
  /// Runs the timers that are due. Returns false once the flow has ended.
  virtual bool wake(Nanos /*now_ns*/) { return true; }
};

/// Connects to the server, and relays the accepted connection `client` through a simulated Stream, so that packet loss
/// only delays its bytes. `number` identifies this flow's packets on the client's links.
std::unique_ptr<Flow> make_stream_flow(const RelaySetup& setup, std::uint32_t number,
                                       std::unique_ptr<TcpSocket> client);

/// Carries all the flows of one real client across its links.
class Relay {
 public:
  static constexpr std::size_t kMaxFlows = 256;  ///< The most UDP ports or TCP connections for one client.

  explicit Relay(RelaySetup setup) : setup_(std::move(setup)) {}
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;

  /// Puts a client's datagram on the up link. A new `from` opens a flow, whose replies go out through `listener`.
  void take_datagram(UdpSocket& listener, Bytes datagram, const Address& from);
  void take_connection(std::unique_ptr<TcpSocket> client);  ///< Starts to relay a client's new TCP connection.

  /// Returns and resets the count of datagrams sent to a client port that has been silent since a newer one was opened.
  std::uint64_t take_stale_port_count() { return std::exchange(stale_port_count_, 0); }

  /// Whether no packet or timer is pending and no TCP connection is open.
  bool is_idle() const { return next_due_ns() == kNever && flows_.size() == flow_of_sender_.size(); }
  Nanos next_due_ns() const;  ///< When a packet next arrives or a flow's timer is next due, or kNever.
  void run_due();             ///< Forwards the packets that have crossed the links, and runs the timers that are due.

 private:
  class DatagramFlow;  ///< The flow for one UDP port of the client.

  /// Adds the flow that `make(number)` returns. At kMaxFlows or on a socket error, counts a refusal and returns false.
  bool open_flow(const auto& make);
  void carry(std::uint32_t flow, Direction direction, Bytes datagram);  ///< Puts a flow's datagram on a link.

  RelaySetup setup_;
  std::map<std::uint32_t, std::unique_ptr<Flow>> flows_;  ///< The open flows, by number.
  std::map<IpPort, std::uint32_t> flow_of_sender_;        ///< The flow number for each UDP address of the client.
  std::uint32_t next_flow_ = 0;                           ///< The number that the next flow will get.
  std::uint64_t stale_port_count_ = 0;  ///< Datagrams that were sent to a port that the client seems to have left.
};

/// Listens on a port, and hands each datagram or connection to its sender's Relay. Throws OutsideError if it cannot.
class RelayListener {
 public:
  /// `relay_for` returns the relay for a sender, or null to refuse that sender.
  RelayListener(EventLoop& loop, const Address& local, bool is_tcp, RelayCounts& counts,
                const std::function<Relay*(const Address& from)>& relay_for);

  const Address& address() const { return address_; }  ///< The bound address, with the port actually in use.
  /// How many datagrams overflowed the listening socket's buffer. Always 0 for TCP, and on systems other than Linux.
  std::uint64_t datagrams_missed() const { return udp_ ? udp_->datagrams_missed() : 0; }

 private:
  std::optional<UdpSocket> udp_;
  std::optional<TcpSocket> tcp_;
  Address address_;
};

}  // namespace netplay
