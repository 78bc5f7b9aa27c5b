#pragma once

#include <limits>
#include <span>
#include <string>

#include "netem/link/link_settings.h"

namespace netplay {

/// What becomes of a message that is too large for one packet.
enum class AboveLimit : std::uint8_t {
  kOwnFragments,       ///< The game cuts it up, and the fragments' headers are payload.
  kFragments,          ///< The transport cuts it up, and it is lost with any piece.
  kReliableFragments,  ///< The transport cuts it up, and sends lost pieces again.
  kRefused,
  kStream,  ///< Every message, of any size, arrives once and in order.
};

/// How a transport that sends again notices a loss, and acknowledges.
struct ResendRules {
  int skips_before_resend = 0;  ///< 0 waits for the timeout.
  Nanos first_timeout_ns = kSecond;
  Nanos least_timeout_slack_ns = 0;  ///< Past the round trip.
  Nanos least_timeout_ns = 0;
  double backoff = 2;
  /// How far past its oldest unacknowledged segment it may send. 0 for TCP, which has a congestion window.
  std::size_t window_segments = 0;
  /// An acknowledgement waits for data to ride on: TCP's for this long, and another's until a multiple of it.
  Nanos ack_delay_ns = 0;

  bool is_tcp() const { return window_segments == 0; }
};

/// One row of the table of transports.
struct TransportKind {
  std::string_view name;
  std::string_view description;
  std::int64_t framing_bytes = 0;  ///< Around one unreliable message. WebSocket's depends on the message instead.
  std::int64_t max_payload_bytes = 0;
  AboveLimit above_limit = AboveLimit::kOwnFragments;
  std::int64_t fragment_framing_bytes = 0;
  std::int64_t ack_framing_bytes = 0;
  std::int64_t pads_payload_to = 1;
  std::int64_t tcp_header_bytes = 0;  ///< With its options. 0 over UDP.
  bool websocket = false;
  bool tls = false;
  /// What a framework puts around each message, inside WebSocket's frame.
  BothWays<std::int64_t> envelope_bytes{};
  std::int64_t reliable_above_bytes = std::numeric_limits<std::int64_t>::max();
  /// An unreliable message is dropped if it is overtaken, and waits for the reliable ones before it.
  bool sequenced = false;
  Nanos holds_small_packets_ns = 0;
  double most_bytes_per_second = 0;  ///< 0 is no limit.
  ResendRules resend{};

  bool is_tcp() const { return tcp_header_bytes > 0; }
};

std::span<const TransportKind> transport_kinds();
std::vector<std::string> transport_names();
/// Throws InputError.
const TransportKind& find_transport(std::string_view name);

constexpr std::int64_t kIpv4HeaderBytes = 20;
constexpr std::int64_t kIpv6HeaderBytes = 40;
constexpr std::int64_t kTcpHeaderBytes = 20;
constexpr std::int64_t kOwnFragmentHeaderBytes = 6;
constexpr std::int64_t kMaxFragments = 4095;

/// The packets that carry one message, when none is lost.
struct Carriage {
  std::int64_t packets = 1;
  std::int64_t ip_bytes = 0;
  std::int64_t udp_or_tcp_bytes = 0;
  std::int64_t framing_bytes = 0;   ///< The transport's own, and the extra overhead.
  std::int64_t fragment_bytes = 0;  ///< The game's own fragment headers.
  std::int64_t wire_bytes = 0;
};

/// A transport as a scenario sets it up.
struct Transport {
  const TransportKind* kind = transport_kinds().data();
  std::int64_t ip_header_bytes = kIpv4HeaderBytes;
  std::int64_t overhead_bytes = 0;
  std::int64_t max_payload_bytes = kind->max_payload_bytes;

  bool is_stream() const { return kind->above_limit == AboveLimit::kStream; }
  /// Whether a message of this size is sent again until it arrives.
  bool resends(std::int64_t payload_bytes) const {
    return is_stream() || payload_bytes > kind->reliable_above_bytes ||
           (kind->above_limit == AboveLimit::kReliableFragments && payload_bytes > max_payload_bytes);
  }
  std::int64_t udp_or_tcp_bytes() const { return kind->is_tcp() ? kind->tcp_header_bytes : 8; }
  /// IP, UDP or TCP, and the extra overhead: what every packet has.
  std::int64_t base_header_bytes() const { return ip_header_bytes + udp_or_tcp_bytes() + overhead_bytes; }
  /// The transport's framing in a packet with so much payload, which is a whole message or a piece of one.
  std::int64_t packet_framing_bytes(std::int64_t payload_bytes, bool piece) const {
    const std::int64_t framing = piece ? kind->fragment_framing_bytes : kind->framing_bytes;
    const std::int64_t unit = kind->pads_payload_to;
    return unit == 1 ? framing : framing + (unit - payload_bytes % unit) % unit;
  }
  /// Framing that goes once around a whole message, and shares its packets' room: WebSocket's and TLS's.
  std::int64_t message_framing_bytes(std::int64_t payload_bytes, Direction direction) const;
  /// `own_header_bytes` is what the game adds to each fragment when it must cut a message up itself.
  Carriage carriage(std::int64_t payload_bytes, Direction direction, std::int64_t own_header_bytes) const;
  /// The largest message that goes in one packet.
  std::int64_t largest_whole_message_bytes(Direction direction) const;
};

/// The kind's own limit, which for TCP depends on the IP version.
std::int64_t default_max_payload_bytes(const TransportKind& kind, std::int64_t ip_header_bytes);

/// Even traffic as one end of a stream sees it.
struct SteadyExchange {
  double segments_received_per_second = 0;
  /// Segments that are sent together arrive together, as one batch.
  double batches_received_per_second = 0;
  double batches_sent_per_second = 0;
};

/// What acknowledgements add on the wire, when nothing is lost. Where they may ride on data, that depends on how the
/// two directions line up, and this is the mean.
double acknowledgement_bytes_per_second(const Transport& transport, const SteadyExchange& exchange);

}  // namespace netplay
