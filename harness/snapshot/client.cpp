#include "harness/snapshot/client.h"

namespace netplay {

Client::Client(const Setup& setup, bool simulates, std::size_t history_limit)
    : setup_(setup),
      player_(setup.player),
      endpoint_(setup.endpoint),
      ledger_(setup.ledger),
      frames_(scenario_, clock_, setup.seed, setup.player, setup.start_ns),
      predictor_(scenario_, setup.seed, setup.player, simulates, history_limit),
      scratch_words_(std::max(scenario_.schema.player().layout.word_count, scenario_.schema.input.word_count)),
      audit_(setup.audit),
      message_schedule_(scenario_.messages, true, derive_seed(setup.seed, "client messages", setup.player),
                        setup.start_ns) {
  const auto timer = [&](std::string_view purpose, double rate_hz) {
    return PeriodicTimer(clock_, Random(setup.seed, purpose, setup.player), setup.start_ns, rate_hz);
  };
  ticks_ = timer("tick phase", scenario_.rates.tick_hz);
  if (scenario_.rates.input_hz > scenario_.rates.tick_hz) sends_ = timer("send phase", scenario_.rates.input_hz);
  if (!scenario_.messages.empty()) {
    messages_.emplace(MessageChannel::Setup{setup.protocol, setup.player, Direction::kUp, setup.endpoint, setup.ledger,
                                            setup.message_watcher, round_trip_});
  }
  schedule_next_wake();
}

void Client::schedule_next_wake() { next_wake_ns_ = std::min({ticks_.due_ns(), sends_.due_ns(), frames_.due_ns()}); }

void Client::wake(Nanos now_ns) {
  if (ticks_.due_ns() <= now_ns) {
    ticks_.next_ns = std::max(ticks_.next_ns, static_cast<double>(now_ns) - 1e9 * constant("max_catch_up"));
    tick(now_ns);
    ticks_.next_ns += ticks_.interval_ns * (now_ns < time_dilation_until_ns_ ? 1 + time_dilation_ : 1);
  } else if (sends_.due_ns() <= now_ns) {
    send(now_ns);
    sends_.skip_missed(now_ns);
  } else if (frames_.due_ns() <= now_ns) {
    draw(now_ns);
    frames_.advance(now_ns);
  }
  schedule_next_wake();
}

void Client::tick(Nanos now_ns) {
  if (predictor_.started()) sample_command(now_ns, ticks_.due_ns());
  if (sends_.interval_ns == 0 && send_limiter_.should_send_this_tick(scenario_.rates)) send(now_ns);
  if (!messages_) return;
  message_schedule_.run(now_ns, [&](std::size_t type) { messages_->queue(now_ns, type, player_); });
  messages_->flush(now_ns);
}

[[gnu::flatten]] void Client::sample_command(Nanos now_ns, Nanos due_ns) {
  Prediction& command = predictor_.begin_command();
  bot_->think({now_ns, predictor_.position(), predictor_.state(), scene_.seen()}, command.input);
  pack(now_ns, command);
  predictor_.predict();
  const PredictedWorld& world = predictor_.world();
  PredictedCommand made{command.number,
                        due_ns,
                        predictor_.position(),
                        world.effects(),
                        world.first_shot() ? first_hit(*world.first_shot()) : nullptr,
                        predictor_.state()};
  command_made(now_ns, made);
}

void Client::pack(Nanos now_ns, Prediction& command) {
  const Layout& layout = scenario_.schema.input;
  const CommandCodec& codec = setup_.protocol.commands;
  if (layout.game_field_count < layout.field_count)
    layout.synthesize(synthesis_key_, to_seconds(now_ns), scratch_words_.data());
  if (command.words.empty()) command.words.resize(codec.word_bits().size());
  codec.pack(command.input.data(), scratch_words_.data(), command.words.data());
  if (!scenario_.schema.may_shoot(command.input.data()) || playback_.moment_ns() == -kNever) return;
  command.words[0] |= CommandCodec::kHasMoment;
  const auto claimed_ns = static_cast<double>(playback_.moment_ns() - group_.claim_offset_ns);
  command.moment = round_to_whole(claimed_ns / scenario_.rates.tick_ns() * kMomentsPerTick);
}

const Seen* Client::first_hit(const Shot& shot) const {
  const Seen* nearest = nullptr;
  double nearest_m = INFINITY;
  for (const Seen& other : scene_.seen())
    if (other.can_be_hit &&
        shot.hits_nearer(other.position, scenario_.schema.kind_at(other.slot).hit_radius_m, nearest_m))
      nearest = &other;
  return nearest;
}

void Client::send(Nanos now_ns) {
  if (!endpoint_.has_room(now_ns)) return;
  const Nanos local_ns = clock_.read(now_ns);
  ClientHeader header{static_cast<std::uint32_t>(to_stamp(local_ns)), replica_.acknowledgement()};
  header.ack.held = static_cast<std::uint32_t>(
      std::min<std::int64_t>(to_stamp(local_ns - newest_snapshot_arrived_ns_), bit_mask(kHeldBits)));
  send_packet(now_ns, header);
}

void Client::draw(Nanos now_ns) {
  const Nanos local_ns = clock_.read(now_ns);
  const Nanos host_moment_ns = playback_.started() ? playback_.advance(local_ns) : -kNever;
  replica_.forget_until(host_moment_ns);
  if (playback_.started()) frame_.snapshots = playback_.stream();
  frame_.newest_snapshot_ns = playback_.newest_ns();
  frame_.has_own_player = predictor_.started();
  frame_.predicted = predictor_.position();
  draw_scene(local_ns, host_moment_ns);
  frame_.seen = scene_.seen();
  frame_.drawn = scene_.drawn();
  frame_.kind_ends = scene_.kind_ends();
  frame_.rotations = scene_.rotations();
  setup_.watcher.frame_drawn(player_, now_ns, frame_);
}

void Client::receive(Nanos now_ns, Bytes message) {
  BitReader reader(message);
  const auto type = static_cast<PacketType>(reader.read(kPacketTypeBits));
  if (type == PacketType::kSnapshotOrCommands) receive_snapshot(now_ns, reader);
  if (type == PacketType::kPlayerState) receive_relayed_state(now_ns, reader);
  if (type == PacketType::kMessages && messages_) messages_->receive(now_ns, reader, {});
}

void Client::receive_snapshot(Nanos now_ns, BitReader& reader) {
  DecodedPart part;
  const DecodeResult outcome = replica_.decode(reader, part);
  if (outcome != DecodeResult::kMalformed) setup_.watcher.snapshot_arrived(player_, now_ns, part.number);
  if (outcome != DecodeResult::kAccepted) {
    ensure(audit_ == nullptr || outcome != DecodeResult::kMalformed, "the host's snapshots are well formed");
    setup_.watcher.snapshot_refused(player_, outcome);
    return;
  }
  if (audit_ != nullptr) audit_->decoded(player_, part, replica_);
  if (part.is_first_of_snapshot) {
    const Nanos local_ns = newest_snapshot_arrived_ns_ = clock_.read(now_ns);
    playback_.arrive(scenario_.rates.time_of_snapshot(part.number), local_ns);
    if (part.header.has_echo) {
      round_trip_.add(time_since_echo(part.header.echo, local_ns));
      setup_.watcher.round_trip_estimated(player_, round_trip_.smoothed_ns());
    }
  }
  const RemoteEntity* own = part.covers(player_) ? replica_.find(player_) : nullptr;
  const Word* own_words = own != nullptr && own->exists() ? own->words : nullptr;
  const bool starts = own_words != nullptr && !predictor_.started();
  if (starts) {
    predictor_.start(replica_);
    // The first packet then carries a full batch of commands, so the host's queue starts at its usual depth.
    send_limiter_ = {};
  }
  snapshot_decoded(now_ns, part, own_words, starts);
}

}  // namespace netplay
