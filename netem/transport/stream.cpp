#include "netem/transport/stream.h"

#include "netem/base/serial.h"

namespace netplay {
namespace {

constexpr Nanos kLongestTimeout = 60 * kSecond;
constexpr std::int64_t kReceiveWindowSegments = Stream::kBufferSegments + kMaxFragments + 1;

struct StreamHeader {
  ControlTag tag = ControlTag::kSegment;
  std::uint8_t ends_message = 0;
  std::uint32_t number = 0;
  std::uint32_t next_wanted = 0;
  std::uint32_t arrivals_before = 0;

  void serialize(auto& stream) {
    stream.field(tag, kControlTagBits);
    stream.field(ends_message, 4);
    stream.field(number, 32);
    stream.field(next_wanted, 32);
    if (tag == ControlTag::kAcknowledgement) stream.field(arrivals_before, 32);
  }
};

}  // namespace

Sent Stream::send(Wire& wire, Nanos now_ns, Bytes message) {
  const auto size = static_cast<std::int64_t>(message.size());
  std::int64_t framing_left = transport_.message_framing_bytes(size, direction_);
  const bool in_pieces = size + framing_left > transport_.max_payload_bytes;
  Sent sent{.packets = 0};
  for (bool ended = false; !ended; ++sent.packets) {
    const std::int64_t framing_bytes = std::min(framing_left, transport_.max_payload_bytes);
    framing_left -= framing_bytes;
    const Bytes piece =
        message.first(std::min(message.size(), static_cast<std::size_t>(transport_.max_payload_bytes - framing_bytes)));
    message = message.subspan(piece.size());
    ended = message.empty();
    Outgoing& segment = unacknowledged_.recycle_back();
    segment.bytes.assign(piece.begin(), piece.end());
    segment.framing_bytes =
        framing_bytes + transport_.packet_framing_bytes(static_cast<std::int64_t>(piece.size()), in_pieces);
    segment.ends_message = ended;
    segment.acknowledged = segment.resent = false;
    transmit(wire, now_ns, unacknowledged_.size() - 1);
  }
  if (timeout_at_ns_ == kNever) restart_timer(now_ns);
  return sent;
}

void Stream::transmit(Wire& wire, Nanos now_ns, std::size_t index) {
  Outgoing& segment = unacknowledged_[index];
  segment.sent_ns = now_ns;
  segment.transmission = ++transmissions_;
  header_.clear();
  StreamHeader{.ends_message = static_cast<std::uint8_t>(segment.ends_message),
               .number = static_cast<std::uint32_t>(first_unacknowledged_ + static_cast<std::int64_t>(index)),
               .next_wanted = static_cast<std::uint32_t>(next_wanted_)}
      .serialize(header_);
  datagram_.assign(header_.bytes().begin(), header_.bytes().end());
  datagram_.insert(datagram_.end(), segment.bytes.begin(), segment.bytes.end());
  wire.put(now_ns, datagram_, segment.bytes.size(), segment.framing_bytes);
  ack_due_ns_ = kNever;
}

void Stream::retransmit(Wire& wire, Nanos now_ns, std::size_t index) {
  unacknowledged_[index].resent = true;
  wire.meter.counts.resent_bytes += unacknowledged_[index].bytes.size();
  transmit(wire, now_ns, index);
  if (index == 0) restart_timer(now_ns);
}

void Stream::restart_timer(Nanos now_ns) {
  const auto timeout_ns = static_cast<double>(round_trip_.timeout_ns(transport_.kind->resend.least_timeout_slack_ns));
  timeout_at_ns_ =
      unacknowledged_.empty() ? kNever : now_ns + std::min(round_to_whole(timeout_ns * backoff_), kLongestTimeout);
}

void Stream::wake(Wire& wire, Nanos now_ns) {
  if (timeout_at_ns_ <= now_ns) {
    backoff_ = std::min(backoff_ * transport_.kind->resend.backoff, 1e4);
    retransmit(wire, now_ns, 0);
  }
  if (ack_due_ns_ <= now_ns) acknowledge(wire, now_ns);
}

void Stream::receive(Wire& wire, Nanos now_ns, Bytes datagram) {
  BitReader reader(datagram);
  StreamHeader header;
  header.serialize(reader);
  if (reader.failed()) return;
  timed_send_ns_.reset();
  const std::int64_t next_wanted = unwrap(header.next_wanted, 32, first_unacknowledged_);
  if (header.tag == ControlTag::kAcknowledgement) {
    const std::int64_t newest = unwrap(header.number, 32, first_unacknowledged_);
    mark_acknowledged(newest);
    for (unsigned back = 0; back < 32; ++back)
      if (((header.arrivals_before >> back) & 1U) != 0) mark_acknowledged(newest - 1 - back);
    on_acknowledged(wire, now_ns, next_wanted);
    return;
  }
  on_segment(wire, now_ns, unwrap(header.number, 32, next_wanted_), header.ends_message != 0,
             datagram.last(reader.bits_left() / 8));
  if (transport_.kind->resend.acks_ride_on_data) on_acknowledged(wire, now_ns, next_wanted);
}

void Stream::mark_acknowledged(std::int64_t number) {
  const std::int64_t index = number - first_unacknowledged_;
  if (index < 0 || index >= static_cast<std::int64_t>(unacknowledged_.size())) return;
  Outgoing& segment = unacknowledged_[static_cast<std::size_t>(index)];
  if (segment.acknowledged) return;
  segment.acknowledged = true;
  if (segment.transmission < newest_acknowledged_transmission_) return;
  newest_acknowledged_transmission_ = segment.transmission;
  // Karn's rule: nobody can say which copy of a resent segment was acknowledged.
  timed_send_ns_ = segment.resent ? std::nullopt : std::optional(segment.sent_ns);
}

void Stream::on_acknowledged(Wire& wire, Nanos now_ns, std::int64_t next_wanted) {
  const std::int64_t first_before = first_unacknowledged_;
  for (; first_unacknowledged_ < next_wanted && !unacknowledged_.empty(); ++first_unacknowledged_) {
    mark_acknowledged(first_unacknowledged_);
    unacknowledged_.pop_front();
  }
  if (timed_send_ns_) round_trip_.add(now_ns - *timed_send_ns_);
  if (first_unacknowledged_ > first_before) {
    backoff_ = 1;
    restart_timer(now_ns);
  }
  const int skips = transport_.kind->resend.skips_before_resend;
  const Nanos overdue_ns = now_ns - round_trip_.timeout_ns(transport_.kind->resend.least_timeout_slack_ns);
  for (std::size_t index = 0; index < unacknowledged_.size(); ++index) {
    const Outgoing& segment = unacknowledged_[index];
    const std::int64_t skipped = newest_acknowledged_transmission_ - segment.transmission;
    if (skipped <= 0 && !segment.resent && !segment.acknowledged) break;
    if (segment.acknowledged || skipped <= 0) continue;
    if ((skips > 0 && skipped >= skips) || segment.sent_ns <= overdue_ns) retransmit(wire, now_ns, index);
  }
}

bool Stream::has_arrived(std::int64_t number) const {
  if (number < next_wanted_) return true;
  const auto index = static_cast<std::size_t>(number - first_incoming_);
  return index < incoming_.size() && incoming_[index].arrived;
}

void Stream::on_segment(Wire& wire, Nanos now_ns, std::int64_t number, bool ends_message, Bytes piece) {
  if (number - first_incoming_ >= kReceiveWindowSegments) return;
  const bool simply_next =
      number == next_wanted_ && number == first_incoming_ + static_cast<std::int64_t>(incoming_.size());
  if (!has_arrived(number)) {
    const auto index = static_cast<std::size_t>(number - first_incoming_);
    while (incoming_.size() <= index) incoming_.recycle_back().arrived = false;
    incoming_[index].bytes.assign(piece.begin(), piece.end());
    incoming_[index].ends_message = ends_message;
    incoming_[index].arrived = true;
    while (has_arrived(next_wanted_)) ++next_wanted_;
  }
  newest_arrival_ = number;
  const Nanos delay_ns = transport_.kind->resend.ack_delay_ns;
  if (simply_next && delay_ns > 0 && ack_due_ns_ == kNever)
    ack_due_ns_ = now_ns + delay_ns;
  else
    acknowledge(wire, now_ns);
}

void Stream::acknowledge(Wire& wire, Nanos now_ns) {
  StreamHeader header{.tag = ControlTag::kAcknowledgement,
                      .number = static_cast<std::uint32_t>(newest_arrival_),
                      .next_wanted = static_cast<std::uint32_t>(next_wanted_)};
  for (unsigned back = 0; back < 32 && newest_arrival_ - 1 - back >= next_wanted_; ++back)
    if (has_arrived(newest_arrival_ - 1 - back)) header.arrivals_before |= 1U << back;
  header_.clear();
  header.serialize(header_);
  wire.put(now_ns, header_.bytes(), 0, transport_.kind->ack_framing_bytes);
  ack_due_ns_ = kNever;
}

std::optional<Bytes> Stream::take_message() {
  if (message_taken_) message_.clear();
  message_taken_ = false;
  while (!message_taken_ && first_incoming_ < next_wanted_) {
    message_.insert(message_.end(), incoming_.front().bytes.begin(), incoming_.front().bytes.end());
    message_taken_ = incoming_.front().ends_message;
    incoming_.pop_front();
    ++first_incoming_;
  }
  return message_taken_ ? std::optional<Bytes>(message_) : std::nullopt;
}

}  // namespace netplay
