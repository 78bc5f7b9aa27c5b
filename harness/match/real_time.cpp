#include "harness/match/drivers.h"

#include "netem/real/udp_socket.h"

namespace netplay {
namespace {

class RealTimeDriver {
 public:
  RealTimeDriver(const Scenario& scenario, std::uint64_t seed, MatchOptions options, RealTimeRecord& record)
      : scenario_(scenario),
        record_(record),
        host_socket_(loop_, [this](Bytes datagram, const Address& from) { receive_at_host(datagram, from); }),
        match_(scenario, seed, options.tap),
        netcode_(make_simulated_netcode(match_, with_carrier(std::move(options)))) {
    host_socket_.listen(Address::loopback(false));
    const Address host_address = host_socket_.local_address();
    for (std::uint32_t connection = 0; connection < match_.network.connections().size(); ++connection) {
      UdpSocket& socket =
          client_sockets_.emplace_back(loop_, [this, connection](Bytes datagram, const Address& /*host*/) {
            arrive(connection, Direction::kDown, datagram);
          });
      socket.connect(host_address);
      client_addresses_.push_back(socket.local_address());
      connection_at_[client_addresses_.back().ip_port()] = connection;
    }
  }

  Measurements play(const OnProgress& on_progress) {
    loop_.restart_clock();
    return match_.play(*netcode_, on_progress, [this](Nanos until_ns) { return run_until(until_ns); });
  }

 private:
  Nanos run_until(Nanos until_ns) {
    for (;;) {
      Nanos due_ns = until_ns;
      std::optional<std::uint32_t> first_player;
      for (std::uint32_t player = 0; player < scenario_.player_count(); ++player) {
        const Nanos event_ns = netcode_->next_event_ns(player);
        if (event_ns >= due_ns) continue;
        due_ns = event_ns;
        first_player = player;
      }
      const Nanos now_ns = loop_.now_ns();
      if (now_ns < due_ns) {
        loop_.serve_until(due_ns);
        continue;
      }
      record_.late_ms.add(to_millis(now_ns - due_ns));
      if (!first_player) return now_ns;
      const std::uint64_t sent_before = record_.datagrams_sent;
      netcode_->run_event(*first_player, now_ns);
      // Read the datagram before the next event runs, even if the machine has fallen behind.
      if (record_.datagrams_sent > sent_before) loop_.serve_until(now_ns);
    }
  }

  MatchOptions with_carrier(MatchOptions options) {
    options.carrier = [this](std::uint32_t connection, Direction direction, Bytes datagram) {
      ++record_.datagrams_sent;
      if (direction == Direction::kUp)
        client_sockets_[connection].send(datagram);
      else
        host_socket_.send(datagram, &client_addresses_[connection]);
    };
    return options;
  }

  void receive_at_host(Bytes datagram, const Address& from) {
    const auto known = connection_at_.find(from.ip_port());
    if (known != connection_at_.end()) arrive(known->second, Direction::kUp, datagram);
  }

  void arrive(std::uint32_t connection, Direction direction, Bytes datagram) {
    ++record_.datagrams_received;
    netcode_->arrive(connection, direction, loop_.now_ns(), datagram);
  }

  const Scenario& scenario_;
  RealTimeRecord& record_;
  EventLoop loop_;
  UdpSocket host_socket_;
  std::deque<UdpSocket> client_sockets_;
  std::vector<Address> client_addresses_;
  std::map<IpPort, std::uint32_t> connection_at_;
  Match match_;
  std::unique_ptr<SimulatedNetcode> netcode_;
};

}  // namespace

void RealTimeRecord::merge(const RealTimeRecord& other) {
  late_ms.merge(other.late_ms);
  datagrams_sent += other.datagrams_sent;
  datagrams_received += other.datagrams_received;
}

Measurements run_in_real_time(const Scenario& scenario, std::uint64_t seed, const MatchOptions& options,
                              const OnProgress& on_progress, RealTimeRecord& record) {
  return RealTimeDriver(scenario, seed, options, record).play(on_progress);
}

}  // namespace netplay
