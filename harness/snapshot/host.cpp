#include "harness/snapshot/host.h"

namespace netplay {

Host::Session::Session(Host& host, std::uint32_t player, Endpoint& connection)
    : endpoint(connection),
      queue(host.scenario_.inputs, host.scenario_.rates),
      sender(host.protocol_, player, connection, host.ledger_, host.records_),
      input(host.scenario_.schema.input.value_count) {
  if (host.scenario_.messages.empty()) return;
  messages.emplace(MessageChannel::Setup{host.protocol_, player, Direction::kDown, connection, host.ledger_,
                                         host.message_watcher_, round_trip});
}

Host::Host(const Protocol& protocol, std::uint64_t seed, Ledger& ledger, HostWatcher& watcher,
           MessageWatcher& message_watcher)
    : protocol_(protocol),
      scenario_(protocol.scenario),
      ledger_(ledger),
      watcher_(watcher),
      message_watcher_(message_watcher),
      world_(scenario_, seed),
      compensation_(scenario_.lag_compensation, scenario_.rates, scenario_.schema),
      interest_(scenario_.snapshots.interest_radius_m),
      records_(protocol, ledger),
      message_schedule_(scenario_.messages, false, derive_seed(seed, "host messages"), 0),
      sessions_(scenario_.player_count()),
      next_recipient_(scenario_.messages.size()),
      scratch_words_(scenario_.schema.input.word_count),
      neutral_words_(scratch_words_.size()) {
  const Layout& input = scenario_.schema.input;
  input.quantize(std::vector<double>(input.value_count).data(), neutral_words_.data());
}

void Host::connect(std::uint32_t player, Endpoint& endpoint) {
  sessions_[player] = std::make_unique<Session>(*this, player, endpoint);
  world_.add_player(player);
}

void Host::disconnect(std::uint32_t player) {
  sessions_[player].reset();
  world_.remove_player(player);
}

void Host::tick(Nanos now_ns) {
  call_site().tick.store(tick_, std::memory_order_relaxed);
  for (std::uint32_t player = 0; player < sessions_.size(); ++player) {
    if (sessions_[player]) apply_commands(player, *sessions_[player], now_ns);
  }
  world_.step(to_seconds(next_tick_ns_));
  compensation_.capture(tick_, world_.table().placements());
  resolve_shots();
  for (const std::unique_ptr<Session>& session : sessions_) {
    if (session && std::exchange(session->unreported, false)) watcher_.command_applied(now_ns, session->applied);
  }
  watcher_.tick_finished(tick_, world_.table());
  if (tick_ == next_snapshot_tick_) send_snapshots(now_ns);
  relay_states(now_ns);
  if (!scenario_.messages.empty()) send_messages(now_ns);
  next_tick_ns_ = scenario_.rates.time_of_tick(++tick_);
}

void Host::apply_commands(std::uint32_t player, Session& session, Nanos now_ns) {
  InputQueue& queue = session.queue;
  if (!queue.begin_tick()) return;
  watcher_.queue_sampled(player, queue.depth());
  const Layout& layout = scenario_.schema.input;
  if (queue.depth() == 0 && scenario_.inputs.on_starved != OnStarved::kWait) {
    if (scenario_.inputs.on_starved == OnStarved::kNeutral)
      layout.dequantize(neutral_words_.data(), session.input.data());
    if (session.claimed_tick) *session.claimed_tick += 1;
    queue.spend_credit();
    apply(player, session, -1);
  }
  while (queue.can_take()) {
    if (session.unreported) {
      world_.settle(player);
      watcher_.command_applied(now_ns, session.applied);
    }
    const QueuedCommand& command = queue.take();
    protocol_.commands.unpack(command.words.data(), scratch_words_.data(), session.input.data());
    session.claimed_tick = command.claimed_tick;
    apply(player, session, command.number);
  }
}

void Host::apply(std::uint32_t player, Session& session, std::int64_t number) {
  world_.apply(player, session.input.data());
  for (const Shot& shot : world_.game().shots()) shots_.push_back({player, number, session.claimed_tick, shot});
  session.applied = {player, number, session.input.data(), world_.table().values(player), world_.game().effects()};
  session.unreported = true;
}

// A shot can only hit what its shooter is told of, which also keeps its cost in step with the view.
void Host::resolve_shots() {
  bool any_hit = false;
  for (const PendingShot& pending : shots_) {
    const Session& session = *sessions_[pending.player];
    const LagCompensation::Rewind rewind = compensation_.rewind(pending.claimed_tick, session.round_trip.smoothed_ns());
    ResolvedShot resolved{pending.player,
                          pending.command,
                          &rewind,
                          round_to_whole((static_cast<double>(tick_) - rewind.tick()) * scenario_.rates.tick_ns()),
                          {},
                          0};
    double nearest_m = 0;
    for (const SnapshotSender::Known& known : session.sender.view()) {
      const std::optional<Vec3> position = known.slot == pending.player ? std::nullopt : rewind.position(known.slot);
      if (!position) continue;
      const std::optional<double> entry_m =
          pending.shot.reaches(*position, scenario_.schema.kinds[known.kind].hit_radius_m);
      if (!entry_m || (resolved.victim && *entry_m >= nearest_m)) continue;
      nearest_m = *entry_m;
      resolved.victim = known.slot;
      resolved.behind_m = distance(*position, world_.table().position(known.slot));
    }
    watcher_.shot_resolved(resolved);
    if (!resolved.victim) continue;
    world_.hit(pending.player, *resolved.victim, pending.shot.direction);
    any_hit = true;
  }
  if (any_hit) world_.settle_game();
  shots_.clear();
}

void Host::send_snapshots(Nanos now_ns) {
  const std::int64_t number = next_snapshot_++;
  next_snapshot_tick_ = std::max(scenario_.rates.tick_of_snapshot(next_snapshot_), tick_ + 1);
  world_.publish(number, to_seconds(next_tick_ns_));
  const EntityTable& table = world_.table();
  watcher_.snapshot_published(number, table);
  interest_.rebuild(table.placements());
  // The two clocks may differ in rate, and over a long hold the difference would pass for a round trip.
  const Nanos longest_echo_hold_ns = from_seconds(0.25 + 2 / scenario_.rates.input_hz);
  for (std::uint32_t player = 0; player < sessions_.size(); ++player) {
    if (!sessions_[player]) continue;
    Session& session = *sessions_[player];
    session.sender.update_view(number, interest_.visible_from(table.position(player)), table);
    if (!session.endpoint.has_room()) continue;
    const SnapshotHeader header{
        .has_applied = session.queue.last_applied() >= 0,
        .applied_command = static_cast<std::uint32_t>(session.queue.last_applied()),
        .queue_depth = session.queue.reported_depth(),
        .has_echo = session.stamp_arrived_ns >= 0 && now_ns - session.stamp_arrived_ns < longest_echo_hold_ns,
        .echo = static_cast<std::uint32_t>(session.stamp + to_stamp(now_ns - session.stamp_arrived_ns))};
    const SentSnapshot sent = session.sender.send(now_ns, number, header, table, writer_);
    watcher_.snapshot_sent(player, number, sent, session.sender.view());
  }
  records_.close_snapshot();
}

void Host::relay_states(Nanos now_ns) {
  const Layout& layout = scenario_.schema.player().layout;
  for (; !relayed_.empty(); relayed_.pop_front()) {
    const RelayedState& state = relayed_.front();
    for (std::uint32_t player = 0; player < sessions_.size(); ++player) {
      Session* session = player == state.player ? nullptr : sessions_[player].get();
      if (session == nullptr || !session->sender.sees(state.player) || !session->endpoint.has_room()) continue;
      writer_.clear();
      writer_.field(PacketType::kPlayerState, kPacketTypeBits);
      writer_.field(state.player, protocol_.shape.slot_bits);
      writer_.field(state.sampled_us, kSampledAtBits);
      ledger_.add(Overhead::kStateHeader, writer_.bit_count());
      write_fields(writer_, layout, layout.all(), state.words.data());
      book_fields(ledger_, protocol_.field_label(0), layout, layout.all(), 1);
      session->endpoint.send(now_ns, ledger_.close(writer_));
    }
  }
}

void Host::send_messages(Nanos now_ns) {
  message_schedule_.run(now_ns, [&](std::size_t type) {
    const bool to_one = scenario_.messages[type].route == MessageRoute::kHostToOne;
    message_watcher_.host_message_made(type, now_ns);
    for (std::size_t tried = 0; tried < sessions_.size(); ++tried) {
      std::uint32_t& player = next_recipient_[type];
      Session* session = sessions_[player].get();
      player = (player + 1) % scenario_.player_count();
      if (session == nullptr || !session->messages) continue;
      session->messages->queue(now_ns, type, 0);
      if (to_one) break;
    }
  });
  for (const std::unique_ptr<Session>& session : sessions_) {
    if (session && session->messages) session->messages->flush(now_ns);
  }
}

}  // namespace netplay
