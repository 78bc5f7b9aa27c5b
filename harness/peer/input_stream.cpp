#include "harness/peer/input_stream.h"

#include "netem/base/serial.h"

namespace netplay {

InputStream::InputStream(const Protocol& protocol, Endpoint& endpoint, Ledger& ledger)
    : protocol_(protocol),
      endpoint_(endpoint),
      ledger_(ledger),
      received_tick_(protocol.scenario.rollback.input_delay_ticks - 1),
      words_(layout_.word_count) {}

void InputStream::send(Nanos now_ns, Nanos local_ns, const OwnInputs& own, BitWriter& writer) {
  // An older timestamp is not echoed: the two clocks differ in rate, and the drift would distort the round-trip time.
  constexpr Nanos kMaxEchoHold = 250 * kMillisecond;
  if (!endpoint_.has_room(now_ns)) return;
  const std::int64_t lead_ticks = own.newest_tick() - received_tick_;
  PeerHeader header{.stamp = static_cast<std::uint32_t>(to_stamp(local_ns)),
                    .has_echo = local_ns - kMaxEchoHold < received_ns_,
                    .echo = static_cast<std::uint32_t>(received_stamp_ + to_stamp(local_ns - received_ns_)),
                    .is_behind = lead_ticks < 0,
                    .lead_ticks = static_cast<std::uint32_t>(std::abs(lead_ticks)),
                    .acknowledged = static_cast<std::uint32_t>(received_tick_),
                    .first = static_cast<std::uint32_t>(acknowledged_tick_ + 1),
                    .count = static_cast<std::uint32_t>(own.newest_tick() - acknowledged_tick_)};
  writer.clear();
  writer.append(kMaxHeaderBits + header.count * (1 + layout_.field_count + layout_.bits), [&](BitCursor& cursor) {
    cursor.field(PacketType::kSnapshotOrCommands, kPacketTypeBits);
    header.serialize(cursor);
    ledger_.add(Overhead::kInputHeader, cursor.bit_count());
    for (std::size_t place = own.inputs.size() - header.count; place < own.inputs.size(); ++place) {
      const OwnInputs::Input& input = own.inputs[place];
      if (place + header.count == own.inputs.size()) {
        write_fields(cursor, layout_, layout_.all_fields, input.words.data());
        ledger_.count_commands(1);
        continue;
      }
      cursor.flag(input.changed != 0);
      ledger_.add(Overhead::kChangeMasks, input.changed != 0 ? 1 + layout_.field_count : 1);
      if (input.changed == 0) continue;
      cursor.write(input.changed, layout_.field_count);
      write_fields(cursor, layout_, input.changed, input.words.data());
      count_field_bits(ledger_, protocol_.input_label, layout_, input.changed, 1);
    }
  });
  endpoint_.send(
      now_ns, ledger_.finish_packet(writer),
      header.count > 0 ? Cargo{"input", acknowledged_tick_ + 1, own.newest_tick()} : Cargo{"acknowledgement"});
}

void InputStream::receive(Nanos local_ns, Bytes message, std::int64_t own_newest_tick,
                          const std::function<void(std::int64_t, const Word*)>& on_input) {
  BitReader reader(message);
  reader.skip(kPacketTypeBits);
  PeerHeader header;
  header.serialize(reader);
  const std::int64_t first = unwrap(header.first, kSequenceBits, received_tick_);
  if (reader.failed() || first > received_tick_ + 1) return;
  acknowledged_tick_ = std::max(acknowledged_tick_, unwrap_back(header.acknowledged, kSequenceBits, own_newest_tick));
  remote_lead_ticks_ = header.is_behind ? -std::int64_t{header.lead_ticks} : header.lead_ticks;
  received_stamp_ = header.stamp;
  received_ns_ = local_ns;
  if (header.has_echo) round_trip_.add(time_since_echo(header.echo, local_ns));
  for (std::int64_t tick = first; tick < first + header.count; ++tick) {
    FieldMask changed = layout_.all_fields;
    if (tick > first) changed = reader.read(1) != 0 ? reader.read(layout_.field_count) : 0;
    read_fields(reader, layout_, changed, words_.data());
    if (reader.failed()) return;
    if (tick > received_tick_) on_input(received_tick_ = tick, words_.data());
  }
}

void InputStream::sample_lead(std::int64_t own_newest_tick) {
  // Before the first round trip, the other peer measured its lead without having any of our inputs.
  if (!round_trip_.known()) return;
  lead_differences_.push_back(own_newest_tick - received_tick_ - remote_lead_ticks_);
  lead_difference_sum_ += lead_differences_.back();
  if (std::ssize(lead_differences_) <= average_ticks_) return;
  lead_difference_sum_ -= lead_differences_.front();
  lead_differences_.pop_front();
}

}  // namespace netplay
