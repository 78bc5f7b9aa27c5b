#pragma once

#include <limits>
#include <span>
#include <string>

#include "netem/link/link_settings.h"

namespace netplay {

/// What happens to a message that is too large for one packet.
enum class AboveLimit : std::uint8_t {
  kOwnFragments,       ///< The game splits an oversized message, and the fragments' headers are payload.
  kFragments,          ///< The transport splits an oversized message, which is lost with any piece.
  kReliableFragments,  ///< The transport splits an oversized message, and sends lost pieces again.
  kRefused,            ///< The transport cannot send an oversized message.
  kStream,             ///< Every message, of any size, arrives once and in order.
};

/// The retransmission and acknowledgement parameters of a reliable transport.
struct ResendRules {
  /// Fast retransmit: resend a segment once one sent this many places later is acknowledged. 0 waits for the timeout.
  int skips_before_resend = 0;
  Nanos first_timeout_ns = kSecond;  ///< The retransmission timeout until a round trip has been measured.
  Nanos min_timeout_slack_ns = 0;    ///< The minimum by which a timeout exceeds the round trip.
  Nanos min_timeout_ns = 0;          ///< The shortest retransmission timeout.
  double backoff = 2;                ///< The factor by which the timeout grows each time that it expires.
  /// The fixed send window, counted from the oldest unacknowledged segment. 0 for TCP, which has a congestion window.
  std::size_t window_segments = 0;
  /// How long an ACK waits for data to carry it. TCP waits this long; others wait until the next multiple of this time.
  Nanos ack_delay_ns = 0;

  bool is_tcp() const { return window_segments == 0; }
};

/// The fixed properties of one transport, such as ENet or WebSocket.
struct TransportKind {
  std::string_view name;
  std::string_view description;        ///< A short phrase for the user, such as "WebSocket over TCP".
  std::int64_t framing_bytes = 0;      ///< The header for one unreliable message. 0 for WebSocket, where it varies.
  std::int64_t max_payload_bytes = 0;  ///< The most payload that one packet holds, by default.
  AboveLimit above_limit = AboveLimit::kOwnFragments;  ///< What happens to a larger message.
  std::int64_t fragment_framing_bytes = 0;  ///< The transport's header for each fragment of a larger message.
  std::int64_t ack_framing_bytes = 0;       ///< The bytes that acknowledging one segment costs.
  std::int64_t pads_payload_to = 1;         ///< Each packet's payload is padded to a multiple of this many bytes.
  std::int64_t tcp_header_bytes = 0;        ///< The TCP header's size with options. 0 for a transport over UDP.
  bool websocket = false;                   ///< Whether each message goes in a WebSocket frame.
  bool tls = false;                         ///< Whether the WebSocket frames go in TLS records.
  /// What a framework puts around each message, inside WebSocket's frame.
  BothWays<std::int64_t> envelope_bytes{};
  std::int64_t reliable_above_bytes = std::numeric_limits<std::int64_t>::max();  ///< Larger messages go reliably.
  /// If true, an unreliable message waits for earlier reliable ones, and is dropped if a later message overtakes it.
  bool sequenced = false;
  Nanos holds_small_packets_ns = 0;  ///< The longest that a packet that is not full is held (Nagle's delay).
  double max_bytes_per_second = 0;   ///< The transport's own limit on its send rate. 0 is no limit.
  ResendRules resend{};              ///< The rules for the messages that it sends reliably.

