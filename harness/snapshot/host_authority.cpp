#include "harness/snapshot/host.h"
#include "harness/snapshot/input_queue.h"

namespace netplay {
namespace {

constexpr double kMaxTimeDilation = constant("max_time_dilation") / 100;

/// Whether a packet can wait in a queue. The settings give no upper bound on that wait.
bool has_queues(const Scenario& scenario) {
  const auto queues = [](const LinkPhase& phase) { return phase.settings.bits_per_second > 0 || phase.settings.trace; };
  const auto on_either_link = [&](const PlayerPlan& player) {
    return std::ranges::any_of(player.link.down->phases, queues) || std::ranges::any_of(player.link.up->phases, queues);
  };
  return scenario.host_link.down != nullptr || scenario.transport.is_stream() ||
         std::ranges::any_of(scenario.players, on_either_link);
}

/// Enough history for any command that the host may still acknowledge. The limit bounds memory during an outage.
std::size_t commands_to_keep(const Scenario& scenario) {
  constexpr double kMaxCommands = 32768;
  const Rates& rates = scenario.rates;
  const double seconds =
      (has_queues(scenario) ? 300 : 10) +
      to_seconds(2 * scenario.longest_delay_ns + scenario.longest_hold_ns + scenario.prediction.reconcile_delay_ns) +
      1 / rates.send_hz + scenario.inputs.redundancy / rates.input_hz;
  return static_cast<std::size_t>(std::min(rates.tick_hz * seconds, kMaxCommands)) +
         static_cast<std::size_t>(scenario.inputs.queue_commands);
}

/// A client under host authority: it sends commands, predicts their result, and reconciles with the host's snapshots.
class PredictingClient final : public Client {
 public:
  explicit PredictingClient(const Setup& setup)
      : Client(setup, setup.protocol.scenario.prediction.enabled, commands_to_keep(setup.protocol.scenario)) {
    for (const Kind& kind : scenario_.schema.kinds)
      if (kind.is_drawn_ahead) last_needed_slot_ = kind.end_slot() - 1;
  }

 private:
  void command_made(Nanos now_ns, PredictedCommand& command) override {
    if (scenario_.prediction.enabled) command.others = predictor_.others();
    setup_.watcher.command_predicted(player_, now_ns, command);
  }

  void tick(Nanos now_ns) override {
    // After a hitch, the commands of all the missed ticks would go in one packet, which may be too large to send.
    while (scenario_.rates.input_hz > scenario_.rates.tick_hz && predictor_.started() && endpoint_.has_room(now_ns) &&
           predictor_.history().back().number - std::max(first_to_send_, applied_ + 1) >=
               static_cast<std::int64_t>(setup_.protocol.client_packet.count))
      send(now_ns);
    Client::tick(now_ns);
  }

