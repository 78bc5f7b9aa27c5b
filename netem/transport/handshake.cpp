#include "netem/transport/handshake.h"

namespace netplay {
namespace {

/// The timeout starts at 1 s and doubles (RFC 6298). Linux gives up after the seventh SYN.
constexpr int kMaxSyns = 7;
/// A SYN also has options for the segment size, selective ACKs and window scaling, which other segments lack.
constexpr std::int64_t kSynOptionBytes = 8;

}  // namespace

Handshake::Handshake(const Transport& tcp, Route& route, std::uint32_t flow, Nanos now_ns)
    : tcp_(tcp), route_(route), flow_(flow) {
  send_syn(Direction::kUp, now_ns);
}

void Handshake::send(Direction direction, Step step, Nanos now_ns) {
  Wire& wire = route_.wires[direction];
  const std::array packet{static_cast<std::uint8_t>(step)};
  wire.label({"TCP handshake"});
  wire.put(now_ns, packet, 0, wire.extra_header_bytes_of(tcp_) + (step == Step::kAck ? 0 : kSynOptionBytes), flow_);
}

void Handshake::send_syn(Direction end, Nanos now_ns) {
  End& sender = ends_[end];
  send(end, end == Direction::kUp ? Step::kSyn : Step::kSynAck, now_ns);
  sender.sent_ns = now_ns;
  sender.resend_ns = now_ns + (kSecond << std::min(sender.sent_count++, kMaxSyns));
}

void Handshake::open(Direction end, Nanos now_ns) {
  End& opened = ends_[end];
  if (std::exchange(opened.is_open, true)) return;
  opened.resend_ns = kNever;
  if (opened.sent_count == 1) opened.round_trip_ns = now_ns - opened.sent_ns;
}

bool Handshake::receive(Direction direction, Nanos now_ns, Bytes packet) {
  const auto step = static_cast<Step>(packet[0]);
  if (step != Step::kSyn)
    open(opposite(direction), now_ns);
  else if (!ends_.down.is_open)
    send_syn(Direction::kDown, now_ns);
  if (step == Step::kSynAck) send(Direction::kUp, Step::kAck, now_ns);
  return !is_control(packet);
}

void Handshake::wake(Nanos now_ns) {
  for (const Direction end : kDirections) {
    if (ends_[end].resend_ns > now_ns) continue;
    ends_[end].resend_ns = kNever;
    if (ends_[end].sent_count < kMaxSyns)
      send_syn(end, now_ns);
    else if (end == Direction::kUp)
      has_timed_out_ = true;
  }
}

}  // namespace netplay