  bool is_tcp() const { return tcp_header_bytes > 0; }
};

std::span<const TransportKind> transport_kinds();  ///< All the transports that netplay models. The first is bare UDP.
std::vector<std::string> transport_names();
const TransportKind& find_transport(std::string_view name);  ///< Throws InputError if no transport has this name.

constexpr std::int64_t kIpv4HeaderBytes = 20;
constexpr std::int64_t kIpv6HeaderBytes = 40;
constexpr std::int64_t kTcpHeaderBytes = 20;         ///< Without TCP options.
constexpr std::int64_t kOwnFragmentHeaderBytes = 6;  ///< The header on each fragment that the game cuts itself.
constexpr std::int64_t kMaxFragments = 4095;         ///< The most fragments that one message may have.

/// The number of packets, and the bytes by layer, that one message costs when nothing is lost.
struct WireCost {
  std::int64_t packets = 1;
  std::int64_t ip_bytes = 0;          ///< The IP headers of all the packets.
  std::int64_t udp_or_tcp_bytes = 0;  ///< The UDP or TCP headers of all the packets.
  std::int64_t framing_bytes = 0;     ///< The transport's headers, plus `Transport::overhead_bytes`.
  std::int64_t fragment_bytes = 0;    ///< The game's own fragment headers.
  std::int64_t wire_bytes = 0;        ///< The total: the payload and all of the above.
};

/// A kind of transport with a scenario's settings: the IP version, extra overhead per packet and the payload limit.
struct Transport {
  const TransportKind* kind = transport_kinds().data();
  std::int64_t ip_header_bytes = kIpv4HeaderBytes;           ///< IPv4: 20, IPv6: 40. `size --ip-header`: 20 to 60.
  std::int64_t overhead_bytes = 0;                           ///< Extra bytes that the scenario adds to every packet.
  std::int64_t max_payload_bytes = kind->max_payload_bytes;  ///< The most payload that one packet holds.

  bool is_stream() const { return kind->above_limit == AboveLimit::kStream; }  ///< All is reliable and in order.
  /// Whether a message of this size is sent again until it arrives.
  bool resends(std::int64_t payload_bytes) const {
    return is_stream() || payload_bytes > kind->reliable_above_bytes ||
           (kind->above_limit == AboveLimit::kReliableFragments && payload_bytes > max_payload_bytes);
  }
  std::int64_t udp_or_tcp_bytes() const { return kind->is_tcp() ? kind->tcp_header_bytes : 8; }  ///< Header size.
  /// The header bytes that every packet has: IP, UDP or TCP, and `overhead_bytes`.
  std::int64_t base_header_bytes() const { return ip_header_bytes + udp_or_tcp_bytes() + overhead_bytes; }
  /// The transport's header and padding for one packet. `piece` is true for a fragment and false for a whole message.
  std::int64_t packet_framing_bytes(std::int64_t payload_bytes, bool piece) const {
    const std::int64_t framing = piece ? kind->fragment_framing_bytes : kind->framing_bytes;
    const std::int64_t unit = kind->pads_payload_to;
    return unit == 1 ? framing : framing + (unit - payload_bytes % unit) % unit;
  }
  /// The WebSocket and TLS bytes that are added once per message. They count toward `max_payload_bytes`.
  std::int64_t message_framing_bytes(std::int64_t payload_bytes, Direction direction) const;
  /// What sending one message costs. `own_header_bytes` is what the game adds to each fragment that it cuts itself.
  WireCost wire_cost(std::int64_t payload_bytes, Direction direction, std::int64_t own_header_bytes) const;
  /// The largest message that goes in one packet.
  std::int64_t largest_whole_message_bytes(Direction direction) const;
};

/// The transport's default payload limit. For TCP it is 20 bytes lower over IPv6 than over IPv4.
std::int64_t default_max_payload_bytes(const TransportKind& kind, std::int64_t ip_header_bytes);

/// Traffic at constant rates, as seen from one end of a reliable stream.
struct SteadyExchange {
  double segments_received_per_second = 0;  ///< The rate of incoming data packets, which this end must acknowledge.
  /// How often data arrives. Segments that are sent together arrive together, and count as one batch.
  double batches_received_per_second = 0;
  double batches_sent_per_second = 0;  ///< How often this end sends data, which can carry its ACKs.
};

/// The bandwidth that acknowledgements use when nothing is lost. If they can travel with data, it depends on the phase
/// between the two directions, and this returns the mean over all phases.
double acknowledgement_bytes_per_second(const Transport& transport, const SteadyExchange& exchange);

}  // namespace netplay
