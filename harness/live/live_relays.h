#pragma once

#include "harness/live/live_game.h"
#include "harness/match/network.h"
#include "netem/real/reserved_port.h"

namespace netplay {

/// The sockets of a live run, and the relay that passes each connection's traffic through its simulated links.
class LiveRelays {
 public:
  /// Opens the ports that the players send to, and picks those that the server or the peers listen on.
  LiveRelays(EventLoop& loop, const Scenario& scenario, const LiveGame& game, Network& network);

  /// The values of {host}, {port} and the like, for the player's command, or for the server's if `player` is empty.
  Named<std::string> placeholders_for(std::optional<std::uint32_t> player) const;
  std::uint16_t server_port() const { return server_port_; }
  /// Starts to relay. `server` is where the server listens, and is unused among peers. `virtual_clock` may be null.
  void start(const Address& server, ProgramClock* virtual_clock,
             const std::function<void(std::uint32_t connection, const Forwarded&)>& on_forwarded);

  Nanos run_due();  ///< Runs what is due in every relay, and returns when something is next due.
  void look_for_callers(std::uint32_t player);  ///< Starts the handshake of each connection that the player waits for.
  bool keeps_callers_waiting() const { return !listeners_.empty() && listeners_.front().keeps_callers_waiting(); }
  Relay& relay_of(std::uint32_t connection) { return relays_[connection]; }
  RelayCounts& counts() { return counts_; }
  /// Closes every socket. Returns how many datagrams and connections were lost outside the simulated links.
  std::uint64_t close();

 private:
  EventLoop& loop_;
  const Scenario& scenario_;
  const LiveGame& game_;
  Network& network_;
  RelayCounts counts_;
  std::uint16_t server_port_ = 0;
  std::deque<ReservedPort> reserved_ports_;  ///< Where the server or the peers listen.
  std::deque<RelayListener> listeners_;      ///< By player. Peers have none, as their relays listen themselves.
  std::deque<Relay> relays_;                 ///< By connection.
  /// For each peer: every player's address as that peer sees it. Its own is where it listens.
  std::vector<std::vector<Address>> peer_addresses_;
};

}  // namespace netplay
