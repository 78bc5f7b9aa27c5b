#pragma once

#include <map>

#include "netem/real/flow.h"
#include "netem/real/tcp_listener.h"

namespace netplay {

struct Protocols {  ///< What a real game speaks. With both, they use the same port number.
  bool udp = true;
  bool tcp = false;

  std::string name() const {  ///< As --protocol takes it.
    if (udp && tcp) return "udp,tcp";
    return tcp ? "tcp" : "udp";
  }
};

/// Carries all the flows of one real client across its links, or the one flow between two peers.
class Relay {
 public:
  static constexpr std::size_t kMaxFlows = 256;  ///< The most UDP ports or TCP connections for one client.

  explicit Relay(RelaySetup setup) : setup_(std::move(setup)) {}
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;

  /// Puts a client's datagram on the up link. A new `from` opens a flow, whose replies go out through `listener`.
  void take_datagram(UdpSocket& listener, Bytes datagram, const Address& from);
  void take_connection(std::unique_ptr<TcpSocket> client);  ///< Starts to relay a client's new TCP connection.
  /// Stands between `peer`, which receives kDown, and the setup's server. Each knows the other by a fixed address,
  /// which the relay listens at and sends from. `stand_ins` has those, by the direction that is sent from them, and may
  /// have port 0. Returns them with their ports. Throws OutsideError.
  BothWays<Address> join_peers(const Address& peer, const BothWays<Address>& stand_ins);

  /// Returns and resets the count of datagrams that were sent in this direction to an address that their receiver had
  /// left: by a rebind, or by opening a newer socket and not using the old one since.
  std::uint64_t take_misdirected_count(Direction direction) { return std::exchange(misdirected_[direction], 0); }
  /// Returns and resets the count of the server's datagrams that were not misdirected, whatever the link did to them.
  TrafficMeter::Second take_datagrams_to_client() { return std::exchange(datagrams_to_client_, {}); }
  const ConnectionCounts& connections() const { return connections_; }

  /// Whether no packet or timer is pending, no TCP connection is open, and the relay is not between two peers.
  bool is_idle() const { return next_due_ns() == kNever && flows_.size() == flow_of_sender_.size(); }
  Nanos next_due_ns() const;  ///< When a packet next arrives or a flow's timer is next due, or kNever.
  void run_due();             ///< Forwards the packets that have crossed the links, and runs the timers that are due.

 private:
  class DatagramFlow;  ///< The flow for one UDP port of the client, or between two peers.

  /// Adds the flow that `make(number)` returns. At kMaxFlows or on a socket error, counts a refusal and returns false.
  bool open_flow(const auto& make);
  /// Puts a flow's datagram on a link. It was sent to the address that its receiver had after this many rebinds.
  /// Returns whether the receiver still has that address.
  bool carry(std::uint32_t flow, Direction direction, Bytes datagram, std::size_t rebinds);

  RelaySetup setup_;
  ConnectionCounts connections_;
  std::map<std::uint32_t, std::unique_ptr<Flow>> flows_;  ///< The open flows, by number.
  std::map<IpPort, DatagramFlow*> flow_of_sender_;        ///< The flow for each UDP address of the client.
  std::uint32_t next_flow_ = 0;                           ///< The number that the next flow will get.
  BothWays<std::uint64_t> misdirected_;                   ///< See `take_misdirected_count`.
  TrafficMeter::Second datagrams_to_client_;              ///< Only its packets and payload are counted.
};

/// Listens on a port, and hands each datagram or connection to its sender's Relay. Throws OutsideError if it cannot.
class RelayListener {
 public:
  /// `relay_for` returns the relay for a sender, or null to refuse that sender.
  RelayListener(EventLoop& loop, const Address& local, Protocols protocols, RelayCounts& counts,
                const std::function<Relay*(const Address& from)>& relay_for);

  const Address& address() const { return address_; }  ///< The bound address, with the port actually in use.
  /// How many datagrams overflowed the listening socket's buffer. Always 0 for TCP, and on systems other than Linux.
  std::uint64_t datagrams_missed() const { return udp_ ? udp_->datagrams_missed() : 0; }
  /// Whether TCP clients wait in `connect` until `look_for_callers` finds them, and their handshake has crossed.
  bool keeps_callers_waiting() const { return tcp_ && tcp_->keeps_callers_waiting(); }
  void look_for_callers() {
    if (tcp_) tcp_->look_for_callers();
  }

 private:
  std::optional<UdpSocket> udp_;
  std::optional<TcpListener> tcp_;
  Address address_;
};

constexpr Nanos kCallerPollInterval = kMillisecond;  ///< How often to call `look_for_callers` on the real clock.

}  // namespace netplay
