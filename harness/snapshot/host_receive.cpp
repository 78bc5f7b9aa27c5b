// How the host reads its clients' packets.

#include "harness/snapshot/host.h"
#include "netem/base/serial.h"

namespace netplay {

void Host::receive(std::uint32_t player, Nanos now_ns, Bytes message) {
  if (!sessions_[player]) return;
  Session& session = *sessions_[player];
  BitReader reader(message);
  const auto type = static_cast<PacketType>(reader.read(kPacketTypeBits));
  if (type == PacketType::kMessages) {
    const auto relay = [&](std::size_t kind) { relay_message(player, kind, now_ns); };
    // By reference, since a copy would allocate.
    if (session.messages) session.messages->receive(now_ns, reader, std::cref(relay));
    return;
  }
  read_client_header(session, now_ns, reader);
  if (type == PacketType::kSnapshotOrCommands) read_commands(player, session, reader);
  if (type == PacketType::kPlayerState && scenario_.client_authority) read_state(player, session, reader);
}

void Host::read_client_header(Session& session, Nanos now_ns, BitReader& reader) {
  ClientHeader header;
  header.serialize(reader, protocol_.shape);
  if (reader.failed()) return;
  session.stamp = header.stamp;
  session.stamp_arrived_ns = now_ns;
  const std::optional<Nanos> sent_ns = session.sender.acknowledge(now_ns, header.ack, world_.table());
  if (sent_ns && header.ack.held != bit_mask(kHeldBits)) {
    session.round_trip.add(std::max<Nanos>(0, now_ns - *sent_ns - header.ack.held * kStampNanos));
  }
}

void Host::read_commands(std::uint32_t player, Session& session, BitReader reader) {
  const CommandCodec& codec = protocol_.commands;
  CommandRun run;
  run.serialize(reader);
  const std::int64_t first = unwrap(run.first, kCounterBits, session.queue.newest_seen());
  for (std::int64_t number = first; number < first + run.count; ++number) {
    const bool has_moment = (reader.peek() & CommandCodec::kHasMoment) != 0;
    BitReader body = reader;
    reader.skip(codec.bits() + (has_moment ? kMomentBits : 0));
    if (reader.failed()) return;
    if (!session.queue.is_new(number)) continue;
    const auto [command, dropped] = session.queue.push(number);
    if (dropped >= 0) watcher_.command_dropped(player, dropped);
    if (command == nullptr) continue;
    if (command->words.empty()) command->words.resize(codec.word_bits().size());
    Word* word = command->words.data();
    for (const unsigned bits : codec.word_bits()) *word++ = body.read(bits);
    command->claimed_tick.reset();
    if (!has_moment) continue;
    const std::int64_t present_moment = tick_ * static_cast<std::int64_t>(kMomentsPerTick);
    command->claimed_tick =
        static_cast<double>(unwrap(body.read(kMomentBits), kMomentBits, present_moment)) / kMomentsPerTick;
  }
}

void Host::read_state(std::uint32_t player, Session& session, BitReader& reader) {
  const Layout& layout = scenario_.schema.player().layout;
  if (reader.bits_left() < kSampledAtBits + layout.bits) return;
  RelayedState& state = relayed_.recycle_back();
  state.player = player;
  reader.field(state.sampled_us, kSampledAtBits);
  state.words.resize(layout.word_count);
  read_fields(reader, layout, layout.all(), state.words.data());
  if (state.sampled_us < session.newest_state_us) return;
  session.newest_state_us = state.sampled_us;
  world_.overwrite(player, state.words.data());
}

void Host::relay_message(std::uint32_t origin, std::size_t type, Nanos now_ns) {
  if (scenario_.messages[type].route != MessageRoute::kClientToAll) return;
  for (std::uint32_t player = 0; player < sessions_.size(); ++player) {
    Session* session = player == origin ? nullptr : sessions_[player].get();
    if (session != nullptr && session->messages) session->messages->queue(now_ns, type, origin);
  }
}

}  // namespace netplay
