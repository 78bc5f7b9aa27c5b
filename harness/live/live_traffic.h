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

  void start_measuring(Nanos now_ns);
  /// Records a silence. Call it when a packet is delivered, and at the end of the measured time.
  void end_silence(std::uint32_t player, Direction direction, Nanos now_ns, std::uint64_t datagrams_to_old_ports);
  void close_second(Window second);
  /// Adds the silences and rates to the metrics, and reports long gaps in the traffic to `evidence`.
  void finish(EvidenceCheck& evidence, bool has_probes, bool has_server_sent);

 private:
  struct Silence {
    std::uint32_t player = 0;
    Direction direction = Direction::kDown;
    Window window;
    std::uint64_t datagrams_to_old_ports = 0;
  };
  struct ClientSecond {
    BothWays<TrafficMeter::Second> sent;
    double payload_bytes_down = 0;
  };
  struct Second {
    Window window;
    std::vector<ClientSecond> clients;
  };

  void add_rates(const EvidenceCheck& evidence);
  void find_refused_clients(EvidenceCheck& evidence) const;

  Recorder& recorder_;
  Network& network_;
  /// For each player: when its last packet was delivered. It is kNever until measuring starts.
  std::vector<BothWays<Nanos>> last_packet_ns_;
  /// For each player: the total payload that the server had sent to it by the end of the last second.
  std::vector<std::uint64_t> closed_payload_bytes_;
  std::vector<Silence> long_silences_;
  std::vector<Second> seconds_;
};

}  // namespace netplay
