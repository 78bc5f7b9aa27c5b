#include "harness/match/match.h"

#include <numeric>

#include "netem/os/resources.h"

namespace netplay {
namespace {

/// What the links share, though each direction may always hold 4 MiB.
constexpr std::size_t kLinkBudgetBytes = std::size_t{1} << 30U;
constexpr std::size_t kMostUnreadMessages = 65536;

/// The least delay toward the host; none where the host's side keeps timers, or counts what a link holds.
Nanos how_far_a_client_may_trail(const Scenario& scenario, std::uint32_t player) {
  if (scenario.transport.resends(kNever)) return 0;
  Nanos least_ns = 100 * kMillisecond;
  for (const Direction direction : {Direction::kDown, Direction::kUp}) {
    for (const LinkPhase& phase : scenario.players[player].link[direction]->phases) {
      const LinkSettings& link = phase.settings;
      if (link.queue_counts_delay || link.reorder.share > 0) return 0;
      const Nanos jitter_ns = link.jitter_ns * (link.jitter_shape == JitterShape::kUniform ? 1 : 4);
      if (direction == Direction::kUp) least_ns = std::min(least_ns, link.delay_ns - jitter_ns);
    }
  }
  return least_ns;
}

}  // namespace

/// One stay of one player: its client, and both ends of its connection.
struct Match::Stay {
  Stay(Match& match, std::uint32_t player, Wire& down, Wire& up, Nanos now_ns)
      : joined_ns(now_ns),
        host_end(match.scenario_.transport, Direction::kDown, down),
        client_end(match.scenario_.transport, Direction::kUp, up),
        client({match.protocol_, match.seed_, player, now_ns, client_end, match.ledgers_.up, match.observer_,
                match.observer_.messages()}),
        hitches(match.scenario_.players[player].hitches) {}

  /// The first moment from this one at which the client is not frozen by a hitch.
  Nanos awake_from(Nanos time_ns) const {
    for (const Window& hitch : hitches) {
      if (hitch.contains(time_ns)) time_ns = hitch.until_ns;
    }
    return time_ns;
  }
  Nanos client_wake_ns() const { return awake_from(std::min(client.next_wake_ns(), unread_since_ns)); }

  Nanos joined_ns;
  Endpoint host_end;
  Endpoint client_end;
  Client client;
  std::span<const Window> hitches;
  /// What has arrived during a hitch, as a socket would hold it.
  Ring<std::vector<std::uint8_t>> unread;
  Nanos unread_since_ns = kNever;
};

/// One player's links, which outlast its stays.
struct Match::Route {
  Route(const Transport& transport, const LinkSetup& down, const LinkSetup& up)
      : links{Link(down), Link(up)}, wires{Wire(transport, links.down), Wire(transport, links.up)} {}

  Nanos next_event_ns() const {
    const Nanos arrival_ns = std::min(links.down.next_arrival_ns(), links.up.next_arrival_ns());
    if (!stay) return arrival_ns;
    return std::min(
        {arrival_ns, stay->client_wake_ns(), stay->host_end.next_wake_ns(), stay->client_end.next_wake_ns()});
  }

  struct Totals {
    std::uint64_t packets = 0;
    std::uint64_t wire_bytes = 0;
    std::uint64_t dropped = 0;
  };

