#pragma once

// A datagram whose first two bits are both set belongs to the transport, and the next two say what it is. Every other
// datagram is one whole message, so a message must not begin that way.

#include <functional>

#include "netem/link/link.h"
#include "netem/link/traffic_meter.h"
#include "netem/transport/transport.h"

namespace netplay {

enum class ControlTag : std::uint8_t { kFragment = 0b0011, kSegment = 0b0111, kAcknowledgement = 0b1011 };
constexpr unsigned kControlTagBits = 4;

inline bool is_control(Bytes datagram) { return !datagram.empty() && (datagram[0] & 3U) == 3; }

/// Sees each packet as it is sent. `payload` is the end of the packet, and all before it is headers.
using PacketTap = std::function<void(Nanos now_ns, Bytes payload, std::uint32_t wire_bytes)>;

/// Where one end's packets leave: it adds the headers' size, counts, and hands them to the link.
class Wire {
 public:
  Wire(const Transport& transport, Link& link) : link_(link), base_header_bytes_(transport.base_header_bytes()) {}

  /// The last `payload_bytes` of the datagram are payload. Any bytes before them stand for the transport's own
  /// header, whose size is `framing_bytes`. Returns whether the packet will arrive.
  bool put(Nanos now_ns, Bytes datagram, std::size_t payload_bytes, std::int64_t framing_bytes) {
    const auto wire_bytes =
        static_cast<std::uint32_t>(base_header_bytes_ + framing_bytes + static_cast<std::int64_t>(payload_bytes));
    meter.add(payload_bytes, wire_bytes);
    if (tap_) tap_(now_ns, datagram.last(payload_bytes), wire_bytes);
    return link_.send(now_ns, datagram, wire_bytes);
  }

  void set_tap(PacketTap tap) { tap_ = std::move(tap); }

  TrafficMeter meter;

 private:
  Link& link_;
  std::int64_t base_header_bytes_;
  PacketTap tap_;
};

/// What became of a message. It is for observers: a real sender could not know `arrives`.
struct Sent {
  bool arrives = true;
  std::uint32_t packets = 1;
};

}  // namespace netplay
