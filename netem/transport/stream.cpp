#include "netem/transport/stream.h"

#include "netem/base/serial.h"

namespace netplay {

std::int64_t Stream::room_in(const Segment& segment) const {
  return segment_bytes_ - std::ssize(segment.bytes) - segment.message_framing_bytes;
}

std::int64_t Stream::segment_bytes(Nanos now_ns) {
  constexpr std::int64_t kMinTcpSegmentBytes = 48;  // As in Linux.
  if (segment_bytes_ > 0) return segment_bytes_;
  segment_bytes_ = transport_.max_payload_bytes;
  if (const std::int64_t mtu_bytes = wire_.mtu_bytes(now_ns); rules_.is_tcp() && mtu_bytes > 0)
    segment_bytes_ =
        std::min(segment_bytes_, std::max(kMinTcpSegmentBytes, mtu_bytes - transport_.base_header_bytes()));
  return segment_bytes_;
}

Stream::Segment& Stream::segment_with_room() {
  if (rules_.is_tcp() && sent_ < segments_.size() && room_in(segments_.back()) > 0 &&
      segments_.back().ends.size() < StreamHeader::kMaxEnds)
    return segments_.back();
  Segment& segment = segments_.recycle_back();
  segment.bytes.clear();
  segment.ends.clear();
  segment.ends.reserve(StreamHeader::kUsualEnds);
  segment.message_framing_bytes = 0;
  segment.state = State::kUnsent;
  return segment;
}

Sent Stream::send(Nanos now_ns, Bytes message, Cargo cargo) {
  std::int64_t framing_left = transport_.message_framing_bytes(std::ssize(message), direction_);
  const std::int64_t size = std::ssize(message) + framing_left;
  const auto packets = static_cast<std::uint32_t>((size - 1) / segment_bytes(now_ns) + 1);
  wire_.meter.counts.waiting_bytes += std::ssize(message);
  for (bool ended = false; !ended;) {
    Segment& segment = segment_with_room();
    if (segment.bytes.empty())
      segment.cargo = cargo;
    else if (segment.cargo.noun == cargo.noun)
      segment.cargo.last = cargo.last;
    else
      segment.cargo = {"several messages"};
    const std::int64_t framing_bytes = std::min(framing_left, room_in(segment));
    framing_left -= framing_bytes;
    segment.message_framing_bytes += framing_bytes;
    const Bytes piece = message.first(std::min(message.size(), static_cast<std::size_t>(room_in(segment))));
    message = message.subspan(piece.size());
    segment.bytes.insert(segment.bytes.end(), piece.begin(), piece.end());
    segment.is_piece = packets > 1;
    ended = message.empty();
    if (ended) segment.ends.push_back(static_cast<std::uint16_t>(segment.bytes.size()));
  }
  flush(now_ns);
  return {.packets = packets};
}

Nanos Stream::timeout_ns() const {
  return std::max(rules_.min_timeout_ns, round_trip_.timeout_ns(rules_.min_timeout_slack_ns, rules_.first_timeout_ns));
}

Nanos Stream::backed_off(Nanos timeout_ns) const {
  constexpr Nanos kMaxTimeout = 60 * kSecond;
  return std::min(round_to_whole(static_cast<double>(timeout_ns) * rules_.backoff), kMaxTimeout);
}

// Linux waits only for an earlier small segment, and not for all data in flight (Minshall's variant).
bool Stream::passes_nagle() {
  if (room_in(segments_[sent_]) == 0) return true;
  if (small_segment_number_ >= first_number_) return false;
  small_segment_number_ = first_number_ + static_cast<std::int64_t>(sent_);
  return true;
}

void Stream::flush(Nanos now_ns) {
  const auto may_send = [&](std::size_t index) {
    return rules_.is_tcp() ? index == 0 || window_.allows_more_than(in_flight_) : index < rules_.window_segments;
  };
  for (std::size_t index = 0; lost_ > 0 && may_send(index); ++index)
    if (segments_[index].state == State::kLost) transmit(now_ns, index);
  while (sent_ < segments_.size() && may_send(sent_) && (!uses_nagle_ || passes_nagle())) transmit(now_ns, sent_++);
  if (ack_due_ns_ <= now_ns) {
    header_.tag = ControlTag::kAcknowledgement;
    wire_.label({"acknowledgement"});
    put(now_ns, {}, 0);
  }
  next_wake_ns_ = std::min({timer_ends_ns_, next_loss_ns_, ack_due_ns_});
}

void Stream::transmit(Nanos now_ns, std::size_t index) {
  Segment& segment = segments_[index];
  segment.resent = segment.state == State::kLost;
  if (segment.resent) {
    --lost_;
    wire_.meter.counts.resent_bytes += segment.bytes.size();
  } else {
    segment.first_sent_ns = now_ns;
    segment.timeout_ns = timeout_ns();
    wire_.meter.counts.waiting_bytes -= std::ssize(segment.bytes);
  }
  ++in_flight_;
  segment.state = State::kInFlight;
  segment.sent_ns = now_ns;
  segment.transmission = ++transmissions_;
  next_loss_ns_ = std::min(next_loss_ns_, when_lost(segment));
  if (rules_.is_tcp() && index == 0)
    timer_ends_ns_ = now_ns + (timer_length_ns_ = std::max(timer_length_ns_, timeout_ns()));

  segment.cargo.is_resent = segment.resent;
  wire_.label(segment.cargo);
  header_.tag = ControlTag::kSegment;
  header_.is_resent = segment.resent ? 1 : 0;
  header_.number = static_cast<std::uint32_t>(first_number_ + static_cast<std::int64_t>(index));
  header_.ends = segment.ends;
  put(now_ns, segment.bytes,
      segment.message_framing_bytes + transport_.packet_framing_bytes(std::ssize(segment.bytes), segment.is_piece));
}

void Stream::put(Nanos now_ns, Bytes piece, std::int64_t framing_bytes) {
  header_.ack = receiver_.ack();
  const std::int64_t ack_bytes = acks_owed_ * transport_.kind->ack_framing_bytes;
  if (header_.tag == ControlTag::kAcknowledgement || std::ssize(piece) + ack_bytes <= segment_bytes_) {
    framing_bytes += ack_bytes;
    acks_owed_ = 0;
    ack_due_ns_ = kNever;
  }
  framing_bytes += wire_.extra_header_bytes_of(transport_);
  wire_.put(now_ns, wire_.with_header(header_, piece), piece.size(), framing_bytes, flow_);
}

void Stream::wake(Nanos now_ns) {
  if (timer_ends_ns_ <= now_ns) {
    timer_length_ns_ = backed_off(timer_length_ns_);
    timer_ends_ns_ = now_ns + timer_length_ns_;
    for (std::size_t index = 0; in_flight_ > 0; ++index)
      if (segments_[index].state == State::kInFlight) mark_lost(segments_[index]);
    window_.on_timeout(now_ns, first_number_ + static_cast<std::int64_t>(sent_));
  }
  find_losses(now_ns);
  flush(now_ns);
}

void Stream::receive(Nanos now_ns, Bytes datagram) {
  BitReader reader(datagram);
  header_.serialize(reader);
  if (reader.failed()) return;
  if (header_.tag == ControlTag::kSegment) {
    const bool is_in_order = receiver_.take_segment(header_, datagram.last(reader.bits_left() / 8));
    const Nanos delay_ns = rules_.ack_delay_ns;
    ++acks_owed_;
    if (rules_.is_tcp())
      ack_due_ns_ = is_in_order && acks_owed_ == 1 ? now_ns + delay_ns : now_ns;
    else
      ack_due_ns_ = delay_ns == 0 ? now_ns : std::min(ack_due_ns_, (now_ns / delay_ns + 1) * delay_ns);
  }
  take_ack(now_ns, header_.ack);
  find_losses(now_ns);
  flush(now_ns);
}

void Stream::take_ack(Nanos now_ns, const StreamAck& ack) {
  const std::int64_t newest = unwrap(ack.newest, 32, first_number_);
  if (const auto index = static_cast<std::size_t>(newest - first_number_); index < sent_) {
    Segment& segment = segments_[index];
    if (segment.state != State::kAcknowledged && segment.resent && ack.newest_was_resent == 0) {
      // The original arrived late and was not lost, so this ACK says nothing about segments sent before the resend.
      segment.transmission = 0;
      constexpr int kRecoveriesToForget = 16;
      if (timer_length_ns_ <= timeout_ns()) cautious_recoveries_left_ = kRecoveriesToForget;
      window_.undo();
      round_trip_.add(now_ns - segment.first_sent_ns);
    }
  }
  const std::int64_t highest = unwrap(ack.highest, 32, first_number_);
  mark_acknowledged(now_ns, newest);
  mark_acknowledged(now_ns, highest);
  for (unsigned back = 0; back < 32 && ack.arrivals_before != 0; ++back)
    if (((ack.arrivals_before >> back) & 1U) != 0) mark_acknowledged(now_ns, highest - 1 - back);
  const std::int64_t first_before = first_number_;
  for (const std::int64_t next_wanted = unwrap(ack.next_wanted, 32, first_number_);
       first_number_ < next_wanted && sent_ > 0; ++first_number_, --sent_) {
    mark_acknowledged(now_ns, first_number_);
    segments_.pop_front();
  }
  if (const std::optional<Nanos> sample_ns = std::exchange(round_trip_sample_ns_, std::nullopt))
    add_round_trip(*sample_ns);
  if (!rules_.is_tcp() || first_number_ == first_before) return;
  window_.on_progress(first_number_);
  timer_length_ns_ = timeout_ns();
  timer_ends_ns_ = sent_ == 0 ? kNever : now_ns + timer_length_ns_;
}

void Stream::mark_acknowledged(Nanos now_ns, std::int64_t number) {
  const auto index = static_cast<std::size_t>(number - first_number_);
  if (index >= sent_ || segments_[index].state == State::kAcknowledged) return;
  Segment& segment = segments_[index];
  window_.on_delivery(now_ns, in_flight_);
  --(std::exchange(segment.state, State::kAcknowledged) == State::kLost ? lost_ : in_flight_);
  if (segment.transmission <= newest_delivered_) return;
  newest_delivered_ = segment.transmission;
  newest_round_trip_ns_ = now_ns - segment.sent_ns;
  // Karn's rule: a segment that was sent twice gives no sample.
  round_trip_sample_ns_ = segment.resent ? std::nullopt : std::optional(newest_round_trip_ns_);
}

void Stream::mark_lost(Segment& segment) {
  segment.state = State::kLost;
  --in_flight_;
  ++lost_;
}

Nanos Stream::when_lost(const Segment& segment) const {
  const std::int64_t skips = newest_delivered_ - segment.transmission;
  const bool is_skipped = rules_.skips_before_resend > 0 && skips >= rules_.skips_before_resend;
  if (!rules_.is_tcp()) return is_skipped ? 0 : segment.sent_ns + segment.timeout_ns;
  if (skips <= 0) return kNever;
  const Nanos usual_wait_ns = is_skipped || window_.is_recovering() ? 0 : min_round_trip_ns_ / 4;
  const Nanos max_wait_ns = round_trip_.smoothed_ns();
  return segment.sent_ns + newest_round_trip_ns_ +
         (cautious_recoveries_left_ > 0 ? max_wait_ns : std::min(usual_wait_ns, max_wait_ns));
}

void Stream::find_losses(Nanos now_ns) {
  next_loss_ns_ = kNever;
  for (std::size_t index = 0; index < sent_; ++index) {
    Segment& segment = segments_[index];
    if (segment.state != State::kInFlight) continue;
    const Nanos lost_ns = when_lost(segment);
    // All later segments were sent after this one, so none of them can be lost yet.
    if (lost_ns == kNever && !segment.resent) return;
    if (lost_ns > now_ns) {
      next_loss_ns_ = std::min(next_loss_ns_, lost_ns);
      continue;
    }
    if (segment.sent_ns + segment.timeout_ns <= now_ns) segment.timeout_ns = backed_off(segment.timeout_ns);
    mark_lost(segment);
    if (!window_.is_recovering() && cautious_recoveries_left_ > 0) --cautious_recoveries_left_;
    window_.on_loss(now_ns, first_number_ + static_cast<std::int64_t>(sent_));
  }
}

}  // namespace netplay
