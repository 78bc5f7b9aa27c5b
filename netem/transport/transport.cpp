#include "netem/transport/transport.h"

#include "netem/base/error.h"
#include "netem/text/text.h"

namespace netplay {
namespace {

constexpr ResendRules kTcpRules{
    .skips_before_resend = 3, .min_timeout_slack_ns = 200 * kMillisecond, .ack_delay_ns = 40 * kMillisecond};

constexpr std::int64_t kTcpTimestampBytes = 12;

// Each payload limit is that library's limit for a datagram, minus its framing.
constexpr std::array kKinds{
    TransportKind{.name = "udp", .description = "Bare UDP", .max_payload_bytes = 1400},
    TransportKind{.name = "litenetlib",
                  .description = "LiteNetLib, unreliable delivery",
                  .framing_bytes = 1,
                  .max_payload_bytes = 1024 - 1,
                  .above_limit = AboveLimit::kRefused,
                  .fragment_framing_bytes = 10},
    TransportKind{.name = "enet",
                  .description = "ENet 1.3.18, unreliable packets",
                  .framing_bytes = 2 + 8,
                  .max_payload_bytes = 1392 - 4 - 24,
                  .above_limit = AboveLimit::kReliableFragments,
                  .fragment_framing_bytes = 4 + 24,
                  .ack_framing_bytes = 2 + 8,
                  .sequenced = true,
                  // Its clock counts milliseconds, and its window is 64 KiB.
                  .resend = {.first_timeout_ns = 500 * kMillisecond,
                             .min_timeout_slack_ns = kMillisecond,
                             .window_segments = 48}},
    TransportKind{.name = "netcode",
                  .description = "netcode, with yojimbo's acknowledgements",
                  .framing_bytes = 17 + 2 + 3 + 1,
                  .max_payload_bytes = 1024,
                  .above_limit = AboveLimit::kFragments,
                  .fragment_framing_bytes = 17 + 2 + 5},
    TransportKind{.name = "kcp",
                  .description = "KCP in its fast mode: reliable and in order",
                  .framing_bytes = 24,
                  .max_payload_bytes = 1400 - 24,
                  .above_limit = AboveLimit::kStream,
                  .fragment_framing_bytes = 24,
                  .ack_framing_bytes = 24,
                  .resend = {.skips_before_resend = 2,
                             .first_timeout_ns = 200 * kMillisecond,
                             .min_timeout_slack_ns = 10 * kMillisecond,
                             .min_timeout_ns = 30 * kMillisecond,
                             .backoff = 1.5,
                             .window_segments = 32,
                             .ack_delay_ns = 10 * kMillisecond}},
    TransportKind{
        .name = "gns",
        .description = "Valve's GameNetworkingSockets, unreliable messages",
        .framing_bytes = 23 + 3,
        .max_payload_bytes = 1232 - 3,
        .above_limit = AboveLimit::kFragments,
        .fragment_framing_bytes = 23 + 3,
        .ack_framing_bytes = 23 + 3,
        .reliable_above_bytes = 16'500,
        .holds_small_packets_ns = 5 * kMillisecond,
        .max_bytes_per_second = 256 * 1024,
        .resend = {.skips_before_resend = 1, .min_timeout_slack_ns = 200 * kMillisecond, .window_segments = 64}},
    TransportKind{.name = "quic",
                  .description = "QUIC datagrams",
                  .framing_bytes = 18 + 8 + 1,
                  .max_payload_bytes = 1200 - 27,
                  .fragment_framing_bytes = 27},
    TransportKind{.name = "webtransport",
                  .description = "WebTransport datagrams",
                  .framing_bytes = 27 + 1,
                  .max_payload_bytes = 1200 - 28,
                  .fragment_framing_bytes = 28},
    TransportKind{.name = "webrtc",
                  .description = "A WebRTC data channel, unreliable and unordered",
                  .framing_bytes = 37 + 28,
                  .max_payload_bytes = 1160,
                  .above_limit = AboveLimit::kFragments,
                  .fragment_framing_bytes = 37 + 28,
                  .pads_payload_to = 4},
    TransportKind{.name = "websocket",
                  .description = "WebSocket over TCP",
                  .max_payload_bytes = 1460,
                  .above_limit = AboveLimit::kStream,
                  .tcp_header_bytes = kTcpHeaderBytes,
                  .websocket = true,
                  .resend = kTcpRules},
    TransportKind{.name = "websocket-tls",
                  .description = "WebSocket over TLS 1.3 over TCP",
                  .max_payload_bytes = 1460,
                  .above_limit = AboveLimit::kStream,
                  .tcp_header_bytes = kTcpHeaderBytes,
                  .websocket = true,
                  .tls = true,
                  .resend = kTcpRules},
    TransportKind{.name = "tcp",
                  .description = "Bare TCP, with the timestamps of Linux and macOS",
                  .max_payload_bytes = 1460 - kTcpTimestampBytes,
                  .above_limit = AboveLimit::kStream,
                  .tcp_header_bytes = kTcpHeaderBytes + kTcpTimestampBytes,
                  .resend = kTcpRules},
    TransportKind{.name = "colyseus",
                  .description = "Colyseus's messages over WebSocket, with TCP's timestamps",
                  .max_payload_bytes = 1460 - kTcpTimestampBytes,
                  .above_limit = AboveLimit::kStream,
                  .tcp_header_bytes = kTcpHeaderBytes + kTcpTimestampBytes,
                  .websocket = true,
                  // A 1-byte code each way. Up also has a name such as "input", and a small MessagePack map.
                  .envelope_bytes = {.down = 1, .up = 1 + 6 + 3 + 8},
                  .resend = kTcpRules},
};

std::int64_t pieces(std::int64_t bytes, std::int64_t piece_bytes) { return (bytes + piece_bytes - 1) / piece_bytes; }

}  // namespace

std::span<const TransportKind> transport_kinds() { return kKinds; }

std::vector<std::string> transport_names() { return to_strings(kKinds, &TransportKind::name); }

const TransportKind& find_transport(std::string_view name) {
  for (const TransportKind& kind : kKinds)
    if (same_name(kind.name, name)) return kind;
  throw InputError("{} is not a transport; {}", quote(name), suggest(name, transport_names()));
}

std::int64_t default_max_payload_bytes(const TransportKind& kind, std::int64_t ip_header_bytes) {
  return kind.max_payload_bytes - (kind.is_tcp() ? ip_header_bytes - kIpv4HeaderBytes : 0);
}

std::int64_t Transport::message_framing_bytes(std::int64_t payload_bytes, Direction direction) const {
  if (!kind->websocket) return 0;
  const std::int64_t envelope_bytes = kind->envelope_bytes[direction];
  payload_bytes += envelope_bytes;
  const std::int64_t length_bytes = (payload_bytes > 125 ? 2 : 0) + (payload_bytes > 65535 ? 6 : 0);
  const std::int64_t frame_bytes = 2 + length_bytes + (direction == Direction::kUp ? 4 : 0);
  constexpr std::int64_t kTlsRecordBytes = 16384;
  return envelope_bytes + frame_bytes + (kind->tls ? 22 * pieces(payload_bytes + frame_bytes, kTlsRecordBytes) : 0);
}

std::int64_t Transport::largest_whole_message_bytes(Direction direction) const {
  std::int64_t bytes = max_payload_bytes;
  while (bytes > 0 && bytes + message_framing_bytes(bytes, direction) > max_payload_bytes) --bytes;
  return bytes;
}

WireCost Transport::wire_cost(std::int64_t payload_bytes, Direction direction, std::int64_t own_header_bytes) const {
  WireCost cost;
  cost.framing_bytes = message_framing_bytes(payload_bytes, direction);
  const std::int64_t bytes = payload_bytes + cost.framing_bytes;
  if (bytes <= max_payload_bytes) {
    cost.framing_bytes += packet_framing_bytes(bytes, false);
  } else {
    const std::int64_t own_bytes = kind->above_limit == AboveLimit::kOwnFragments ? own_header_bytes : 0;
    const std::int64_t room_bytes = max_payload_bytes - own_bytes;
    cost.packets = pieces(bytes, room_bytes);
    cost.fragment_bytes = cost.packets * own_bytes;
    cost.framing_bytes += (cost.packets - 1) * packet_framing_bytes(max_payload_bytes, true) +
                          packet_framing_bytes(bytes - (cost.packets - 1) * room_bytes, true);
  }
  cost.framing_bytes += cost.packets * overhead_bytes;
  cost.ip_bytes = cost.packets * ip_header_bytes;
  cost.udp_or_tcp_bytes = cost.packets * udp_or_tcp_bytes();
  cost.wire_bytes = payload_bytes + cost.fragment_bytes + cost.framing_bytes + cost.udp_or_tcp_bytes + cost.ip_bytes;
  return cost;
}

}  // namespace netplay
