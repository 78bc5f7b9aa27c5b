#include "harness/match/network.h"

namespace netplay {
namespace {

/// What the links share, though each direction may always hold 4 MiB.
constexpr std::size_t kLinkBudgetBytes = std::size_t{1} << 30U;

}  // namespace

Network::Network(Recorder& recorder, NetworkTap tap) : recorder_(recorder), tap_(std::move(tap)) {
  const Scenario& scenario = recorder.scenario;
  uplink_.settings = scenario.host_uplink;
  for (std::uint32_t player = 0; player < scenario.player_count(); ++player) {
    const auto link_setup = [&](Direction direction) {
      const bool shares_uplink = direction == Direction::kDown && scenario.host_uplink.bits_per_second > 0;
      return LinkSetup{scenario.players[player].link[direction], derive_seed(recorder.seed, "link", player), direction,
                       std::max(kLinkBudgetBytes / 2 / std::max(scenario.player_count(), 4U), std::size_t{4} << 20U),
                       shares_uplink ? &uplink_ : nullptr};
    };
    Route& added = routes_.emplace_back(scenario.transport, link_setup(Direction::kDown), link_setup(Direction::kUp));
    for (const Direction direction : kDirections) {
      if (!tap_) continue;
      added.wires[direction].set_tap([this, player, direction](Nanos now_ns, Bytes payload, std::uint32_t wire_bytes) {
        if (recorder_.measuring)
          tapped_.push_back({now_ns, player, direction, wire_bytes, {payload.begin(), payload.end()}});
      });
    }
  }
}

void Network::start_measuring() {
  for (Route& route : routes_) {
    for (const Direction direction : kDirections) {
      route.wires[direction].meter = {};
      route.links[direction].start_measuring();
    }
  }
}

// Rates are sampled only over whole seconds, and for a client only over those that it was present for.
void Network::close_second(Window second) {
  TimelineStep& step = recorder_.timeline();
  const double seconds = to_seconds(second.until_ns - second.from_ns);
  step.seconds += seconds;
  TrafficMeter::Second from_host;
  for (Route& route : routes_) {
    if (route.joined_ns != kNever) step.client_seconds += seconds;
    for (const Direction direction : kDirections) {
      const double bytes =
          route.wires[direction].meter.close_second(seconds == 1 && route.joined_ns <= second.from_ns).wire_bytes;
      const std::uint64_t dropped = route.links[direction].counts().all_dropped();
      step.wire_bytes[direction] += bytes;
      step.dropped[direction] +=
          static_cast<double>(dropped - std::exchange(route.dropped_by_last_second[direction], dropped));
      if (direction == Direction::kDown) from_host.wire_bytes += bytes;
    }
  }
  if (seconds == 1) recorder_.measurements.host_kbit_per_s.add(from_host.kbit());
  flush_tap();
}

// Players run out of order between barriers, and a tap must not change that, or it would change the run.
void Network::flush_tap() {
  std::ranges::stable_sort(tapped_, [](const Tapped& a, const Tapped& b) { return a.sent_ns < b.sent_ns; });
  for (const Tapped& packet : tapped_)
    tap_(packet.player, packet.direction, packet.sent_ns, packet.payload, packet.wire_bytes);
  tapped_.clear();
}

void Network::finish() {
  Measurements& measurements = recorder_.measurements;
  for (const Direction direction : kDirections) {
    for (std::uint32_t player = 0; player < routes_.size(); ++player) {
      const TrafficCounts& sent = routes_[player].wires[direction].meter.counts;
      measurements.traffic[direction].merge(sent);
      measurements.links[direction].merge(routes_[player].links[direction].counts());
      recorder_.metrics(player).set_traffic(direction, sent);
      measurements.clients[player].waiting_bytes[direction] = as_number(sent.waiting_bytes);
    }
    measurements.links[direction].ensure_accounts_for(measurements.traffic[direction].packets);
  }
}

}  // namespace netplay
