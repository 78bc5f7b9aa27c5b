#include "harness/wire/message_channel.h"

#include "netem/base/serial.h"

namespace netplay {
namespace {

constexpr unsigned kOriginBits = 12;
constexpr unsigned kAckHistoryBits = 32;
/// The largest size of a packet's header plus one part's header.
constexpr std::int64_t kMessageHeaderBytes = 20;
constexpr std::size_t kPacketsRemembered = 4096;
constexpr std::size_t kUnreliableWindow = 1024;

struct MessagesHeader {
  std::uint32_t number = 0;
  bool has_ack = false;
  std::uint32_t newest = 0;
  std::uint32_t earlier = 0;

  void serialize(auto& stream) {
    stream.field(number, kCounterBits);
    stream.flag(has_ack);
    if (!has_ack) return;
    stream.field(newest, kCounterBits);
    stream.field(earlier, kAckHistoryBits);
  }
};

std::uint64_t all_parts(std::size_t count) { return ~std::uint64_t{0} >> (64 - count); }

}  // namespace

std::int64_t message_part_bytes(const Transport& transport) {
  return transport.largest_whole_message_bytes(Direction::kUp) - kMessageHeaderBytes;
}

MessageSchedule::MessageSchedule(const std::vector<MessageSpec>& messages, bool for_client, std::uint64_t seed,
                                 Nanos start_ns) {
  for (std::size_t type = 0; type < messages.size(); ++type) {
    if (messages[type].from_client() != for_client) continue;
    const double interval_ns = 1e9 / messages[type].rate_hz;
    streams_.push_back({type, static_cast<double>(start_ns) + interval_ns * Random(seed, messages[type].name).uniform(),
                        interval_ns, 0});
  }
}

MessageChannel::MessageChannel(const Setup& setup)
    : setup_(setup),
      max_part_bytes_(static_cast<std::size_t>(message_part_bytes(setup.protocol.scenario.transport))),
      max_packet_bits_(8 * (max_part_bytes_ + kMessageHeaderBytes)),
      type_bits_(bits_to_hold(setup.protocol.scenario.messages.size() - 1)),
      lanes_(setup.protocol.scenario.messages.size()) {
  for (std::size_t type = 0; type < lanes_.size(); ++type)
    lanes_[type].part_count = (static_cast<std::size_t>(spec(type).size_bytes) + max_part_bytes_ - 1) / max_part_bytes_;
}

MessageId MessageChannel::id_of(std::size_t type, std::int64_t sequence, bool outgoing) const {
  const bool down = (setup_.sends == Direction::kDown) == outgoing;
  return {setup_.player, down ? Direction::kDown : Direction::kUp, type, sequence};
}

bool MessageChannel::needs_acks(std::size_t type) const {
  return spec(type).reliable() && !setup_.protocol.scenario.transport.is_stream();
}

std::size_t MessageChannel::part_bits(std::size_t type, std::size_t part) const {
  return 8 * std::min(max_part_bytes_, static_cast<std::size_t>(spec(type).size_bytes) - part * max_part_bytes_);
}

MessageChannel::Outgoing* MessageChannel::find_outgoing(const PartRef& ref) {
  Lane& lane = lanes_[ref.type];
  if (ref.sequence < lane.first_outgoing) return nullptr;
  Outgoing& message = lane.outgoing[static_cast<std::size_t>(ref.sequence - lane.first_outgoing)];
  return message.retired ? nullptr : &message;
}

void MessageChannel::queue(Nanos now_ns, std::size_t type, std::uint32_t origin) {
  Lane& lane = lanes_[type];
  const bool accepted = lane.outgoing.size() < kMessageBacklog;
  setup_.watcher.message_queued(id_of(type, lane.first_outgoing + std::ssize(lane.outgoing), true), now_ns, accepted);
  if (!accepted) return;
  Outgoing& message = lane.outgoing.recycle_back();
  message.origin = origin;
  message.retired = false;
  message.parts.assign(lane.part_count, {});
}

void MessageChannel::flush(Nanos now_ns) {
  if (!setup_.endpoint.has_room(now_ns)) return;
  // The other side acknowledges at its next tick, which time dilation can make a little longer.
  const double tick_ns = setup_.protocol.scenario.rates.tick_ns();
  const Nanos timeout_ns =
      std::max(setup_.round_trip.timeout_ns(kMillisecond) + round_to_whole(constant("message_resend_margin") * tick_ns),
               window_.min_timeout_ns());
  double unacknowledged_bytes = 0;
  for (std::size_t type = 0; type < lanes_.size(); ++type)
    unacknowledged_bytes += count_unacknowledged(now_ns, type, timeout_ns);
  room_bytes_ = window_.room_bytes(now_ns, unacknowledged_bytes,
                                   setup_.round_trip.smoothed_ns() + round_to_whole(tick_ns / 2), tick_ns);
  for (std::size_t type = 0; type < lanes_.size(); ++type) flush_lane(now_ns, type, timeout_ns);
  if (writer_.bit_count() > 0) send_packet(now_ns);
  while (must_send_ack_ || !overflow_acks_.empty()) {
    open_packet();
    send_packet(now_ns);
  }
  for (Lane& lane : lanes_)
    for (; !lane.outgoing.empty() && lane.outgoing.front().retired; ++lane.first_outgoing) lane.outgoing.pop_front();
}

double MessageChannel::count_unacknowledged(Nanos now_ns, std::size_t type, Nanos timeout_ns) {
  Lane& lane = lanes_[type];
  std::size_t bits = 0;
  for (std::size_t index = 0; index < lane.outgoing.size() && needs_acks(type); ++index) {
    const Outgoing& message = lane.outgoing[index];
    if (message.parts[0].sends == 0) break;
    for (std::size_t part = 0; part < lane.part_count && !message.retired; ++part) {
      const OutgoingPart& sent = message.parts[part];
      if (sent.sends > 0 && !sent.acknowledged && now_ns - sent.sent_ns < timeout_ns) bits += part_bits(type, part);
    }
  }
  return lane.unacknowledged_bytes = as_number(bits) / 8;
}

// Each type of message may always have one packet's worth on its way, so that chat does not wait behind a download.
bool MessageChannel::takes_room(const PartRef& ref) {
  if (!needs_acks(ref.type)) return true;
  double& own_bytes = lanes_[ref.type].unacknowledged_bytes;
  const double bytes = as_number(part_bits(ref.type, ref.part)) / 8;
  const bool is_download = lanes_[ref.type].part_count > 1 && setup_.downloads != nullptr;
  if (is_download && !setup_.downloads->has_room()) return false;
  if (room_bytes_ <= 0 && own_bytes + bytes > as_number(max_part_bytes_)) {
    window_.on_full();
    return false;
  }
  own_bytes += bytes;
  room_bytes_ -= bytes;
  if (is_download) setup_.downloads->spend(bytes);
  return true;
}

// When nothing has been acknowledged for a second or more, only the oldest message is resent, at growing intervals. A
// type of message that has max_resends does not back off.
void MessageChannel::flush_lane(Nanos now_ns, std::size_t type, Nanos timeout_ns) {
  Lane& lane = lanes_[type];
  const Nanos unanswered_ns = now_ns - unanswered_since_ns_;
  const bool backs_off =
      !spec(type).max_resends && unanswered_ns > std::max(constant_ns("message_backoff_after"), 4 * timeout_ns);
  if (backs_off)
    timeout_ns = std::max(timeout_ns, std::min(unanswered_ns / 4, constant_ns("max_message_resend_interval")));
  const auto first_new = static_cast<std::size_t>(lane.first_unsent - lane.first_outgoing);
  lane.first_unsent = lane.first_outgoing + std::ssize(lane.outgoing);
  for (std::size_t index = 0; index < lane.outgoing.size(); index = std::max(index + 1, backs_off ? first_new : 0)) {
    Outgoing& message = lane.outgoing[index];
    PartRef ref{type, lane.first_outgoing + static_cast<std::int64_t>(index), 0};
    for (; ref.part < lane.part_count && !message.retired; ++ref.part) {
      OutgoingPart& part = message.parts[ref.part];
      if (part.acknowledged || (part.sends > 0 && now_ns - part.sent_ns < timeout_ns)) continue;
      if (part.sends > spec(type).max_resends.value_or(part.sends)) {
        // Send the open packet first. It may contain parts of this message, and the watcher needs their outcome.
        if (writer_.bit_count() > 0 && lane.part_count > 1) send_packet(now_ns);
        retire(ref, message, true);
        break;
      }
      if (!takes_room(ref)) return;
      note_sent(now_ns, ref, part);
      write_part(now_ns, ref, message.origin);
    }
  }
}

void MessageChannel::note_sent(Nanos now_ns, const PartRef& ref, OutgoingPart& part) {
  if (part.sends++ > 0) {
    setup_.watcher.message_resent(id_of(ref.type, ref.sequence, true));
    window_.on_resend();
  } else if (ref.part > 0) {
    setup_.watcher.message_continued(id_of(ref.type, ref.sequence, true), now_ns);
  }
  part.sent_ns = now_ns;
  if (needs_acks(ref.type) && !spec(ref.type).max_resends)
    unanswered_since_ns_ = std::min(unanswered_since_ns_, now_ns);
}

void MessageChannel::write_part(Nanos now_ns, const PartRef& ref, std::uint32_t origin) {
  const bool relayed = setup_.sends == Direction::kDown && spec(ref.type).from_client();
  const unsigned index_bits = bits_to_hold(lanes_[ref.type].part_count - 1);
  const std::size_t header_bits = 1 + type_bits_ + kCounterBits + (relayed ? kOriginBits : 0) + index_bits;
  const std::size_t body_bits = part_bits(ref.type, ref.part);
  if (writer_.bit_count() + header_bits + body_bits + 1 > max_packet_bits_) send_packet(now_ns);
  if (writer_.bit_count() == 0) open_packet();
  writer_.flag(true);
  writer_.field(ref.type, type_bits_);
  writer_.field(ref.sequence, kCounterBits);
  if (relayed) writer_.field(origin, kOriginBits);
  writer_.field(ref.part, index_bits);
  for (std::size_t left = body_bits; left > 0; left -= std::min<std::size_t>(left, kMaxWordBits))
    writer_.field(ref.sequence, static_cast<unsigned>(std::min<std::size_t>(left, kMaxWordBits)));
  setup_.ledger.add(Overhead::kMessageHeaders, header_bits);
  setup_.ledger.add(setup_.protocol.message_label + ref.type, body_bits);
  sent_.back().push_back(ref);
}

void MessageChannel::open_packet() {
  const auto is_open = [&](const PartRef& ref) { return find_outgoing(ref) != nullptr; };
  for (; !sent_.empty(); ++first_sent_) {
    if (sent_.size() < kPacketsRemembered && std::ranges::any_of(sent_.front(), is_open)) break;
    sent_.pop_front();
  }
  PacketAck ack = arrivals_;
  if (overflow_acks_.empty()) {
    must_send_ack_ = false;
  } else {
    ack = overflow_acks_.front();
    overflow_acks_.pop_front();
  }
  writer_.field(PacketType::kMessages, kPacketTypeBits);
  MessagesHeader{static_cast<std::uint32_t>(first_sent_ + std::ssize(sent_)), ack.newest >= 0,
                 static_cast<std::uint32_t>(ack.newest), ack.earlier}
      .serialize(writer_);
  setup_.ledger.add(Overhead::kMessageHeaders, writer_.bit_count() + 1);
  sent_.recycle_back().clear();
}

void MessageChannel::send_packet(Nanos now_ns) {
  writer_.flag(false);
  const bool arrives = setup_.endpoint.send(now_ns, setup_.ledger.finish_packet(writer_), {"messages"}).arrives;
  writer_.clear();
  std::vector<PartRef>& parts = sent_.back();
  for (const PartRef& ref : parts) {
    Outgoing* message = find_outgoing(ref);
    if (message == nullptr) continue;
    if (arrives) message->parts[ref.part].arrives = true;
    if (!needs_acks(ref.type) && ref.part + 1 == message->parts.size()) retire(ref, *message, false);
  }
  std::erase_if(parts, [&](const PartRef& ref) { return !needs_acks(ref.type); });
}

void MessageChannel::retire(const PartRef& ref, Outgoing& message, bool gave_up) {
  message.retired = true;
  const bool arrives = std::ranges::all_of(message.parts, [](const OutgoingPart& part) { return part.arrives; });
  setup_.watcher.message_retired(id_of(ref.type, ref.sequence, true), gave_up, arrives);
}

void MessageChannel::receive(Nanos now_ns, BitReader& reader, const OnDelivery& on_delivery) {
  MessagesHeader header;
  header.serialize(reader);
  if (reader.failed()) return;
  if (header.has_ack) {
    const std::int64_t newest = unwrap_back(header.newest, kCounterBits, first_sent_ + std::ssize(sent_) - 1);
    process_ack(now_ns, newest);
    for (unsigned back = 0; back < kAckHistoryBits; ++back)
      if (((header.earlier >> back) & 1U) != 0) process_ack(now_ns, newest - 1 - back);
  }
  bool wants_ack = false;
  while (reader.read(1) != 0) {
    PartRef ref;
    reader.field(ref.type, type_bits_);
    if (ref.type >= lanes_.size() || (setup_.sends == Direction::kDown && !spec(ref.type).from_client())) return;
    const Lane& lane = lanes_[ref.type];
    ref.sequence = unwrap(reader.read(kCounterBits), kCounterBits, lane.first_incoming);
    if (setup_.sends == Direction::kUp && spec(ref.type).from_client()) reader.skip(kOriginBits);
    reader.field(ref.part, bits_to_hold(lane.part_count - 1));
    if (ref.part >= lane.part_count) return;
    reader.skip(part_bits(ref.type, ref.part));
    if (reader.failed()) return;
    wants_ack = wants_ack || needs_acks(ref.type);
    receive_part(now_ns, ref, on_delivery);
  }
  if (wants_ack && !reader.failed()) record_for_ack(unwrap(header.number, kCounterBits, arrivals_.newest));
}

void MessageChannel::process_ack(Nanos now_ns, std::int64_t packet_number) {
  if (packet_number < first_sent_) return;
  std::vector<PartRef>& parts = sent_[static_cast<std::size_t>(packet_number - first_sent_)];
  if (!parts.empty()) unanswered_since_ns_ = kNever;
  for (const PartRef& ref : parts) {
    Outgoing* message = find_outgoing(ref);
    if (message == nullptr) continue;
    OutgoingPart& answered = message->parts[ref.part];
    if (!std::exchange(answered.acknowledged, true)) window_.on_acknowledgement(now_ns - answered.sent_ns);
    if (std::ranges::all_of(message->parts, [](const OutgoingPart& part) { return part.acknowledged; }))
      retire(ref, *message, false);
  }
  parts.clear();
}

void MessageChannel::record_for_ack(std::int64_t packet_number) {
  const std::int64_t ahead = packet_number - arrivals_.newest;
  if (ahead < -std::int64_t{kAckHistoryBits}) {
    if (overflow_acks_.size() < kPacketsRemembered) overflow_acks_.push_back({packet_number, 0});
    return;
  }
  if (ahead > 0) {
    const bool shifts_out_unsent_ack =
        must_send_ack_ && packet_number / kAckHistoryBits != arrivals_.newest / kAckHistoryBits;
    if (shifts_out_unsent_ack && overflow_acks_.size() < kPacketsRemembered) overflow_acks_.push_back(arrivals_);
    const std::uint64_t known = std::uint64_t{arrivals_.earlier} << 1U | (arrivals_.newest >= 0 ? 1U : 0U);
    arrivals_ = {packet_number, ahead > kAckHistoryBits ? 0 : static_cast<std::uint32_t>(known << (ahead - 1))};
  } else if (ahead < 0) {
    arrivals_.earlier |= 1U << (-ahead - 1);
  }
  must_send_ack_ = true;
}

void MessageChannel::receive_part(Nanos now_ns, const PartRef& ref, const OnDelivery& on_delivery) {
  Lane& lane = lanes_[ref.type];
  const Delivery delivery = spec(ref.type).delivery;
  const auto window = static_cast<std::int64_t>(spec(ref.type).reliable() ? kMessageBacklog : kUnreliableWindow);
  if (ref.sequence - lane.first_incoming >= window) {
    if (delivery == Delivery::kReliableOrdered) return;
    for (; !lane.incoming.empty() && ref.sequence - lane.first_incoming >= window; ++lane.first_incoming)
      lane.incoming.pop_front();
    lane.first_incoming = std::max(lane.first_incoming, ref.sequence - window + 1);
  }
  if (ref.sequence < lane.first_incoming ||
      (delivery == Delivery::kSequenced && ref.sequence < lane.newest_delivered)) {
    setup_.watcher.message_discarded(id_of(ref.type, ref.sequence, false));
    return;
  }
  const auto index = static_cast<std::size_t>(ref.sequence - lane.first_incoming);
  while (lane.incoming.size() <= index) lane.incoming.push_back({});
  lane.incoming[index].parts |= std::uint64_t{1} << ref.part;

  const auto deliver_if_whole = [&](std::size_t at) {
    Incoming& message = lane.incoming[at];
    if (message.delivered || message.parts != all_parts(lane.part_count)) return message.delivered;
    message.delivered = true;
    const std::int64_t sequence = lane.first_incoming + static_cast<std::int64_t>(at);
    lane.newest_delivered = std::max(lane.newest_delivered, sequence);
    setup_.watcher.message_delivered(id_of(ref.type, sequence, false), now_ns);
    if (on_delivery) on_delivery(ref.type);
    return true;
  };
  if (delivery != Delivery::kReliableOrdered) deliver_if_whole(index);
  for (; !lane.incoming.empty() && deliver_if_whole(0); ++lane.first_incoming) lane.incoming.pop_front();
}

}  // namespace netplay
