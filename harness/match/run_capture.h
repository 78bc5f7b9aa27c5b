#pragma once

#include "harness/scenario/scenario.h"
#include "netem/formats/pcap.h"

namespace netplay {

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
