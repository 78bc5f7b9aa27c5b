#include "harness/match/drivers.h"

#include "netem/real/udp_socket.h"

namespace netplay {
namespace {

/// Runs each event that is due before `until_ns` when its time comes. Returns the time that it reached.
Nanos run_by_wall_clock(SimulatedNetcode& netcode, std::uint32_t players, EventLoop& loop, Nanos until_ns,
                        RealTimeRecord& record) {
  for (;;) {
    Nanos due_ns = until_ns;
    std::optional<std::uint32_t> first_player;
    for (std::uint32_t player = 0; player < players; ++player) {
      const Nanos event_ns = netcode.next_event_ns(player);
      if (event_ns >= due_ns) continue;
      due_ns = event_ns;
      first_player = player;
    }
    const Nanos now_ns = loop.now_ns();
    if (now_ns < due_ns) {
      loop.serve_until(due_ns);
      continue;
    }
    record.late_ms.add(to_millis(now_ns - due_ns));
    if (!first_player) return now_ns;
    const std::uint64_t sent_before = record.datagrams_sent;
    netcode.run_event(*first_player, now_ns);
    // Read the datagram before the next event runs, even if the machine has fallen behind.
    if (record.datagrams_sent > sent_before) loop.serve_until(now_ns);
  }
}

}  // namespace

void RealTimeRecord::merge(const RealTimeRecord& other) {
  late_ms.merge(other.late_ms);
  datagrams_sent += other.datagrams_sent;
  datagrams_received += other.datagrams_received;
}

Measurements run_in_real_time(const Scenario& scenario, std::uint64_t seed, const MatchOptions& options,
                              const OnProgress& on_progress, RealTimeRecord& record) {
  EventLoop loop;
  Match match(scenario, seed, options.tap, options.journal);
  std::unique_ptr<SimulatedNetcode> netcode;
  const auto arrive = [&](std::uint32_t connection, Direction direction, Bytes datagram) {
    ++record.datagrams_received;
    netcode->arrive(connection, direction, loop.now_ns(), datagram);
  };

  std::map<IpPort, std::uint32_t> connection_at;
  UdpSocket host_socket(loop, [&](Bytes datagram, const Address& from) {
    const auto known = connection_at.find(from.ip_port());
    if (known != connection_at.end()) arrive(known->second, Direction::kUp, datagram);
  });
  host_socket.listen(Address::loopback(false));
  std::deque<UdpSocket> client_sockets;
  std::vector<Address> client_addresses;
  for (std::uint32_t connection = 0; connection < match.network.connections().size(); ++connection) {
    UdpSocket& socket = client_sockets.emplace_back(loop, [&, connection](Bytes datagram, const Address& /*host*/) {
      arrive(connection, Direction::kDown, datagram);
    });
    socket.connect(host_socket.local_address(), Address::loopback(false));
    client_addresses.push_back(socket.local_address());
    connection_at[client_addresses.back().ip_port()] = connection;
  }

  MatchOptions over_sockets = options;
  over_sockets.carrier = [&](std::uint32_t connection, Direction direction, Bytes datagram) {
    ++record.datagrams_sent;
    if (direction == Direction::kUp)
      client_sockets[connection].send(datagram);
    else
      host_socket.send(datagram, &client_addresses[connection]);
  };
  netcode = make_simulated_netcode(match, std::move(over_sockets));
  loop.restart_clock();
  return match.play(*netcode, on_progress, [&](Nanos until_ns) {
    return run_by_wall_clock(*netcode, scenario.player_count(), loop, until_ns, record);
  });
}

}  // namespace netplay
