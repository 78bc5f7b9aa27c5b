#include "harness/match/network.h"

namespace netplay {
namespace {

/// The host is 198.18.0.1 and player 0 is 198.19.0.1; over IPv6, 2001:db8::1 and 2001:db8::1:1.
IpPort captured_address(bool v6, std::optional<std::uint32_t> player) {
  const std::uint32_t number = player.value_or(0) + 1;
  const auto side = static_cast<std::uint8_t>(player ? 1 : 0);
  const auto high = static_cast<std::uint8_t>(number >> 8U);
  const auto low = static_cast<std::uint8_t>(number);
  const std::uint16_t port = player ? 49152 : 7777;
  if (v6) return {true, {0x20, 0x01, 0x0d, 0xb8, 0, 0, 0, 0, 0, 0, 0, 0, 0, side, high, low}, port};
  return {false, {198, static_cast<std::uint8_t>(18 + side), high, low}, port};
}

}  // namespace

NetworkTap capture_tap(const Scenario& scenario, PcapWriter& writer) {
  const std::vector<Connection> connections = connections_of(scenario);
  std::vector<BothWays<std::uint32_t>> tcp_bytes_sent(connections.size());
  return [&scenario, &writer, connections, tcp_bytes_sent](std::uint32_t connection, Direction direction, Nanos now_ns,
                                                           Bytes payload, std::uint32_t wire_bytes) mutable {
    const Transport& transport = scenario.transport;
    const bool v6 = transport.ip_header_bytes == kIpv6HeaderBytes;
    const bool down = direction == Direction::kDown;
    CapturedPacket packet{now_ns - scenario.measured.from_ns, captured_address(v6, connections[connection].player),
                          captured_address(v6, connections[connection].peer), payload, wire_bytes};
    if (down) std::swap(packet.from, packet.to);
    BothWays<std::uint32_t>& sent = tcp_bytes_sent[connection];
    const TcpPosition position{sent[direction] + 1, (down ? sent.up : sent.down) + 1};
    if (transport.kind->is_tcp()) {
      packet.tcp = &position;
      sent[direction] += wire_bytes - static_cast<std::uint32_t>(transport.ip_header_bytes + kTcpHeaderBytes);
    }
    writer.write(packet);
  };
}

}  // namespace netplay