  void send_packet(Nanos now_ns, ClientHeader header) override {
    const CommandCodec& codec = setup_.protocol.commands;
    Ring<Prediction>& history = predictor_.history();
    const std::int64_t base = history.empty() ? -1 : history.front().number;
    const std::int64_t first = first_to_send_ = std::max({first_to_send_, applied_ + 1, base + 1});
    const auto count = static_cast<std::uint32_t>(std::max<std::int64_t>(0, base + std::ssize(history) - first));
    const std::span<const unsigned> word_bits = codec.word_bits();
    const HeaderShape shape = setup_.protocol.shape;
    const int redundancy = scenario_.inputs.redundancy;
    std::size_t header_bits = 0;
    writer_.clear();
    writer_.append(kMaxHeaderBits + count * (codec.bits() + kMomentBits), [&](BitCursor& cursor) {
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
    ledger_.add(Overhead::kInputHeader, header_bits);
    ledger_.add(Overhead::kMomentDrawn,
                writer_.bit_count() - header_bits - std::size_t{count} * scenario_.schema.input.bits);
    ledger_.count_commands(count);
    const Cargo cargo = count > 0 ? Cargo{"command", first, first + count - 1} : Cargo{"acknowledgement"};
    const bool arrives = endpoint_.send(now_ns, ledger_.finish_packet(writer_), cargo).arrives;
    if (count > 0) setup_.watcher.commands_sent(player_, first, first_to_send_, arrives);
  }

  // Time dilation: the client's ticks get longer when the host's queue is too deep, and shorter when it is too shallow.
  // Feedback takes a round trip, so a long round trip gets a lower gain to avoid oscillation. When snapshots stop
  // arriving, the dilation expires.
  void update_time_dilation(Nanos now_ns, std::uint32_t queue_depth) {
    const Rates& rates = scenario_.rates;
    const double loop_seconds = to_seconds(round_trip_.smoothed_ns()) + 1 / rates.send_hz + 1 / rates.input_hz;
    const double gain = std::min((constant("time_dilation_per_command") / 100), 0.5 / (loop_seconds * rates.tick_hz));
    time_dilation_ = std::clamp(gain * (static_cast<double>(queue_depth) - scenario_.inputs.target_depth),
                                -kMaxTimeDilation, kMaxTimeDilation);
    time_dilation_until_ns_ = now_ns + from_seconds(std::max(constant("time_dilation_timeout"), 2 / rates.send_hz));
  }

  void snapshot_decoded(Nanos now_ns, const DecodedPart& part, const Word* own_words, bool started) override {
    const SnapshotHeader& header = part.header;
    if (part.is_first_of_snapshot && scenario_.inputs.steering && header.has_applied)
      update_time_dilation(now_ns, header.queue_depth);
    if (own_words != nullptr) own_snapshot_ = part.number;
    if (own_snapshot_ != part.number || (!started && !part.covers(last_needed_slot_))) return;
    if (started) {
      show_reconciliation(now_ns, part.number, applied_, {});
      return;
    }
    const std::int64_t newest = predictor_.history().back().number;
    if (header.has_applied) applied_ = std::max(applied_, unwrap_back(header.applied_command, kCounterBits, newest));
    const HostState* due = predictor_.queue_snapshot(replica_, part.number, applied_);
    if (due == nullptr) return;
    const ReplayOutcome outcome = predictor_.reconcile();
    show_reconciliation(now_ns, due->snapshot, due->applied, outcome);
    predictor_.finish_reconciliation(outcome);
  }

  /// Reports a reconciliation to the watcher, and starts to smooth its corrections on screen.
  void show_reconciliation(Nanos now_ns, std::int64_t snapshot, std::int64_t applied, const ReplayOutcome& outcome) {
    if (!scenario_.prediction.enabled || outcome.skipped) return;
    setup_.watcher.reconciled(
        player_, now_ns,
        {snapshot, applied, outcome, predictor_.position(), predictor_.history(), predictor_.others()});
    frames_.add_correction(smoothing_offset_, outcome.moved);
    for (PredictedEntity& other : predictor_.others()) frames_.add_correction(other.smoothing_offset, other.moved);
  }

  void draw_scene(Nanos /*local_ns*/, Nanos host_moment_ns) override {
    scene_.draw(replica_, host_moment_ns, [=](const RemoteEntity& /*entity*/) { return host_moment_ns; });
    frame_.shown_command =
        predictor_.started() && scenario_.prediction.enabled ? predictor_.history().back().number : applied_;
    frame_.smoothing_offset = smoothing_offset_;
    frames_.decay(smoothing_offset_);
    if (scenario_.prediction.others == CommandGuess::kOff) return;
    for (PredictedEntity& other : predictor_.others()) {
      if (other.exists) scene_.move(other.slot, other.position + other.smoothing_offset);
      frames_.decay(other.smoothing_offset);
    }
  }

  std::int64_t applied_ = -1;  ///< The newest command that the host is known to have applied.
  std::int64_t first_to_send_ = 0;
  Vec3 smoothing_offset_;
  std::int64_t own_snapshot_ = -1;            ///< The newest snapshot that covered this client's own player.
  std::uint32_t last_needed_slot_ = player_;  ///< A split snapshot is reconciled when the part with this slot arrives.
};

class HostAuthority final : public Host {
 public:
  HostAuthority(const HostSetup& setup, ThreadTeam& team)
      : Host(setup, team), commands_(scenario_.player_count()), scratch_words_(scenario_.schema.input.word_count) {
    if (scenario_.prediction.others != CommandGuess::kOff) forwarded_.emplace(scenario_);
  }

 private:
  /// One player's queued commands, and the command that was applied last.
  struct Commands {
    InputQueue queue;
    std::vector<double> input;
    AppliedCommand applied{};
    bool unreported = false;  ///< `applied` has not yet been reported to the watcher.
    std::optional<double> claimed_tick{};
    std::optional<std::size_t> unreported_depth{};  ///< That of the queue at the start of this tick.
  };

  struct PendingShot {
    std::uint32_t player = 0;
    std::int64_t command = -1;
    std::optional<double> claimed_tick;
    Shot shot;
  };

  std::unique_ptr<Client> admit(const Client::Setup& setup) override {
    commands_[setup.player].emplace(
        Commands{{scenario_.inputs, scenario_.rates}, std::vector<double>(scenario_.schema.input.value_count)});
    return std::make_unique<PredictingClient>(setup);
  }

  void read_body(std::uint32_t player, PacketType type, BitReader& reader) override {
    if (type == PacketType::kSnapshotOrCommands) read_commands(player, *commands_[player], reader);
  }

  /// Other threads have queued the commands. One pass over all of them waits for that memory only once.
  void warm_cache() const {
    for (const std::optional<Commands>& commands : commands_) {
      if (!commands || commands->queue.depth() == 0) continue;
      load_into_cache(commands->queue.waiting(0).words.data());
      load_into_cache(commands->input.data());
    }
  }

  void simulate(Nanos now_ns) override {
    if (team_.thread_count() > 1) warm_cache();
    for (std::uint32_t player = 0; player < sessions_.size(); ++player)
      if (sessions_[player]) apply_commands(player, *commands_[player], now_ns);
    Host::simulate(now_ns);
    resolve_shots();
    team_.for_each_item([&](std::uint32_t player) {
      std::optional<Commands>& commands = commands_[player];
      if (!commands || !commands->unreported_depth) return;
      setup_.watcher.queue_sampled(player, *std::exchange(commands->unreported_depth, std::nullopt));
      if (std::exchange(commands->unreported, false)) setup_.watcher.command_applied(now_ns, commands->applied);
    });
    for (std::uint32_t player = 0; forwarded_ && player < sessions_.size(); ++player) {
      if (!sessions_[player]) continue;
      const InputQueue& queue = commands_[player]->queue;
      if (const std::size_t count = std::min(queue.depth(), scenario_.prediction.forwarded_commands); count > 0)
        setup_.watcher.command_forwarded(player, queue.waiting(count - 1).number);
    }
  }

  void forward_commands() override {
    for (std::uint32_t player = 0; forwarded_ && player < sessions_.size(); ++player) {
      if (!sessions_[player]) continue;
      forwarded_->write(commands_[player]->queue, commands_[player]->input, protocol_.commands,
                        to_seconds(next_tick_ns_), world_.staged_words(player));
    }
  }

  void acknowledge_commands(std::uint32_t player, SnapshotHeader& header) override {
    const InputQueue& queue = commands_[player]->queue;
    header.has_applied = queue.last_applied() >= 0;
    header.applied_command = static_cast<std::uint32_t>(queue.last_applied());
    header.queue_depth = queue.reported_depth();
  }

  void read_commands(std::uint32_t player, Commands& commands, BitReader reader) {
    const CommandCodec& codec = protocol_.commands;
    CommandRun run;
    run.serialize(reader);
    const std::int64_t first = unwrap(run.first, kCounterBits, commands.queue.newest_seen());
    for (std::int64_t number = first; number < first + run.count; ++number) {
      const bool has_moment = (reader.peek() & CommandCodec::kHasMoment) != 0;
      BitReader body = reader;
      reader.skip(codec.bits() + (has_moment ? kMomentBits : 0));
      if (reader.failed()) return;
      if (!commands.queue.is_new(number)) continue;
      const auto [command, dropped] = commands.queue.push(number);
      if (dropped >= 0) setup_.watcher.command_dropped(player, dropped);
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

  void apply_commands(std::uint32_t player, Commands& commands, Nanos now_ns) {
    InputQueue& queue = commands.queue;
    if (!queue.begin_tick()) return;
    commands.unreported_depth = queue.depth();
    if (queue.depth() == 0 && scenario_.inputs.on_starved != OnStarved::kWait) {
      if (scenario_.inputs.on_starved == OnStarved::kNeutral) commands.input = neutral_input_;
      if (commands.claimed_tick) *commands.claimed_tick += 1;
      queue.spend_credit();
      apply(player, commands, -1);
    }
    while (queue.can_take()) {
      if (commands.unreported) {
        world_.settle(player);
        setup_.watcher.command_applied(now_ns, commands.applied);
      }
      const QueuedCommand& command = queue.take();
      protocol_.commands.unpack(command.words.data(), scratch_words_.data(), commands.input.data());
      commands.claimed_tick = command.claimed_tick;
      apply(player, commands, command.number);
    }
  }

  void apply(std::uint32_t player, Commands& commands, std::int64_t number) {
    world_.apply(player, commands.input.data());
    for (const Shot& shot : world_.game().shots()) shots_.push_back({player, number, commands.claimed_tick, shot});
    commands.applied = {player,
                        number,
                        commands.input.data(),
                        world_.table().values(player),
                        world_.game().effects(),
                        world_.table().placements()};
    commands.unreported = true;
  }

  // A shot can hit only entities that are replicated to the shooter. This also keeps the test fast in a large world.
  void resolve_shots() {
    bool any_hit = false;
    for (const PendingShot& pending : shots_) {
      const Session& session = *sessions_[pending.player];
      const LagCompensation::Rewind rewind =
          compensation_.rewind(pending.claimed_tick, session.round_trip.smoothed_ns());
      ResolvedShot resolved{pending.player, pending.command, rewind.bodies(),
                            round_to_whole((static_cast<double>(tick_) - rewind.tick()) * scenario_.rates.tick_ns()),
                            rewind.clamped()};
      double nearest_m = INFINITY;
      for (const SnapshotSender::ViewEntry& entry : session.sender.view()) {
        const std::optional<Vec3> position =
            entry.slot == pending.player ? std::nullopt : rewind.bodies().position(entry.slot);
        if (!position ||
            !pending.shot.hits_nearer(*position, scenario_.schema.kinds[entry.kind].hit_radius_m, nearest_m))
          continue;
        resolved.victim = entry.slot;
        resolved.behind_m = distance(*position, world_.table().position(entry.slot));
      }
      setup_.watcher.shot_resolved(resolved);
      if (!resolved.victim) continue;
      world_.hit(pending.player, *resolved.victim, pending.shot.direction);
      any_hit = true;
    }
    if (any_hit) world_.settle_game();
    shots_.clear();
  }

  std::vector<std::optional<Commands>> commands_;
  std::vector<PendingShot> shots_;
  std::vector<Word> scratch_words_;
  std::vector<double> neutral_input_ = scenario_.schema.input.neutral_values();
  std::optional<ForwardedCommands> forwarded_;
};

}  // namespace

std::unique_ptr<Host> make_host_authority(const HostSetup& setup, ThreadTeam& team) {
  return std::make_unique<HostAuthority>(setup, team);
}

}  // namespace netplay
