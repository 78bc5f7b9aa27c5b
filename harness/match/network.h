#pragma once

#include <deque>

#include "harness/observer/recorder.h"
#include "netem/formats/pcap.h"
#include "netem/transport/endpoint.h"

namespace netplay {

using NetworkTap = std::function<void(std::uint32_t player, Direction direction, Nanos now_ns, Bytes payload,
                                      std::uint32_t wire_bytes)>;

/// Every player's links, and the count of what they carry. It knows nothing of what is in a packet.
class Network {
 public:
  /// One player's links, which stay while it is away.
  struct Route : netplay::Route {
    using netplay::Route::Route;

    BothWays<std::uint64_t> dropped_by_last_second;
    Nanos joined_ns = kNever;  ///< Or kNever while its player is away.
  };

  Network(Recorder& recorder, NetworkTap tap);

  Route& route(std::uint32_t player) { return routes_[player]; }

  void start_measuring();
  void close_second(Window second);
  /// Checks that every packet is accounted for.
  void finish();

 private:
  struct Tapped {
    Nanos sent_ns = 0;
    std::uint32_t player = 0;
    Direction direction = Direction::kDown;
    std::uint32_t wire_bytes = 0;
    std::vector<std::uint8_t> payload;
  };

  void flush_tap();

  Recorder& recorder_;
  NetworkTap tap_;
  SharedUplink uplink_;
  std::deque<Route> routes_;
  std::vector<Tapped> tapped_;
};

/// Writes a run's packets to a capture, between addresses from the ranges that are kept for examples. Time 0 is the
/// end of the warm-up.
class RunCapture {
 public:
  RunCapture(const Scenario& scenario, PcapWriter& writer)
      : scenario_(scenario), writer_(writer), tcp_bytes_sent_(scenario.player_count()) {}

  /// Has the form of `MatchOptions::tap`.
  void operator()(std::uint32_t player, Direction direction, Nanos now_ns, Bytes payload, std::uint32_t wire_bytes);

 private:
  const Scenario& scenario_;
  PcapWriter& writer_;
  std::vector<BothWays<std::uint32_t>> tcp_bytes_sent_;
};

}  // namespace netplay
