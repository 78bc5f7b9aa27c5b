#pragma once

#include <deque>

#include "harness/observer/recorder.h"
#include "netem/formats/pcap.h"
#include "netem/transport/endpoint.h"

namespace netplay {

/// Receives each packet that is sent after the warm-up, even if it is lost. `wire_bytes` is its size with headers.
using NetworkTap = std::function<void(std::uint32_t connection, Direction direction, Nanos now_ns, Bytes payload,
                                      std::uint32_t wire_bytes)>;

/// The simulated links of all connections, and their traffic statistics. It does not look inside packets.
class Network {
 public:
  /// The two links of one connection. They continue to exist while its player is not in the game.
  struct Route : netplay::Route {
    using netplay::Route::Route;

    Nanos opened_ns = kNever;          ///< When a simulated connection last opened, or kNever while a player is absent.
    BothWays<Nanos> newest_sent_ns{};  ///< When the newest packet that has been delivered was sent.
  };

  Network(Recorder& recorder, NetworkTap tap);  ///< Creates the links of the recorder's scenario. `tap` may be empty.

  const std::vector<Connection>& connections() const { return connections_; }
  Route& route(std::uint32_t connection) { return routes_[connection]; }

  /// For a simulated player that joins now, or leaves if `now_ns` is kNever. It opens or closes its connections.
  void set_joined(std::uint32_t player, Nanos now_ns);
  /// Makes each link's plan count from this time. Until then, the link stays in its first phase.
  void start_plans_at(Nanos time_ns);
  /// What the player has received (kDown) or sent (kUp) so far in the current second.
  TrafficMeter::Second open_second(std::uint32_t player, Direction direction) const {
    return flows_[player][direction].open_second();
  }

  /// Ends a second of the warm-up. Records only the largest packet, and the peak packet rate and bandwidth.
  void close_warmup_second();
  void start_measuring();            ///< Ends the warm-up, and resets the traffic counters.
  void close_second(Window second);  ///< Ends a measured second: records its traffic, and calls the tap.
  /// Adds one second's traffic to a player's rates. A live run uses it once it knows that the player was present.
  void add_rate_sample(std::uint32_t player, Direction direction, const TrafficMeter::Second& sent) {
    flows_[player][direction].rates.add(sent.packets, sent.kbit());
  }
  /// Adds the traffic totals to the measurements, and checks that every packet is delivered, dropped or in flight.
  void finish();

 private:
  struct TappedPacket {  ///< A copy of a sent packet, which waits until the second ends to go to the tap.
    Nanos sent_ns = 0;
    std::uint32_t connection = 0;
    Direction direction = Direction::kDown;
    std::uint32_t wire_bytes = 0;
    std::vector<std::uint8_t> payload;
  };

  /// All traffic that one player receives, or all that it sends. A peer's traffic uses one link for each other peer.
  struct Flow {
    std::vector<std::pair<Route*, Direction>> links_used;
    TrafficRates rates;
    std::uint64_t dropped_by_last_second = 0;  ///< The total of dropped packets when the last second ended.

    TrafficMeter::Second open_second() const;  ///< The traffic so far in the current second.
  };

  Recorder& recorder_;
  NetworkTap tap_;  ///< Receives a copy of each measured packet. It may be empty.
  HostLink host_link_;
  std::vector<Connection> connections_;
  std::deque<Route> routes_;           ///< Indexed by connection.
  std::vector<BothWays<Flow>> flows_;  ///< Indexed by player.
  std::vector<Nanos> joined_ns_;       ///< By player: when it last joined, or kNever while it is absent.
  std::vector<TappedPacket> tapped_;   ///< Copies of the packets sent in this second, kept for the tap.
};

/// Returns a tap that writes one run's packets to a pcap file, with IP addresses from the ranges that are reserved for
/// tests and documentation. Time 0 is the end of the warm-up. The scenario and the writer must outlive the tap.
NetworkTap capture_tap(const Scenario& scenario, PcapWriter& writer);

}  // namespace netplay
