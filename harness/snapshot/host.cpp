#include "harness/snapshot/host.h"

namespace netplay {

Host::Session::Session(Host& host, std::uint32_t player, Endpoint& connection)
    : endpoint(connection), work(host.workspace_of(player)), sender(host.protocol_, player, connection, work) {
  if (host.scenario_.messages.empty()) return;
  const bool shares_upload = host.downloads_ && !host.scenario_.is_on_host(player);
  messages.emplace(MessageChannel::Setup{host.protocol_, player, Direction::kDown, connection, work.ledger,
                                         host.setup_.message_watcher, round_trip,
                                         shares_upload ? &*host.downloads_ : nullptr});
}

Host::Host(const HostSetup& setup, ThreadTeam& team)
    : setup_(setup), team_(team), sessions_(scenario_.player_count()), next_recipient_(scenario_.messages.size()) {
  if (scenario_.host_plays) {
    local_work_.emplace(protocol_);
    local_records_.emplace(protocol_);
  }
  if (const auto& upload = scenario_.host_link.down; upload && upload->phases[0].settings.bits_per_second > 0)
    downloads_.emplace(upload->phases[0].settings.bits_per_second, scenario_.rates.tick_hz);
}

std::unique_ptr<Client> Host::join(std::uint32_t player, Nanos now_ns, BothWays<Endpoint>& ends) {
  std::unique_ptr<Client> client =
      admit({setup_, player, now_ns, ends.up, workspace_of(player).up_ledger, audit_.get()});
  sessions_[player] = std::make_unique<Session>(*this, player, ends.down);
  world_.add_player(player);
  return client;
}

void Host::leave(std::uint32_t player) {
  sessions_[player].reset();
  world_.remove_player(player);
}

void Host::simulate(Nanos /*now_ns*/) {
  world_.step(to_seconds(next_tick_ns_));
  compensation_.capture(tick_, world_.table().placements());
}

void Host::tick(Nanos now_ns) {
  call_site().tick.store(tick_, std::memory_order_relaxed);
  simulate(now_ns);
  setup_.watcher.tick_finished(tick_, world_.table());
  if (tick_ == next_snapshot_tick_) send_snapshots(now_ns);
  relay_states(now_ns);
  if (!scenario_.messages.empty()) send_messages(now_ns);
  next_tick_ns_ = scenario_.rates.time_of_tick(++tick_);
  const bool sends_each_tick = !scenario_.messages.empty() || protocol_.relays(0);
  next_send_ns_ = sends_each_tick ? next_tick_ns_ : scenario_.rates.time_of_tick(next_snapshot_tick_);
}

void Host::send_snapshots(Nanos now_ns) {
  const std::int64_t number = next_snapshot_++;
  next_snapshot_tick_ = std::max(scenario_.rates.tick_of_snapshot(next_snapshot_), tick_ + 1);
  world_.stage_snapshot(to_seconds(next_tick_ns_));
  forward_commands();
  world_.publish(number);
  setup_.watcher.snapshot_published(number);
  if (audit_) audit_->copy_snapshot(number);
  interest_.follow_entities();
  team_.for_each_slice([&](Slice slice) {
    for (std::uint32_t player = slice.first; player < slice.end; ++player)
      if (sessions_[player])
        send_snapshot(player, now_ns, number, scenario_.is_on_host(player) ? *local_records_ : records_[slice.thread]);
  });
}

void Host::send_snapshot(std::uint32_t player, Nanos now_ns, std::int64_t number, RecordCache& records) {
  Session& session = *sessions_[player];
  const EntityTable& table = world_.table();
  const ViewUpdate view = interest_.update(session.viewer, table.position(player), session.work.interest);
  setup_.watcher.view_chosen(player, view, table);
  session.sender.update_view(number, view, table);
  if (!session.endpoint.has_room(now_ns)) {
    setup_.watcher.snapshot_sent(player, number, {.arrives = false});
    return;
  }
  // An older timestamp is not echoed: the two clocks differ in rate, and the drift would distort the round-trip time.
  const Nanos max_echo_hold_ns = from_seconds(0.25 + 2 / scenario_.rates.input_hz);
  SnapshotHeader header{
      .queue_depth = static_cast<std::uint32_t>(scenario_.inputs.target_depth),
      .has_echo = session.stamp_arrived_ns >= 0 && now_ns - session.stamp_arrived_ns < max_echo_hold_ns,
      .echo = static_cast<std::uint32_t>(session.stamp + to_stamp(now_ns - session.stamp_arrived_ns))};
  acknowledge_commands(player, header);
  setup_.watcher.snapshot_sent(player, number, session.sender.send(now_ns, number, header, table, records));
  if (audit_) audit_->sent(player, session.sender.view());
}

void Host::send_messages(Nanos now_ns) {
  message_schedule_.run(now_ns, [&](std::size_t type) {
    const bool to_one = scenario_.messages[type].route == MessageRoute::kHostToOne;
    setup_.message_watcher.host_message_made(type, now_ns);
    for (std::size_t tried = 0; tried < sessions_.size(); ++tried) {
      std::uint32_t& player = next_recipient_[type];
      Session* session = sessions_[player].get();
      player = (player + 1) % scenario_.player_count();
      if (session == nullptr || !session->messages) continue;
      session->messages->queue(now_ns, type, 0);
      if (to_one) break;
    }
  });
  if (downloads_) downloads_->start_tick();
  const std::size_t first = first_to_flush_;
  for (std::size_t turn = 0; turn < sessions_.size(); ++turn) {
    const std::size_t player = (first + turn) % sessions_.size();
    const bool had_room = downloads_ && downloads_->has_room();
    if (sessions_[player] && sessions_[player]->messages) sessions_[player]->messages->flush(now_ns);
    if (had_room && !downloads_->has_room()) first_to_flush_ = player + 1;
  }
}

void Host::receive(std::uint32_t player, Nanos now_ns, Bytes message) {
  if (!sessions_[player]) return;
  Session& session = *sessions_[player];
  BitReader reader(message);
  const auto type = static_cast<PacketType>(reader.read(kPacketTypeBits));
  if (type == PacketType::kMessages) {
    const auto relay = [&](std::size_t kind) {
      if (scenario_.messages[kind].route == MessageRoute::kClientToAll)
        unrelayed_.of(player).emplace_back(player, kind);
    };
    // std::cref keeps std::function from allocating.
    if (session.messages) session.messages->receive(now_ns, reader, std::cref(relay));
    return;
  }
  read_client_header(session, now_ns, reader);
  read_body(player, type, reader);
}

void Host::read_client_header(Session& session, Nanos now_ns, BitReader& reader) {
  ClientHeader header;
  header.serialize(reader, protocol_.shape);
  if (reader.failed()) return;
  session.stamp = header.stamp;
  session.stamp_arrived_ns = now_ns;
  const std::optional<Nanos> sent_ns = session.sender.acknowledge(now_ns, header.ack);
  if (sent_ns && header.ack.held != bit_mask(kHeldBits))
    session.round_trip.add(std::max<Nanos>(0, now_ns - *sent_ns - header.ack.held * kStampNanos));
}

void Host::take_arrivals() {
  unrelayed_.for_each([&](auto& messages) {
    for (const auto& [origin, type] : messages) {
      setup_.message_watcher.message_relayed(origin);
      for (std::uint32_t player = 0; player < sessions_.size(); ++player)
        if (Session* session = sessions_[player].get(); player != origin && session != nullptr && session->messages)
          session->messages->queue(next_tick_ns_, type, origin);
    }
    messages.clear();
  });
}

BothWays<Ledger> Host::take_ledgers() {
  BothWays<Ledger> all;
  work_.for_each([&](Workspace& work) {
    all.down.merge(work.ledger);
    all.up.merge(work.up_ledger);
    work.ledger.clear();
    work.up_ledger.clear();
  });
  for (RecordCache& records : records_) records.move_bits_into(all.down);
  return all;
}

}  // namespace netplay
