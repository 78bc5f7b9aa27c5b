#pragma once

#include <map>
#include <set>

#include "netem/real/relay.h"
#include "netem/real/session_meter.h"

namespace netplay {

struct ProxySetup {
  Address listen;
  Address server;
  bool is_tcp = false;
  /// The link plans for each client that may be connected at once. A new client takes the first free entry.
  std::vector<BothWays<std::shared_ptr<const LinkPlan>>> client_plans;
  /// The bandwidth and queue that all of the server's packets share.
  LinkSettings uplink{};
  std::uint64_t seed = 1;
  Nanos idle_timeout_ns = 60 * kSecond;
  /// If set, this records each datagram as it reaches the proxy, before the link delays or drops it.
  PcapWriter* capture = nullptr;
  /// This is called once for each distinct warning.
  std::function<void(const std::string&)> warn = [](const std::string& /*warning*/) {};
};

struct ProxiedClient {
  std::uint64_t id = 0;
  std::string address;
  Nanos first_ns = 0;
  Nanos last_ns = 0;
  bool expired = false;
  BothWays<SessionTraffic> traffic;
  BothWays<LinkCounts> links;
};

struct ProxyReport {
  static constexpr std::size_t kMaxListedClients = 10'000;

  Nanos elapsed_ns = 0;
  /// The first kMaxListedClients clients, in order of arrival. Later ones count only in the totals.
  std::vector<ProxiedClient> clients;
  std::uint64_t clients_seen = 0;
  BothWays<SessionTraffic> traffic;
  BothWays<LinkCounts> links;
  Histogram server_kbit_per_second;
  RelayCounts relayed;
};

/// Forwards traffic between real clients and their server through simulated links. A UDP client is identified by its
/// address and port, and a TCP client by its address alone. Time 0 is when the proxy starts to listen.
class Proxy {
 public:
  /// Throws OutsideError if it cannot listen.
  explicit Proxy(ProxySetup setup);
  ~Proxy();

  const Address& address() const { return listener_.address(); }
  Nanos now_ns() const { return loop_.now_ns(); }
  std::size_t client_count() const { return by_address_.size(); }
  const TrafficCounts& traffic_so_far(Direction direction) const { return all_traffic_.so_far(direction); }

  void run_until(Nanos until_ns);
  /// Ends all sessions and returns the report. Packets that are still on a link are never delivered.
  ProxyReport finish();

 private:
  struct Session;

  /// Starts a session if the sender is new. Returns null if there is no room for one.
  Relay* relay_for(const Address& from);
  void meter(Session& session, Direction direction, Nanos now_ns, Bytes payload, std::uint32_t wire_bytes);
  void schedule(Session& session);
  void expire_idle();
  void retire(std::unique_ptr<Session>& session, bool expired);
  IpPort key_of(const Address& client) const;
  void warn_once(const std::string& warning);

  ProxySetup setup_;
  ProxyReport report_;
  EventLoop loop_;
  RelayListener listener_;
  Transport transport_;
  SharedUplink uplink_;
  /// Indexed like `setup_.client_plans`. A free entry is null.
  std::vector<std::unique_ptr<Session>> sessions_;
  std::map<IpPort, Session*> by_address_;
  /// The next due time and the index of each session that has work pending.
  std::set<std::pair<Nanos, std::size_t>> due_sessions_;
  Nanos next_expiry_check_ns_ = 0;
  Nanos started_epoch_ns_ = 0;
  SessionMeter all_traffic_;
  std::set<std::string> warned_;
};

}  // namespace netplay
