#pragma once

#include "harness/result/run_result.h"

namespace netplay {

struct MomentCast {  ///< What kind of game a Moment is from, which decides the words that tell it.
  bool has_peers = false, is_real_game = false, has_packets = true;

  static MomentCast of(const MomentResult& told) { return {told.has_peers, told.is_real_game, told.has_packets}; }
  static MomentCast of(const RunResult& run) {
    return {run.is_peer_to_peer(), !run.has_source(kSimulated), run.has_source(kHasPackets)};
  }
  const char* player() const { return has_peers ? "peer" : "client"; }
  const char* command() const { return has_peers ? "tick" : "command"; }
  const char* host() const { return is_real_game ? "server" : "host"; }
};

/// Tells in a few sentences what happened: the events, the drops, the lost commands and the corrections.
std::string story_of(const Moment& moment, const MomentCast& cast);
/// Names an event with its time, as in "An outage cut the uplink from 12.00 to 12.30 s".
std::string event_text(const Moment::PlannedEvent& event);
std::string packet_fate_text(const Moment::Packet& packet);  ///< "delivered", or such as "dropped: outage".
/// The values of a field, such as "1.5, 0, -2". It is "-" if there are none.
std::string field_values_text(const std::vector<Number>& values);
/// The flags that make `netplay inspect` tell this moment, such as " --client 1 --at 12.41s".
std::string inspect_flags(const MomentPlace& place, bool with_seed);
/// Says how to inspect a moment, for a saved report, which holds no command line since that may have private paths.
std::string inspect_instruction(const RunResult& run, const MomentPlace& place);

}  // namespace netplay
