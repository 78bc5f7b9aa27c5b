// A client's own clockwork: its ticks, its packets and its frames.

#include "harness/snapshot/client.h"

#include "harness/world/make_bot.h"
#include "netem/base/serial.h"

namespace netplay {
namespace {

constexpr double kMostCatchUpNanos = 1e9;

}  // namespace

Client::Client(const Setup& setup)
    : setup_(setup),
      scenario_(setup.protocol.scenario),
      group_(scenario_.group_of(setup.player)),
      clock_(setup.seed, setup.player, group_.clock_skew),
      bot_(make_bot(scenario_, setup.seed, setup.player)),
      replica_(setup.protocol, setup.player),
      playback_(scenario_.interpolation),
      predictor_(scenario_, setup.seed, setup.player),
      message_schedule_(scenario_.messages, true, derive_seed(setup.seed, "client messages", setup.player),
                        setup.start_ns),
      contents_key_(derive_seed(setup.seed, "client field contents", setup.player)),
      smoothing_kept_a_frame_(
          scenario_.prediction.smoothing_ns == 0
              ? 0
              : exponential(-2e9 / group_.frame_rate_hz / static_cast<double>(scenario_.prediction.smoothing_ns))),
      scratch_words_(std::max(scenario_.schema.player().layout.word_count, scenario_.schema.input.word_count)) {
  const auto beat = [&](std::string_view purpose, double rate_hz) {
    const double gap_ns = clock_.true_length(1e9 / rate_hz);
    return Beat{static_cast<double>(setup.start_ns) + gap_ns * Random(setup.seed, purpose, setup.player).share(),
                gap_ns};
  };
  ticks_ = beat("tick phase", scenario_.rates.tick_hz);
  frames_ = beat("frame phase", group_.frame_rate_hz);
  if (scenario_.rates.input_hz > scenario_.rates.tick_hz) sends_ = beat("send phase", scenario_.rates.input_hz);
  if (!scenario_.messages.empty()) {
    messages_.emplace(MessageChannel::Setup{setup.protocol, setup.player, Direction::kUp, setup.endpoint, setup.ledger,
                                            setup.message_watcher, round_trip_});
  }
  plan_wake();
}

void Client::plan_wake() {
  next_wake_ns_ = static_cast<Nanos>(std::min({ticks_.next_ns, sends_.next_ns, frames_.next_ns}));
}

void Client::wake(Nanos now_ns) {
  const auto now = static_cast<double>(now_ns);
  const auto skip_missed = [&](Beat& beat) {
    beat.next_ns += beat.gap_ns;
    if (beat.next_ns < now) beat.next_ns += beat.gap_ns * std::ceil((now - beat.next_ns) / beat.gap_ns);
  };
  if (static_cast<Nanos>(ticks_.next_ns) <= now_ns) {
    ticks_.next_ns = std::max(ticks_.next_ns, now - kMostCatchUpNanos);
    tick(now_ns);
    ticks_.next_ns += ticks_.gap_ns * (now_ns < bend_until_ns_ ? 1 + bend_ : 1);
  } else if (static_cast<Nanos>(sends_.next_ns) <= now_ns) {
    send(now_ns);
    skip_missed(sends_);
  } else if (static_cast<Nanos>(frames_.next_ns) <= now_ns) {
    draw(now_ns);
    sway_frames();
    skip_missed(frames_);
  }
  plan_wake();
}

// No real display stays in step with a host. One that did would always, or never, draw in the gap before a late
// snapshot, as its seed happened to fall. So frames slide one whole gap later and back again, at an exact mean rate.
void Client::sway_frames() {
  double sway = frame_sway_ + frame_sway_step_;
  if (sway < 0 || sway > 1) {
    sway = sway < 0 ? -sway : 2 - sway;
    frame_sway_step_ = -frame_sway_step_;
  }
  frames_.next_ns += (sway - frame_sway_) * frames_.gap_ns;
  frame_sway_ = sway;
}

void Client::tick(Nanos now_ns) {
  // Ticks that are made up after a hitch would otherwise all go in one packet, which a transport may refuse.
  while (sends_.gap_ns != 0 && !scenario_.client_authority && predictor_.started() && setup_.endpoint.has_room() &&
         predictor_.history().back().number - std::max(first_to_send_, applied_ + 1) >=
             static_cast<std::int64_t>(setup_.protocol.commands_in_a_packet())) {
    send(now_ns);
  }
  if (predictor_.started()) sample_command(now_ns, static_cast<Nanos>(ticks_.next_ns));
  if (sends_.gap_ns == 0) {
    packets_earned_ += scenario_.rates.input_hz / scenario_.rates.tick_hz;
    if (packets_earned_ >= 1 - 1e-9) {
      packets_earned_ -= 1;
      send(now_ns);
    }
  }
  if (!messages_) return;
  message_schedule_.run(now_ns, [&](std::size_t type) { messages_->queue(now_ns, type, setup_.player); });
  messages_->flush(now_ns);
}

void Client::sample_command(Nanos now_ns, Nanos due_ns) {
  Prediction& command = predictor_.begin_command();
  bot_->think({now_ns, predictor_.position(), predictor_.state(), scene_.seen()}, command.input);
  pack(now_ns, command);
  predictor_.predict();
  state_sampled_ns_ = due_ns;
  const World& world = predictor_.world();
  setup_.watcher.command_sampled(setup_.player, now_ns,
                                 {command.number, due_ns, predictor_.position(), world.effects(),
                                  world.shots().empty() ? nullptr : first_hit(world.shots()[0])});
}

void Client::pack(Nanos now_ns, Prediction& command) {
  const Layout& layout = scenario_.schema.input;
  const CommandCodec& codec = setup_.protocol.commands;
  if (layout.driven_fields < layout.field_count)
    layout.invent(contents_key_, to_seconds(now_ns), scratch_words_.data());
  if (command.words.empty()) command.words.resize(codec.word_bits().size());
  codec.pack(command.input.data(), scratch_words_.data(), command.words.data());
  if (!scenario_.schema.may_shoot(command.input.data()) || playback_.moment_ns() == -kNever) return;
  command.words[0] |= CommandCodec::kHasMoment;
  const auto claimed_ns = static_cast<double>(playback_.moment_ns() - group_.claim_offset_ns);
  command.moment = round_to_whole(claimed_ns / scenario_.rates.tick_ns() * kMomentsPerTick);
}

const Seen* Client::first_hit(const Shot& shot) const {
  const Seen* nearest = nullptr;
  double nearest_m = 0;
  for (const Seen& other : scene_.seen()) {
    if (!other.can_be_hit) continue;
    const std::optional<double> entry_m =
        shot.reaches(other.position, scenario_.schema.kind_at(other.slot).hit_radius_m);
    if (!entry_m || (nearest != nullptr && *entry_m >= nearest_m)) continue;
    nearest = &other;
    nearest_m = *entry_m;
  }
  return nearest;
}

void Client::send(Nanos now_ns) {
  if (!setup_.endpoint.has_room()) return;
  const Nanos local_ns = clock_.read(now_ns);
  ClientHeader header{static_cast<std::uint32_t>(to_stamp(local_ns)), replica_.acknowledgement()};
  header.ack.held = static_cast<std::uint32_t>(
      std::min<std::int64_t>(to_stamp(local_ns - newest_unit_arrived_ns_), bit_mask(kHeldBits)));
  if (scenario_.client_authority && predictor_.started() && predictor_.history().back().number >= 0) {
    send_state(now_ns, header);
  } else {
    send_commands(now_ns, header);
  }
}

void Client::send_state(Nanos now_ns, ClientHeader header) {
  writer_.clear();
  writer_.field(PacketType::kPlayerState, kPacketTypeBits);
  header.serialize(writer_, setup_.protocol.shape);
  const Layout& layout = scenario_.schema.player().layout;
  writer_.field(clock_.read(state_sampled_ns_) / kMicrosecond, kSampledAtBits);
  setup_.ledger.add(Overhead::kStateHeader, writer_.bit_count());
  layout.quantize(predictor_.state().data(), scratch_words_.data());
  layout.invent(contents_key_, to_seconds(now_ns), scratch_words_.data());
  write_fields(writer_, layout, layout.all(), scratch_words_.data());
  book_fields(setup_.ledger, setup_.protocol.field_label(0), layout, layout.all(), 1);
  setup_.endpoint.send(now_ns, setup_.ledger.close(writer_));
}

void Client::send_commands(Nanos now_ns, ClientHeader header) {
  const CommandCodec& codec = setup_.protocol.commands;
  Ledger& ledger = setup_.ledger;
  Ring<Prediction>& history = predictor_.history();
  const std::int64_t base = history.empty() ? -1 : history.front().number;
  const std::int64_t first = first_to_send_ = std::max({first_to_send_, applied_ + 1, base + 1});
  const auto count = static_cast<std::uint32_t>(std::max<std::int64_t>(0, base + std::ssize(history) - first));
  const std::span<const unsigned> word_bits = codec.word_bits();
  const HeaderShape shape = setup_.protocol.shape;
  const int redundancy = scenario_.inputs.redundancy;
  std::size_t header_bits = 0;
  writer_.clear();
  writer_.append(kMostHeaderBits + count * (codec.bits() + kMomentBits), [&](BitCursor& cursor) {
    cursor.field(PacketType::kSnapshotOrCommands, kPacketTypeBits);
    header.serialize(cursor, shape);
    CommandRun{count, static_cast<std::uint32_t>(first)}.serialize(cursor);
    header_bits = cursor.bit_count();
    for (std::int64_t number = first; number < first + count; ++number) {
      Prediction& command = history[static_cast<std::size_t>(number - base)];
      const Word* words = command.words.data();
      cursor.write(words[0], word_bits[0]);
      for (std::size_t word = 1; word < word_bits.size(); ++word) cursor.write(words[word], word_bits[word]);
      if ((words[0] & CommandCodec::kHasMoment) != 0) cursor.field(command.moment, kMomentBits);
      if (++command.packets >= redundancy) first_to_send_ = number + 1;
    }
  });
  ledger.add(Overhead::kInputHeader, header_bits);
  ledger.add(Overhead::kMomentDrawn,
             writer_.bit_count() - header_bits - std::size_t{count} * scenario_.schema.input.bits);
  ledger.count_commands(count);
  const bool arrives = setup_.endpoint.send(now_ns, ledger.close(writer_)).arrives;
  if (count > 0) setup_.watcher.commands_sent(setup_.player, first, first_to_send_, arrives);
}

void Client::draw(Nanos now_ns) {
  const Nanos local_ns = clock_.read(now_ns);
  const Nanos host_moment_ns = playback_.started() ? playback_.advance(local_ns) : -kNever;
  replica_.forget_until(host_moment_ns);
  if (scenario_.client_authority) {
    scene_.draw(replica_.entities(), [&](const RemoteEntity& entity) {
      return entity.clock && entity.clock->started() ? entity.clock->advance(local_ns) : host_moment_ns;
    });
  } else {
    scene_.draw(replica_.entities(), [=](const RemoteEntity& /*entity*/) { return host_moment_ns; });
  }
  Frame frame{&playback_,        scene_.seen(), scene_.drawn(), predictor_.started(), predictor_.position(),
              smoothing_offset_, applied_};
  if (predictor_.started() && (scenario_.prediction.enabled || scenario_.client_authority)) {
    frame.shown_command = predictor_.history().back().number;
  }
  setup_.watcher.frame_drawn(setup_.player, now_ns, frame);
  // What is left at last is dropped, since arithmetic on vanishing numbers is slow.
  smoothing_offset_ =
      dot(smoothing_offset_, smoothing_offset_) < 1e-12 ? Vec3{} : smoothing_offset_ * smoothing_kept_a_frame_;
}

}  // namespace netplay
