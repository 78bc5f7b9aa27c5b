#include "harness/live/live_traffic.h"

namespace netplay {

LiveTraffic::LiveTraffic(Recorder& recorder, Network& network, LiveRelays& relays)
    : recorder_(recorder),
      network_(network),
      relays_(relays),
      last_packet_ns_(network.connections().size(), {kNever, kNever}),
      exchanges_(network.connections().size()) {
  for (std::uint32_t player = 0; player < recorder.scenario.player_count(); ++player)
    players_.push_back({recorder.scenario.wait_timer_of(player)});
}

void LiveTraffic::start_warmup(Nanos now_ns) {
  origin_ns_ = now_ns;
  for (Player& player : players_) {
    if (player.first_start_ns == kNever) continue;
    player.waits.set_first_start(player.first_start_ns - now_ns);
    if (player.first_reply_ns != kNever)
      player.waits.note_packet(Direction::kDown, player.first_start_ns - now_ns, player.first_reply_ns - now_ns);
  }
}

void LiveTraffic::start_measuring(Nanos now_ns) {
  std::ranges::fill(last_packet_ns_, BothWays<Nanos>{scenario_time(now_ns), scenario_time(now_ns)});
  for (std::uint32_t index = 0; index < exchanges_.size(); ++index) relays_.relay_of(index).take_datagrams_to_client();
}

void LiveTraffic::program_started(std::uint32_t player, Nanos now_ns) {
  players_[player].started_ns = now_ns;
  players_[player].has_sent = false;
  if (origin_ns_ == kNever) players_[player].first_start_ns = now_ns;
}

void LiveTraffic::packet_sent(std::uint32_t connection, std::optional<std::uint32_t> sender, Nanos now_ns) {
  exchanges_[connection].is_used = true;
  has_server_sent_ |= !sender;
  if (sender && players_[*sender].started_ns && !std::exchange(players_[*sender].has_sent, true))
    begin_presence(*sender, now_ns);
}

void LiveTraffic::begin_presence(std::uint32_t player, Nanos now_ns) {
  const Nanos from_ns = players_[player].absences.back().until_ns = scenario_time(now_ns);
  for (std::uint32_t index = 0; index < last_packet_ns_.size(); ++index)
    for (const Direction direction : kDirections)
      if (network_.connections()[index].has_player(player))
        last_packet_ns_[index][direction] = std::max(last_packet_ns_[index][direction], from_ns);
}

void LiveTraffic::program_ended(std::uint32_t player, Nanos now_ns) {
  Player& leaver = players_[player];
  if (!leaver.started_ns) return;
  // A program that never sent anything was not merely slow to start: it was silent for all of its time.
  if (!leaver.has_sent) begin_presence(player, *leaver.started_ns);
  end_silences_of(player, now_ns);
  leaver.started_ns.reset();
  leaver.absences.push_back({scenario_time(now_ns), kNever});
}

void LiveTraffic::packet_delivered(std::uint32_t connection, const Forwarded& packet, std::uint64_t misdirected) {
  const auto [direction, sent_ns, now_ns, is_tcp] = packet;
  Exchange& exchange = exchanges_[connection];
  (is_tcp ? exchange.tcp : exchange.udp).add(direction, scenario_time(now_ns));
  end_silence(connection, direction, now_ns, misdirected);
  // A game that plays over UDP has not recovered just because its TCP connection has.
  if (is_tcp && exchange.udp.has_replies) return;
  for (const Direction way : kDirections) {
    // The packet comes down to its receiver, and goes up from its sender.
    const std::optional<std::uint32_t> player =
        network_.connections()[connection].receiver(way == Direction::kDown ? direction : opposite(direction));
    if (!player) continue;
    if (way == Direction::kDown && misdirected > 0) players_[*player].last_misdirected_ns = scenario_time(now_ns);
    if (origin_ns_ != kNever)
      players_[*player].waits.note_packet(way, sent_ns - origin_ns_, now_ns - origin_ns_);
    else if (way == Direction::kDown)
      players_[*player].first_reply_ns = std::min(players_[*player].first_reply_ns, now_ns);
  }
}

void LiveTraffic::end_silences_of(std::uint32_t player, Nanos now_ns) {
  for (std::uint32_t index = 0; index < last_packet_ns_.size(); ++index)
    if (network_.connections()[index].has_player(player))
      for (const Direction direction : kDirections) end_silence(index, direction, now_ns, 0);
}

void LiveTraffic::end_silence(std::uint32_t connection, Direction direction, Nanos now_ns, std::uint64_t misdirected) {
  const auto& [player, peer, link] = network_.connections()[connection];
  Nanos& last_ns = last_packet_ns_[connection][direction];
  const Silence silence{connection, direction, {last_ns, scenario_time(now_ns)}, misdirected};
  if (!players_[player].is_present() || (peer && !players_[*peer].is_present()) || silence.window.until_ns <= last_ns)
    return;
  last_ns = silence.window.until_ns;
  if (length_of(silence.window) > EvidenceCheck::kMinPause)
    long_silences_.push_back(silence);
  else
    add_silence_sample(silence, length_of(silence.window));
}

void LiveTraffic::add_silence_sample(const Silence& silence, Nanos length_ns) {
  const Connection& connection = network_.connections()[silence.connection];
  if (const std::optional<std::uint32_t> receiver = connection.receiver(silence.direction))
    recorder_.metrics(*receiver).silence(Direction::kDown).add(to_millis(length_ns));
  if (const std::optional<std::uint32_t> sender = connection.receiver(opposite(silence.direction)))
    recorder_.metrics(*sender).silence(Direction::kUp).add(to_millis(length_ns));
}

void LiveTraffic::close_second(Window second) {
  Second& closed = seconds_.emplace_back(Second{second, {}, {}});
  for (std::uint32_t player = 0; player < players_.size(); ++player) {
    closed.players.push_back(
        {network_.open_second(player, Direction::kDown), network_.open_second(player, Direction::kUp)});
    if (recorder_.scenario.has(kHasHost))
      closed.datagrams.push_back(relays_.relay_of(player).take_datagrams_to_client());
  }
}

// If clients print probes, those prove that they are playing, so an idle client does not have to send packets.
void LiveTraffic::report_silence(Silence silence, ProbeEvents& probes) {
  EvidenceCheck& evidence = probes.evidence();
  const Connection& connection = network_.connections()[silence.connection];
  // Peers need not all talk to each other, if their ticks show that they play.
  if (connection.peer && !exchanges_[silence.connection].is_used && probes.has_commands()) return;
  Window& window = silence.window;
  const Nanos present_ns = std::min(evidence.present_ns(connection.player, window),
                                    evidence.present_ns(connection.peer.value_or(connection.player), window));
  add_silence_sample(silence, present_ns);
  if (connection.peer) window.until_ns = window.from_ns + present_ns;
  const std::optional<std::uint32_t> receiver = connection.receiver(silence.direction);
  if (!receiver && !probes.has_clients()) evidence.add_gap(connection.player, Gap::kPacketsUp, window);
  // A server may never answer, if its own probes show that the clients' commands reach it.
  if (!receiver || (!connection.peer && probes.has_commands() && !has_server_sent_)) return;
  const std::optional<std::uint32_t> sender = connection.receiver(opposite(silence.direction));
  const bool has_moved = silence.misdirected > 0;
  evidence.add_gap(*receiver, has_moved ? Gap::kPacketsToNewAddress : Gap::kPacketsDown, window,
                   sender ? fmt::format("peer {}", *sender) : "the server");
}

void LiveTraffic::finish(ProbeEvents& probes, Nanos now_ns) {
  EvidenceCheck& evidence = probes.evidence();
  for (std::uint32_t player = 0; player < players_.size(); ++player) {
    program_ended(player, now_ns);
    for (const Window& absence : players_[player].absences) evidence.add_absence(player, absence);
    report_data_missing_after_events(player, probes);
    finish_waits(player, probes);
  }
  for (const Silence& silence : long_silences_) report_silence(silence, probes);
  report_dead_protocols(probes);
  if (recorder_.scenario.has(kHasHost) ? !probes.shows_states_arriving() : !probes.has_clients())
    report_clients_sent_few_bytes(evidence);
  add_traffic_rate_samples(evidence);
  network_.finish();
}

// Rates count only the seconds in which a client was present. The time after it left would lower the mean.
void LiveTraffic::add_traffic_rate_samples(const EvidenceCheck& evidence) {
  for (const Second& second : seconds_) {
    recorder_.move_timeline_to(second.window.from_ns);
    for (std::uint32_t player = 0; player < second.players.size(); ++player) {
      const Nanos present_ns = evidence.present_ns(player, second.window);
      recorder_.timeline(player).client_seconds += to_seconds(present_ns);
      for (const Direction direction : kDirections)
        if (present_ns == kSecond) network_.add_rate_sample(player, direction, second.players[player][direction]);
    }
  }
}

// A server may reply to every attempt of a client that it refuses, so packets do not prove that a client is playing. A
// client counts as refused if it gets under 10% of the bytes of the busiest client in its group, and also under 10% of
// its own median. The second test passes a client that plays normally while another one downloads.
void LiveTraffic::report_clients_sent_few_bytes(EvidenceCheck& evidence) const {
  const Scenario& scenario = recorder_.scenario;
  std::vector<Histogram> bytes_when_served(scenario.player_count());
  std::vector<Nanos> served_until_ns(scenario.player_count(), scenario.measured.from_ns);
  for (const Second& second : seconds_) {
    std::vector<double> max_bytes_in_group(scenario.groups.size());
    for (std::uint32_t player = 0; player < scenario.player_count(); ++player) {
      double& max_bytes = max_bytes_in_group[scenario.players[player].group];
      max_bytes = std::max(max_bytes, second.players[player].down.payload_bytes);
    }
    for (std::uint32_t player = 0; player < scenario.player_count(); ++player) {
      const double bytes = second.players[player].down.payload_bytes;
      Histogram& usual = bytes_when_served[player];
      const bool was_served = usual.count() > 0;
      if (10 * bytes >= max_bytes_in_group[scenario.players[player].group] ||
          (was_served && 10 * bytes >= usual.percentile(0.5))) {
        usual.add(bytes);
        served_until_ns[player] = second.window.until_ns;
      } else if (was_served || &second == &seconds_.back()) {
        evidence.add_gap(player, Gap::kBytesDown, {served_until_ns[player], second.window.until_ns});
      }
    }
  }
}

}  // namespace netplay
