#include "harness/live/live_traffic.h"

namespace netplay {

LiveTraffic::LiveTraffic(Recorder& recorder, Network& network)
    : recorder_(recorder),
      network_(network),
      last_packet_ns_(recorder.scenario.player_count(), {kNever, kNever}),
      closed_payload_bytes_(last_packet_ns_.size()) {}

void LiveTraffic::start_measuring(Nanos now_ns) { std::ranges::fill(last_packet_ns_, BothWays<Nanos>{now_ns, now_ns}); }

void LiveTraffic::end_silence(std::uint32_t player, Direction direction, Nanos now_ns,
                              std::uint64_t datagrams_to_old_ports) {
  if (now_ns < last_packet_ns_[player][direction]) return;
  const Nanos from_ns = std::exchange(last_packet_ns_[player][direction], now_ns);
  if (now_ns > from_ns + EvidenceCheck::kMinPause)
    long_silences_.push_back({player, direction, {from_ns, now_ns}, datagrams_to_old_ports});
  else
    recorder_.metrics(player).silence(direction).add(to_millis(now_ns - from_ns));
}

void LiveTraffic::close_second(Window second) {
  seconds_.push_back({second, {}});
  for (std::uint32_t player = 0; player < last_packet_ns_.size(); ++player) {
    const auto& wires = network_.route(player).wires;
    const std::uint64_t bytes = wires.down.meter.counts.payload_bytes;
    seconds_.back().clients.push_back({{wires.down.meter.open_second(), wires.up.meter.open_second()},
                                       as_number(bytes - std::exchange(closed_payload_bytes_[player], bytes))});
  }
}

// If clients print probes, those prove that they are playing, so an idle client does not have to send packets.
void LiveTraffic::finish(EvidenceCheck& evidence, bool has_probes, bool has_server_sent) {
  for (const auto& [player, direction, window, misdirected] : long_silences_) {
    recorder_.metrics(player).silence(direction).add(to_millis(evidence.present_ns(player, window)));
    if (direction == Direction::kUp && !has_probes) evidence.add_gap(player, Gap::kPacketsUp, window);
    if (direction == Direction::kUp || (has_probes && !has_server_sent)) continue;
    evidence.add_gap(player, Gap::kPacketsDown, window,
                     misdirected == 0
                         ? ""
                         : fmt::format(", because {} packets went to a port that the client had left", misdirected));
  }
  if (!has_probes) report_clients_sent_few_bytes(evidence);
  add_traffic_rate_samples(evidence);
  network_.finish();
}

// Rates count only the seconds in which a client was present. The time after it left would lower the mean.
void LiveTraffic::add_traffic_rate_samples(const EvidenceCheck& evidence) {
  for (const Second& second : seconds_) {
    recorder_.move_timeline_to(second.window.from_ns);
    for (std::uint32_t player = 0; player < second.clients.size(); ++player) {
      const Nanos present_ns = evidence.present_ns(player, second.window);
      recorder_.timeline().client_seconds += to_seconds(present_ns);
      for (const Direction direction : kDirections)
        if (present_ns == kSecond) network_.add_rate_sample(player, direction, second.clients[player].sent[direction]);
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
      max_bytes = std::max(max_bytes, second.clients[player].payload_bytes_down);
    }
    for (std::uint32_t player = 0; player < scenario.player_count(); ++player) {
      const double bytes = second.clients[player].payload_bytes_down;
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
