#pragma once

#include "harness/match/network.h"
#include "harness/probe/evidence_check.h"

namespace netplay {

/// Measures the packet rates of real clients, and their silences: the times between two packets in one direction. Only
/// probes show when a client has left, and they can arrive seconds late, so the samples are stored until the run ends.
/// Times count from the start of the warm-up.
class LiveTraffic {
 public:
  LiveTraffic(Recorder& recorder, Network& network);

  void start_measuring(Nanos now_ns);  ///< Starts every player's first silence. Earlier packets are ignored.
  /// Records the time since the previous packet. Call it at each delivery, and at the end of the measured time.
  /// `datagrams_to_old_ports` counts what the server sent in that time to a port that the client had left.
  void end_silence(std::uint32_t player, Direction direction, Nanos now_ns, std::uint64_t datagrams_to_old_ports);
  void close_second(Window second);  ///< Stores each client's traffic in the second that has just ended.
  /// Adds the silences and rates to the metrics, and reports long gaps in the traffic to `evidence`. `has_probes` means
  /// that clients printed probes, and `has_server_sent` that the server sent any packet.
  void finish(EvidenceCheck& evidence, bool has_probes, bool has_server_sent);

 private:
  struct Silence {  ///< A time in which no packet was delivered in one direction of a player's link.
    std::uint32_t player = 0;
    Direction direction = Direction::kDown;
    Window window;
    std::uint64_t datagrams_to_old_ports = 0;  ///< Packets that the server sent to a port that the client had left.
  };
  struct ClientSecond {  ///< One client's traffic in one second.
    BothWays<TrafficMeter::Second> sent;
    double payload_bytes_down = 0;
  };
  struct Second {  ///< The traffic of all clients in one second of the measured time.
    Window window;
    std::vector<ClientSecond> clients;
  };

  /// Adds each client's packet and byte rates to the metrics, for each whole second in which it was present.
  void add_traffic_rate_samples(const EvidenceCheck& evidence);
  /// Reports a gap for each client that received so few bytes that the server seems to have refused it.
  void report_clients_sent_few_bytes(EvidenceCheck& evidence) const;

  Recorder& recorder_;
  Network& network_;
  /// For each player: when its last packet was delivered. It is kNever until measuring starts.
  std::vector<BothWays<Nanos>> last_packet_ns_;
  std::vector<std::uint64_t> closed_payload_bytes_;  ///< By player: the total sent to it up to the last whole second.
  std::vector<Silence> long_silences_;  ///< Those longer than EvidenceCheck::kMinPause. Shorter ones are not stored.
  std::vector<Second> seconds_;         ///< The traffic in each second of the measured time.
};

}  // namespace netplay
