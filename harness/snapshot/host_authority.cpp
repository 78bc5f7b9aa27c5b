#include "harness/snapshot/host.h"
#include "harness/snapshot/input_queue.h"
#include "harness/snapshot/predicting_client.h"

namespace netplay {
namespace {

class HostAuthority final : public Host {
 public:
  explicit HostAuthority(const HostSetup& setup)
      : Host(setup),
        commands_(scenario_.player_count()),
        scratch_words_(scenario_.schema.input.word_count),
        neutral_words_(scratch_words_.size()) {
    const Layout& input = scenario_.schema.input;
    input.quantize(std::vector<double>(input.value_count).data(), neutral_words_.data());
    if (scenario_.prediction.others != Guess::kOff) forwarded_.emplace(scenario_);
  }

 private:
  /// One player's.
  struct Commands {
    InputQueue queue;
    /// The last command applied, and whether the watcher has yet to hear of it.
    std::vector<double> input;
    AppliedCommand applied{};
    bool unreported = false;
    std::optional<double> claimed_tick{};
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

  void simulate(Nanos now_ns) override {
    for (std::uint32_t player = 0; player < sessions_.size(); ++player)
      if (sessions_[player]) apply_commands(player, *commands_[player], now_ns);
    Host::simulate(now_ns);
    resolve_shots();
    for (std::optional<Commands>& commands : commands_)
      if (commands && std::exchange(commands->unreported, false))
        setup_.watcher.command_applied(now_ns, commands->applied);
    for (std::uint32_t player = 0; forwarded_ && player < sessions_.size(); ++player) {
      if (!sessions_[player]) continue;
      const InputQueue& queue = commands_[player]->queue;
      if (const std::size_t count = std::min(queue.depth(), scenario_.prediction.forwarded_commands); count > 0)
        setup_.watcher.command_forwarded(player, now_ns, queue.waiting(count - 1).number);
    }
  }

  void forward_commands() override {
    for (std::uint32_t player = 0; forwarded_ && player < sessions_.size(); ++player) {
      if (!sessions_[player]) continue;
      forwarded_->write(commands_[player]->queue, commands_[player]->input, protocol_.commands,
                        to_seconds(next_tick_ns_), world_.draft(player));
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
    setup_.watcher.queue_sampled(player, queue.depth());
    const Layout& layout = scenario_.schema.input;
    if (queue.depth() == 0 && scenario_.inputs.on_starved != OnStarved::kWait) {
      if (scenario_.inputs.on_starved == OnStarved::kNeutral)
        layout.dequantize(neutral_words_.data(), commands.input.data());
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

  // A shot can only hit what its shooter is told of, which also keeps its cost in step with the view.
  void resolve_shots() {
    bool any_hit = false;
    for (const PendingShot& pending : shots_) {
      const Session& session = *sessions_[pending.player];
      const LagCompensation::Rewind rewind =
          compensation_.rewind(pending.claimed_tick, session.round_trip.smoothed_ns());
      ResolvedShot resolved{pending.player, pending.command, rewind.bodies(),
                            round_to_whole((static_cast<double>(tick_) - rewind.tick()) * scenario_.rates.tick_ns()),
                            rewind.clamped()};
      double nearest_m = 0;
      for (const SnapshotSender::Known& known : session.sender.view()) {
        const std::optional<Vec3> position =
            known.slot == pending.player ? std::nullopt : rewind.bodies().position(known.slot);
        if (!position) continue;
        const std::optional<double> entry_m =
            pending.shot.reaches(*position, scenario_.schema.kinds[known.kind].hit_radius_m);
        if (!entry_m || (resolved.victim && *entry_m >= nearest_m)) continue;
        nearest_m = *entry_m;
        resolved.victim = known.slot;
        resolved.behind_m = distance(*position, world_.table().position(known.slot));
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
  std::vector<Word> neutral_words_;
  std::optional<ForwardedCommands> forwarded_;
};

}  // namespace

std::unique_ptr<Host> make_host_authority(const HostSetup& setup) { return std::make_unique<HostAuthority>(setup); }

}  // namespace netplay
