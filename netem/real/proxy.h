#pragma once

#include <map>
#include <set>

#include "netem/link/wait_timer.h"
#include "netem/real/relay.h"
#include "netem/real/session_meter.h"

namespace netplay {

struct Forwarding {  ///< What arrives at one of the proxy's addresses goes to one real program.
  Address listen;
  Address to;
};

struct ProxySetup {   ///< The settings that a Proxy starts with.
  Forwarding server;  ///< Where clients send, and the real server's address.
  /// If set, the proxy stands between two peers. `server` is then the way to the second, and this the way to the first.
  std::optional<Forwarding> first_peer{};
  Protocols protocols{};
  /// The link plans for each client that may be connected at once. A new client takes the first free entry.
  std::vector<BothWays<std::shared_ptr<const LinkPlan>>> client_plans;
  /// The server's own connection, which all clients share. See HostLink.
  BothWays<std::shared_ptr<const LinkPlan>> host_link{};
  std::uint64_t seed = 1;                ///< Seeds the links' random loss and delay.
  Nanos idle_timeout_ns = 60 * kSecond;  ///< A client with no traffic or connection this long is forgotten.
  /// If set, this records each datagram as it reaches the proxy, before the link delays or drops it.
  PcapWriter* capture = nullptr;
  /// This is called once for each distinct warning.
  std::function<void(const std::string&)> warn = [](const std::string& /*warning*/) {};
};

/// The report on one client's session with the proxy.
struct ProxiedClient {
  std::uint64_t id = 0;              ///< The client's number in order of arrival, from 0.
  std::string address;               ///< The client's IP:PORT. For TCP, the port is that of its first connection.
  Nanos first_ns = 0;                ///< When the session began, on the proxy's clock.
  Nanos last_ns = 0;                 ///< When a packet last entered either of the client's links.
  bool expired = false;              ///< Whether the idle timeout ended the session, before the proxy stopped.
  BothWays<SessionTraffic> traffic;  ///< What was sent into each of the client's links.
  BothWays<LinkCounts> links;        ///< What each of the client's links did with the packets sent into it.
  WaitTimes waits;
  ConnectionCounts connections;
};

struct ProxyReport {  ///< What a Proxy measured over its whole run, for each client and in total.
  static constexpr std::size_t kMaxListedClients = 10'000;  ///< The most entries in `clients`.

  Nanos elapsed_ns = 0;  ///< How long the proxy ran.
  /// The first kMaxListedClients clients, in order of arrival. Later ones count only in the totals.
  std::vector<ProxiedClient> clients;
  std::uint64_t clients_seen = 0;    ///< The number of sessions that were started, listed or not.
  BothWays<SessionTraffic> traffic;  ///< What was sent into the links, merged over all clients.
  BothWays<LinkCounts> links;        ///< What the links did with the packets sent into them, summed over all clients.
  WaitTimes waits;
  ConnectionCounts connections;
  Histogram server_kbit_per_second;  ///< The server's send rate to all clients together, sampled each second.
  RelayCounts relayed;               ///< The proxy's own problems, such as forwarding late.
};

/// Forwards traffic between real clients and their server through simulated links. A client is identified by its
/// address and port, or with TCP by its address alone. Time 0 is when the proxy starts to listen.
class Proxy {
 public:
  explicit Proxy(ProxySetup setup);  ///< Starts to listen. Throws OutsideError if it cannot.
  ~Proxy();

  const Address& address() const { return address_; }              ///< Where clients, or the first peer, send to.
  Nanos now_ns() const { return loop_.now_ns(); }                  ///< Real time since the proxy started to listen.
  std::size_t client_count() const { return by_address_.size(); }  ///< The clients that have a session now.
  /// The packets and bytes that have entered all clients' links in this direction, including any that were then lost.
  const TrafficCounts& traffic_so_far(Direction direction) const { return all_traffic_.so_far(direction); }

  void run_until(Nanos until_ns);  ///< Forwards traffic until the proxy's clock reaches this time.
  /// Ends all sessions and returns the report. Packets that are still on a link are never delivered.
  ProxyReport finish();

 private:
  struct Session;  ///< One client's links, relay and meters.

  /// Returns the sender's relay, starting a session if the sender is new. Null if there is no room for a new one.
  Relay* relay_for(const Address& from);
  /// Counts a packet that enters one of the session's links, and adds it to the capture if there is one.
  void meter(Session& session, Direction direction, Nanos now_ns, Bytes payload, std::uint32_t wire_bytes);
  void schedule(Session& session);  ///< Records in `due_sessions_` when the session's relay must next run.
  void expire_idle();  ///< Ends the sessions that are past the idle timeout, and warns of the relays' problems.
  void retire(std::unique_ptr<Session>& session, bool expired);  ///< Adds a session to the report, and deletes it.
  IpPort key_of(const Address& client) const;  ///< The client's key in `by_address_`. For TCP, the port is 0.
  void warn_once(const std::string& warning);  ///< Calls `setup_.warn`, unless this text was given before.

  ProxySetup setup_;
  ProxyReport report_;
  EventLoop loop_;
  std::optional<RelayListener> listener_;  ///< Empty between two peers.
  Address address_;
  Transport transport_;  ///< Bare UDP, which gives the header sizes.
  HostLink host_link_{setup_.host_link, setup_.seed};
  /// Indexed like `setup_.client_plans`. A free entry is null.
  std::vector<std::unique_ptr<Session>> sessions_;
  std::map<IpPort, Session*> by_address_;  ///< The current sessions, by the `key_of` their client.
  /// The next due time and the index of each session that has work pending.
  std::set<std::pair<Nanos, std::size_t>> due_sessions_;
  Nanos next_expiry_check_ns_ = 0;  ///< When to look for idle sessions next.
  Nanos started_epoch_ns_ = 0;      ///< The Unix time at the proxy's time 0, for the capture's timestamps.
  SessionMeter all_traffic_;        ///< The traffic of all clients, measured as one session.
  std::set<std::string> warned_;    ///< The warnings that have already been given.
};

}  // namespace netplay
