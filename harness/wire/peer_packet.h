#pragma once

// The format of a packet of inputs from one peer to another, in the notation of packets.h:
//   type 2 | stamp 20 | echo 1 [stamp 20] | is behind 1 | lead g | acknowledged 16 | first 16 | count g
//   the first input:  every field
//   the others, each: changed 1 [change mask | changed fields]

#include "harness/wire/protocol.h"

namespace netplay {

struct PeerHeader {
  std::uint32_t stamp = 0;
  bool has_echo = false;
  std::uint32_t echo = 0;
  /// How many ticks the sender's newest input is ahead of the newest that it has from the receiver, as sign and size.
  bool is_behind = false;
  std::uint32_t lead_ticks = 0;
  std::uint32_t acknowledged = 0;  ///< The tick of the newest input that the sender has from the receiver.
  std::uint32_t first = 0;         ///< The tick of the first input in this packet.
  std::uint32_t count = 0;

  void serialize(auto& stream) {
    stream.field(stamp, kStampBits);
    stream.flag(has_echo);
    if (has_echo) stream.field(echo, kStampBits);
    stream.flag(is_behind);
    stream.gamma(lead_ticks);
    stream.field(acknowledged, kSequenceBits);
    stream.field(first, kSequenceBits);
    stream.gamma(count);
  }
};

/// Estimates the size of a peer's packet: on the slowest connection, with no loss, if every field always changes.
ClientPacket peer_packet(const Scenario& scenario);

}  // namespace netplay
