#include "harness/match/network.h"

#include "netem/base/sorted.h"
#include "netem/link/link_analysis.h"

namespace netplay {
namespace {

/// The memory for packets in flight, divided among all links. Each link gets at least 4 MiB.
constexpr std::size_t kLinkBudgetBytes = std::size_t{1} << 30U;

}  // namespace

Network::Network(Recorder& recorder, NetworkTap tap)
    : recorder_(recorder),
      tap_(std::move(tap)),
      host_link_(recorder.scenario.host_link, recorder.seed),
      connections_(connections_of(recorder.scenario)),
      flows_(recorder.scenario.player_count()),
      joined_ns_(flows_.size(), kNever) {
  const Scenario& scenario = recorder.scenario;
  for (std::uint32_t index = 0; index < connections_.size(); ++index) {
    const Connection& connection = connections_[index];
    const bool is_local = scenario.is_on_host(connection.player);
    const auto link_setup = [&](Direction direction) {
      return LinkSetup{
          connection.link[direction], derive_seed(recorder.seed, "link", index), direction,
          std::max(kLinkBudgetBytes / 2 / std::max<std::size_t>(connections_.size(), 4), std::size_t{4} << 20U),
          is_local ? nullptr : host_link_[direction]};
    };
    Route& added = routes_.emplace_back(scenario.transport, link_setup(Direction::kDown), link_setup(Direction::kUp));
    // What the host passes to its own player crosses no network, so it is in no flow.
    if (is_local) continue;
    for (const Direction direction : kDirections) {
      flows_[connection.player][direction].links_used.emplace_back(&added, direction);
      if (connection.peer) flows_[*connection.peer][opposite(direction)].links_used.emplace_back(&added, direction);
      if (recorder.journal.is_on()) added.links[direction].records = &recorder.journal.packets_of(index)[direction];
      if (!tap_) continue;
      added.wires[direction].tap = [this, index, direction](Nanos now_ns, Bytes payload, std::uint32_t wire_bytes) {
        if (recorder_.measuring)
          tapped_.push_back({now_ns, index, direction, wire_bytes, {payload.begin(), payload.end()}});
      };
    }
  }
}

void Network::set_joined(std::uint32_t player, Nanos now_ns) {
  joined_ns_[player] = now_ns;
  if (recorder_.scenario.is_on_host(player)) routes_[player].opened_ns = now_ns;
  for (const auto& [route, way] : flows_[player].down.links_used) route->opened_ns = now_ns;
}

void Network::start_plans_at(Nanos time_ns) {
  for (std::size_t index = 0; index < routes_.size(); ++index)
    for (const Direction direction : kDirections)
      routes_[index].links[direction].set_plan(
          std::make_shared<const LinkPlan>(postponed(*connections_[index].link[direction], time_ns)));
}

TrafficMeter::Second Network::Flow::open_second() const {
  TrafficMeter::Second sent;
  for (const auto& [route, way] : links_used) {
    const TrafficMeter::Second on_link = route->wires[way].meter.open_second();
    sent.packets += on_link.packets;
    sent.wire_bytes += on_link.wire_bytes;
    sent.payload_bytes += on_link.payload_bytes;
  }
  return sent;
}

void Network::close_warmup_second() {
  TrafficMeter::Second from_host;
  for (std::uint32_t player = 0; player < flows_.size(); ++player) {
    MetricSet& metrics = recorder_.metrics(player);
    for (const Direction direction : kDirections) {
      const Flow& flow = flows_[player][direction];
      const TrafficMeter::Second sent = flow.open_second();
      if (sent.packets == 0) continue;
      const TrafficMetrics names = traffic_metrics(direction);
      metrics.add_in_warmup(names.packet_rate, sent.packets);
      metrics.add_in_warmup(names.bandwidth, sent.kbit());
      for (const auto& [route, way] : flow.links_used)
        if (const Histogram& sizes = route->wires[way].meter.counts.packet_bytes; sizes.count() > 0)
          metrics.add_in_warmup(names.packet_size, sizes.max());
      if (direction == Direction::kDown) from_host.wire_bytes += sent.wire_bytes;
    }
  }
  // The host has no MetricSet, so this goes into a guest's, and reaches the host's metric when the sets are pooled.
  if (from_host.wire_bytes > 0)
    recorder_.metrics(recorder_.scenario.host_plays ? 1 : 0).add_in_warmup("host_bandwidth", from_host.kbit());
  for (Route& route : routes_)
    for (const Direction direction : kDirections) route.wires[direction].meter.close_second(false);
}

void Network::start_measuring() {
  close_warmup_second();
  for (Route& route : routes_) {
    for (const Direction direction : kDirections) {
      route.wires[direction].meter = {};
      route.links[direction].start_measuring();
    }
  }
}

// Rates are sampled only for whole seconds, and only for players that were present for the whole second.
void Network::close_second(Window second) {
  const double seconds = to_seconds(second.until_ns - second.from_ns);
  recorder_.measurements.timeline[recorder_.timeline_step].seconds += seconds;
  TrafficMeter::Second from_host;
  for (std::uint32_t player = 0; player < flows_.size(); ++player) {
    TimelineStep& step = recorder_.timeline(player);
    const Nanos joined_ns = joined_ns_[player];
    if (joined_ns != kNever) step.client_seconds += seconds;
    if (recorder_.scenario.is_on_host(player)) continue;
    for (const Direction direction : kDirections) {
      Flow& flow = flows_[player][direction];
      const TrafficMeter::Second sent = flow.open_second();
      std::uint64_t dropped = 0;
      for (const auto& [route, way] : flow.links_used) dropped += route->links[way].counts().all_dropped();
      if (seconds == 1 && joined_ns <= second.from_ns) flow.rates.add(sent.packets, sent.kbit());
      step.wire_bytes[direction] += sent.wire_bytes;
      step.dropped[direction] += static_cast<double>(dropped - std::exchange(flow.dropped_by_last_second, dropped));
      if (direction == Direction::kDown) from_host.wire_bytes += sent.wire_bytes;
    }
  }
  for (Route& route : routes_)
    for (const Direction direction : kDirections) route.wires[direction].meter.close_second(false);
  if (seconds == 1) recorder_.measurements.host_kbit_per_s.add(from_host.kbit());
  // Players do not run in time order between ticks, and a tap must not change that. So their packets are sorted here.
  sort_stably(tapped_, {}, &TappedPacket::sent_ns);
  for (const TappedPacket& packet : tapped_)
    tap_(packet.connection, packet.direction, packet.sent_ns, packet.payload, packet.wire_bytes);
  tapped_.clear();
}

void Network::finish() {
  Measurements& measurements = recorder_.measurements;
  for (const Direction direction : kDirections) {
    for (std::uint32_t player = 0; player < flows_.size(); ++player) {
      TrafficCounts sent;
      for (const auto& [route, way] : flows_[player][direction].links_used) {
        sent.merge(route->wires[way].meter.counts);
        measurements.links[direction].merge(route->links[way].counts());
      }
      sent.rates = flows_[player][direction].rates;
      measurements.traffic[direction].merge(sent);
      recorder_.metrics(player).set_traffic(direction, sent);
      measurements.clients[player].waiting_bytes[direction] += as_number(sent.waiting_bytes);
    }
    measurements.links[direction].ensure_accounts_for(measurements.traffic[direction].packets);
  }
}

}  // namespace netplay
