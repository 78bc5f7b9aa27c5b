#pragma once

// If the first two bits of a datagram are both set, it is a control packet, and the next two bits give its type. Any
// other datagram is one whole message, so a message must never begin with two set bits.

#include <functional>

#include "netem/link/link.h"
#include "netem/link/traffic_meter.h"
#include "netem/transport/transport.h"

namespace netplay {

/// The first four bits of a control packet, which is any datagram that is not just one whole message.
enum class ControlTag : std::uint8_t {
  kFragment = 0b0011,
  kSegment = 0b0111,
  kAcknowledgement = 0b1011,
  kSequenced = 0b1111
};
constexpr unsigned kControlTagBits = 4;

/// Whether the datagram starts with a ControlTag, and so is a fragment, a segment, an ACK or a sequenced message.
inline bool is_control(Bytes datagram) { return !datagram.empty() && (datagram[0] & 3U) == 3; }

/// The sending side of one end. It adds the header sizes to each packet, counts the packet, and passes it to the link.
class Wire {
 public:
  Wire(const Transport& transport, Link& link)
      : transport_(transport), link_(link), base_header_bytes_(transport.base_header_bytes()) {}

  /// False once a rate-limited transport has two seconds of traffic waiting to be sent.
  bool has_room(Nanos now_ns) const { return idle_from_ns_ < now_ns + 2 * kSecond; }

  void label(const Cargo& cargo) { link_.cargo.assign(cargo); }  ///< Says what the following packets carry.
  std::int64_t mtu_bytes(Nanos now_ns) { return link_.phase_at(now_ns).settings.mtu_bytes; }  ///< 0 is no limit.

  /// What to add to `framing_bytes` for a packet of another transport, as when TCP shares a link with UDP.
  std::int64_t extra_header_bytes_of(const Transport& other) const {
    return other.base_header_bytes() - base_header_bytes_;
  }

  /// Sends a datagram whose last `payload_bytes` are payload. The bytes before them replace the real transport's
  /// header, and are counted as `framing_bytes`. Returns whether the packet will arrive. If connections share the link,
  /// `flow` is the number of the one sending. It is put in front of the datagram, but not counted.
  bool put(Nanos now_ns, Bytes datagram, std::size_t payload_bytes, std::int64_t framing_bytes,
           std::optional<std::uint32_t> flow = {}) {
    const auto wire_bytes =
        static_cast<std::uint32_t>(base_header_bytes_ + framing_bytes + static_cast<std::int64_t>(payload_bytes));
    meter.add(payload_bytes, wire_bytes);
    if (tap) tap(now_ns, datagram.last(payload_bytes), wire_bytes);
    if (flow) [[unlikely]]
      datagram = with_flow(datagram, *flow);
    const bool paces = transport_.kind->max_bytes_per_second > 0;
    return link_.send(now_ns, datagram, wire_bytes, paces ? take_turn(now_ns, payload_bytes, wire_bytes) : now_ns);
  }

  /// Builds a datagram from a header, which must have `serialize`, and a body. It is valid until the next call.
  Bytes with_header(auto&& header, Bytes body) {
    header_writer_.clear();
    header.serialize(header_writer_);
    datagram_.assign(header_writer_.bytes().begin(), header_writer_.bytes().end());
    datagram_.insert(datagram_.end(), body.begin(), body.end());
    return datagram_;
  }

  TrafficMeter meter;  ///< Counts every packet that is sent, whether or not it arrives.
  /// If set, this is called for each packet that is sent. `wire_bytes` is the size of `payload` plus all headers.
  std::function<void(Nanos now_ns, Bytes payload, std::uint32_t wire_bytes)> tap;

 private:
  [[gnu::noinline]] Bytes with_flow(Bytes datagram, std::uint32_t number) {  ///< Puts a flow's number in front.
    numbered_.resize(sizeof number);
    std::memcpy(numbered_.data(), &number, sizeof number);
    numbered_.insert(numbered_.end(), datagram.begin(), datagram.end());
    return numbered_;
  }
  /// Reserves time for a packet in a rate-limited transport, and returns when the packet may leave.
  Nanos take_turn(Nanos now_ns, std::size_t payload_bytes, std::uint32_t wire_bytes) {
    const bool is_full = static_cast<std::int64_t>(payload_bytes) >= transport_.max_payload_bytes;
    if (flush_ns_ <= now_ns || is_full) flush_ns_ = now_ns + (is_full ? 0 : transport_.kind->holds_small_packets_ns);
    const Nanos leaves_ns = std::max(flush_ns_, idle_from_ns_);
    idle_from_ns_ = leaves_ns + from_seconds(wire_bytes / transport_.kind->max_bytes_per_second);
    return leaves_ns;
  }

  const Transport& transport_;
  Link& link_;
  Nanos flush_ns_ = 0;                  ///< When a rate-limited transport releases the small packets that it holds.
  Nanos idle_from_ns_ = 0;              ///< When a rate-limited transport will have sent all that is waiting.
  std::int64_t base_header_bytes_;      ///< The header bytes that every packet has: IP, UDP or TCP, and extra overhead.
  BitWriter header_writer_;             ///< The buffer in which `with_header` serializes a header.
  std::vector<std::uint8_t> datagram_;  ///< The buffer that `with_header` returns.
  std::vector<std::uint8_t> numbered_;  ///< The buffer that `with_flow` returns.
};

/// One client's two simulated links, down (from the host) and up, and the Wire that sends into each.
struct Route {
  Route(const Transport& transport, const LinkSetup& down, const LinkSetup& up)
      : links{link_for(transport, down), link_for(transport, up)},
        wires{Wire(transport, links.down), Wire(transport, links.up)} {}
  Route(const Route&) = delete;
  Route& operator=(const Route&) = delete;

  Nanos next_arrival_ns() const { return std::min(links.down.next_arrival_ns(), links.up.next_arrival_ns()); }

  BothWays<Link> links;
  BothWays<Wire> wires;

 private:
  static Link link_for(const Transport& transport, LinkSetup setup) {
    setup.ip_header_bytes = transport.ip_header_bytes;
    setup.tunnel_bytes = transport.overhead_bytes;
    return Link(std::move(setup));
  }
};

/// The outcome of sending a message. Only measuring code may use it, because a real sender could not know `arrives`.
struct Sent {
  bool arrives = true;        ///< Whether the whole message will arrive. Always true if it is sent reliably.
  std::uint32_t packets = 1;  ///< How many packets the message takes, without retransmissions.
};

}  // namespace netplay