  BothWays<Link> links;
  BothWays<Wire> wires;
  std::unique_ptr<Stay> stay;
  Nanos may_trail_ns = 0;
  Nanos client_reached_ns = 0;
  BothWays<Totals> at_last_second;
};

Match::Match(const Scenario& scenario, std::uint64_t seed, MatchOptions options)
    : scenario_(scenario),
      seed_(seed),
      options_(std::move(options)),
      protocol_(scenario),
      observer_(protocol_, seed, options_.audits),
      ledgers_{Ledger(protocol_.labels().size()), Ledger(protocol_.labels().size())},
      host_(protocol_, seed, ledgers_.down, observer_, observer_.messages()),
      next_second_ns_(scenario.measured.from_ns) {
  if (options_.world_listener) {
    options_.world_listener({.type = WorldCall::Type::kCreate, .seed = seed}, host_.world().table());
    host_.world().listen(options_.world_listener);
  }
  uplink_.settings.bits_per_second = scenario.host_bits_per_second;
  uplink_.settings.queue_packets = scenario.host_queue_packets;
  for (std::uint32_t player = 0; player < scenario.player_count(); ++player) {
    const auto link_setup = [&](Direction direction) {
      const bool shares_uplink = direction == Direction::kDown && scenario.host_bits_per_second > 0;
      return LinkSetup{scenario.players[player].link[direction], derive_seed(seed, "link", player), direction,
                       std::max(kLinkBudgetBytes / 2 / std::max(scenario.player_count(), 4U), std::size_t{4} << 20U),
                       shares_uplink ? &uplink_ : nullptr};
    };
    routes_.push_back(
        std::make_unique<Route>(scenario.transport, link_setup(Direction::kDown), link_setup(Direction::kUp)));
    for (const Direction direction : {Direction::kDown, Direction::kUp}) {
      if (!options_.tap) continue;
      routes_.back()->wires[direction].set_tap(
          [this, player, direction](Nanos now_ns, Bytes payload, std::uint32_t wire_bytes) {
            if (observer_.recorder().measuring)
              tapped_.push_back({now_ns, player, direction, wire_bytes, {payload.begin(), payload.end()}});
          });
    }
    routes_.back()->may_trail_ns = how_far_a_client_may_trail(scenario, player);
    if (scenario.players[player].present_at_start) join(player, 0);
  }
}

Match::~Match() = default;

template <typename Work>
void Match::as_host(const Work& work) {
  if (options_.times_host && observer_.recorder().measuring) [[unlikely]] {
    observer_.recorder().measurements.host_cpu_ns += cpu_time_of(work);
  } else {
    work();
  }
}

void Match::join(std::uint32_t player, Nanos now_ns) {
  Route& route = *routes_[player];
  if (route.stay) return;
  route.stay = std::make_unique<Stay>(*this, player, route.wires.down, route.wires.up, now_ns);
  observer_.joined(player, now_ns);
  host_.connect(player, route.stay->host_end);
}

void Match::leave(std::uint32_t player, Nanos now_ns) {
  if (!routes_[player]->stay) return;
  host_.disconnect(player);
  observer_.left(player, now_ns);
  routes_[player]->stay.reset();
}

bool Match::needs_one_order() const {
  // A transport that resends makes the host send between ticks, into the one uplink.
  return scenario_.host_bits_per_second > 0 && scenario_.transport.resends(kNever);
}

Nanos Match::next_event_ns(std::uint32_t player) const { return routes_[player]->next_event_ns(); }

// What a client does cannot reach the host sooner than its link's least delay. So it may trail the host by that much,
// and then catch up on several ticks at once, while all that it holds is in the cache.
void Match::run_events_before(std::uint32_t player, Nanos until_ns) {
  Route& route = *routes_[player];
  const std::vector<WorldEvent>& events = scenario_.world_events;
  const bool all_must_meet =
      until_ns == next_second_ns_ || (next_world_event_ < events.size() && events[next_world_event_].at_ns <= until_ns);
  if (all_must_meet || until_ns - route.client_reached_ns > route.may_trail_ns) {
    for (Nanos due_ns = route.next_event_ns(); due_ns < until_ns; due_ns = route.next_event_ns())
      run_event(player, due_ns);
    route.client_reached_ns = until_ns;
    return;
  }
  for (Nanos due_ns = route.links.up.next_arrival_ns(); due_ns < until_ns; due_ns = route.links.up.next_arrival_ns()) {
    deliver(player, Direction::kUp, due_ns);
  }
}

void Match::deliver(std::uint32_t player, Direction direction, Nanos now_ns) {
  Route& route = *routes_[player];
  const Packet& packet = route.links[direction].deliver();
  // A packet of an earlier stay finds its socket closed.
  if (!route.stay || packet.sent_ns < route.stay->joined_ns) return;
  if (options_.carrier) {
    options_.carrier(player, direction, packet.bytes());
  } else {
    arrive(player, direction, now_ns, packet.bytes());
  }
}

void Match::run_event(std::uint32_t player, Nanos now_ns) {
  Route& route = *routes_[player];
  Stay* stay = route.stay.get();
  for (const Direction direction : {Direction::kDown, Direction::kUp}) {
    if (route.links[direction].next_arrival_ns() > now_ns) continue;
    deliver(player, direction, now_ns);
    return;
  }
  if (stay == nullptr) return;
  if (stay->host_end.next_wake_ns() <= now_ns) {
    stay->host_end.wake(now_ns);
  } else if (stay->client_end.next_wake_ns() <= now_ns) {
    stay->client_end.wake(now_ns);
  } else if (stay->unread.empty()) {
    stay->client.wake(now_ns);
    // Ticks that a hitch held up are all made up at once.
    while (!stay->hitches.empty() && stay->client.next_wake_ns() <= now_ns) stay->client.wake(now_ns);
  } else {
    for (; !stay->unread.empty(); stay->unread.pop_front()) stay->client.receive(now_ns, stay->unread.front());
    stay->unread_since_ns = kNever;
  }
}

void Match::arrive(std::uint32_t player, Direction direction, Nanos now_ns, Bytes datagram) {
  Stay* stay = routes_[player]->stay.get();
  if (stay == nullptr) return;
  if (direction == Direction::kUp) {
    as_host([&] {
      stay->host_end.receive(now_ns, datagram, [&](Bytes message) { host_.receive(player, now_ns, message); });
    });
    return;
  }
  stay->client_end.receive(now_ns, datagram, [&](Bytes message) {
    if (stay->unread.empty() && stay->awake_from(now_ns) == now_ns) {
      stay->client.receive(now_ns, message);
    } else if (stay->unread.size() < kMostUnreadMessages) {
      stay->unread.recycle_back().assign(message.begin(), message.end());
      stay->unread_since_ns = std::min(stay->unread_since_ns, now_ns);
    }
  });
}

bool Match::pass_barrier(Nanos now_ns) {
  if (host_.next_tick_ns() < next_second_ns_) {
    run_world_events(now_ns);
    as_host([&] { host_.tick(now_ns); });
    const std::string& broken = host_.world().out_of_range().first_not_a_number;
    if (!broken.empty()) {
      throw OutsideError("the game's state is not a number, so nothing can be measured: " + broken + " of seed " +
                         std::to_string(seed_));
    }
    return true;
  }
  if (observer_.recorder().measuring) {
    close_second();
    flush_tap();
  } else {
    start_measuring();
  }
  second_started_ns_ = next_second_ns_;
  next_second_ns_ = std::min(next_second_ns_ + kSecond, scenario_.measured.until_ns);
  return second_started_ns_ < scenario_.measured.until_ns;
}

void Match::run_world_events(Nanos now_ns) {
  const std::vector<WorldEvent>& events = scenario_.world_events;
  for (; next_world_event_ < events.size() && events[next_world_event_].at_ns <= host_.next_tick_ns();
       ++next_world_event_) {
    const WorldEvent& event = events[next_world_event_];
    for (const std::uint32_t player : event.players) {
      if (event.type == WorldEvent::Type::kJoin) join(player, now_ns);
      if (event.type == WorldEvent::Type::kLeave) leave(player, now_ns);
      if (event.type == WorldEvent::Type::kDisplace && routes_[player]->stay) host_.world().displace(player, event.by);
    }
  }
}

// Players run out of order between barriers, and a tap must not change that, or it would change the run.
void Match::flush_tap() {
  std::stable_sort(tapped_.begin(), tapped_.end(),
                   [](const Tapped& a, const Tapped& b) { return a.sent_ns < b.sent_ns; });
  for (const Tapped& packet : tapped_)
    options_.tap(packet.player, packet.direction, packet.sent_ns, packet.payload, packet.wire_bytes);
  tapped_.clear();
}

void Match::start_measuring() {
  Recorder& recorder = observer_.recorder();
  recorder.measuring = true;
  for (const Direction direction : {Direction::kDown, Direction::kUp}) {
    ledgers_[direction].clear();
    for (const std::unique_ptr<Route>& route : routes_) {
      route->wires[direction].counts() = {};
      route->links[direction].start_measuring();
    }
  }
  host_.rewind_counts() = {};
  host_.world().game().measure_into(recorder.measurements.game_metrics);
}

// Rates are sampled only over whole seconds, and for a client only over those that it was present for.
void Match::close_second() {
  Recorder& recorder = observer_.recorder();
  TimelineStep& step = recorder.timeline();
  const double seconds = to_seconds(next_second_ns_ - second_started_ns_);
  step.seconds += seconds;
  double host_bytes = 0;
  for (std::uint32_t player = 0; player < routes_.size(); ++player) {
    Route& route = *routes_[player];
    const bool sampled = seconds == 1 && route.stay && route.stay->joined_ns <= second_started_ns_;
    if (route.stay) step.client_seconds += seconds;
    for (const Direction direction : {Direction::kDown, Direction::kUp}) {
      const bool down = direction == Direction::kDown;
      const TrafficCounts& sent = route.wires[direction].counts();
      const Route::Totals now{sent.packets, sent.wire_bytes, route.links[direction].counts().all_dropped()};
      const Route::Totals before = std::exchange(route.at_last_second[direction], now);
      const auto bytes = static_cast<double>(now.wire_bytes - before.wire_bytes);
      step.wire_bytes[direction] += bytes;
      step.dropped[direction] += static_cast<double>(now.dropped - before.dropped);
      if (down) host_bytes += bytes;
      if (!sampled) continue;
      MetricSet& metrics = recorder.metrics(player);
      metrics.spread(down ? Metric("down_packet_rate") : Metric("up_packet_rate"))
          .add(static_cast<double>(now.packets - before.packets));
      metrics.spread(down ? Metric("down_bandwidth") : Metric("up_bandwidth")).add(bytes * 8 / 1000);
    }
  }
  if (seconds == 1) recorder.measurements.host_kbit_per_s.add(host_bytes * 8 / 1000);
  const std::int64_t seconds_done = (next_second_ns_ - scenario_.measured.from_ns) / kSecond;
  recorder.timeline_step =
      std::min(static_cast<std::size_t>(seconds_done / recorder.measurements.timeline_step_seconds),
               recorder.measurements.timeline.size() - 1);
}

Measurements Match::finish() {
  Measurements& measurements = observer_.recorder().measurements;
  for (std::uint32_t player = 0; player < routes_.size(); ++player) {
    if (routes_[player]->stay) observer_.left(player, scenario_.measured.until_ns);
  }
  observer_.finish();
  host_.world().game().measure_into({});
  measurements.rewinds = host_.rewind_counts();
  measurements.count(Count::kValuesClamped) = host_.world().out_of_range().count;
  measurements.first_clamped = host_.world().out_of_range().first;
  // A body at rest may still shiver by a hair, which is no movement to speak of.
  constexpr double kLeastTravelMetres = 0.01;
  const PlayerTravel& travel = host_.world().travel();
  if (travel.meant_m >= kLeastTravelMetres) measurements.movement_rounded_away_m = {travel.undone_m, travel.meant_m};
  for (const Direction direction : {Direction::kDown, Direction::kUp}) {
    TrafficCounts& traffic = measurements.traffic[direction];
    LinkCounts& link = measurements.links[direction];
    for (std::uint32_t player = 0; player < routes_.size(); ++player) {
      const TrafficCounts& sent = routes_[player]->wires[direction].counts();
      traffic.merge(sent);
      link.merge(routes_[player]->links[direction].counts());
      measurements.clients[player].metrics.spread(
          direction == Direction::kDown ? Metric("down_packet_size") : Metric("up_packet_size")) = sent.packet_bytes;
    }
    Ledger& ledger = measurements.ledgers[direction] = ledgers_[direction];
    book_fields(ledger, protocol_.input_label(), scenario_.schema.input, scenario_.schema.input.all(),
                ledger.commands());
    ledger.add(Overhead::kFragmentHeaders, 8 * traffic.fragment_header_bytes);
    ledger.add(Overhead::kResent, 8 * traffic.resent_bytes);
    ensure(std::accumulate(ledger.bits().begin(), ledger.bits().end(), std::uint64_t{0}) == 8 * traffic.payload_bytes,
           "every bit of payload has a name");
    ensure(link.sent == traffic.packets &&
               link.sent + link.duplicated == link.delivered + link.in_flight + link.all_dropped(),
           "every packet is delivered, in flight or dropped");
  }
  return std::move(measurements);
}

}  // namespace netplay
