#include "harness/match/match.h"

#include "harness/snapshot/host.h"
#include "netem/os/resources.h"

namespace netplay {
namespace {

constexpr std::size_t kMostUnreadMessages = 65536;

/// The least delay toward the host; none where the host's side keeps timers, or counts what a link holds.
Nanos how_far_a_client_may_trail(const Scenario& scenario, std::uint32_t player) {
  if (scenario.transport.resends(kNever)) return 0;
  Nanos least_ns = 100 * kMillisecond;
  for (const Direction direction : kDirections) {
    for (const LinkPhase& phase : scenario.players[player].link[direction]->phases) {
      const LinkSettings& link = phase.settings;
      if (link.is_netem || link.reorder.share > 0) return 0;
      const Nanos jitter_ns = link.jitter_ns * (link.jitter_shape == JitterShape::kUniform ? 1 : 4);
      if (direction == Direction::kUp) least_ns = std::min(least_ns, link.delay_ns - jitter_ns);
    }
  }
  return least_ns;
}

}  // namespace

/// One player, from when it joins until it leaves: its client, and both ends of its connection.
struct Match::Session {
  /// The first moment from this one at which the client is not frozen by a hitch.
  Nanos awake_from(Nanos time_ns) const {
    for (const Window& hitch : hitches)
      if (hitch.contains(time_ns)) time_ns = hitch.until_ns;
    return time_ns;
  }
  Nanos client_wake_ns() const { return awake_from(std::min(client->next_wake_ns(), unread_since_ns)); }

  BothWays<Endpoint> ends;  ///< By the direction in which each sends.
  std::span<const Window> hitches;
  std::unique_ptr<NetcodeClient> client{};
  /// What has arrived during a hitch, as a socket would hold it.
  Ring<std::vector<std::uint8_t>> unread{};
  Nanos unread_since_ns = kNever;
};

struct Match::Seat {
  Nanos next_event_ns() const {
    const Nanos arrival_ns = route.next_arrival_ns();
    if (!session) return arrival_ns;
    return std::min(
        {arrival_ns, session->client_wake_ns(), session->ends.down.next_wake_ns(), session->ends.up.next_wake_ns()});
  }

  Network::Route& route;
  Nanos may_trail_ns = 0;
  Nanos client_reached_ns = 0;
  std::unique_ptr<Session> session{};
};

Match::Match(const Scenario& scenario, std::uint64_t seed, MatchOptions options)
    : scenario_(scenario),
      seed_(seed),
      options_(std::move(options)),
      protocol_(scenario),
      observer_(protocol_, seed, options_.watcher),
      ledgers_{Ledger(protocol_.labels().size()), Ledger(protocol_.labels().size())},
      network_(observer_.recorder(), options_.tap),
      next_second_ns_(scenario.measured.from_ns) {
  constexpr std::array kNetcodes{make_host_authority, make_client_authority};
  call_site().start_run(seed);
  netcode_ = kNetcodes[static_cast<std::size_t>(scenario.authority)](
      {protocol_, seed, ledgers_, observer_, observer_.messages(), options_.audits});
  if (options_.world_listener) {
    options_.world_listener({.type = WorldCall::Type::kCreate, .seed = seed}, netcode_->world().table());
    netcode_->world().listen(options_.world_listener);
  }
  for (std::uint32_t player = 0; player < scenario.player_count(); ++player) {
    seats_.push_back({network_.route(player), how_far_a_client_may_trail(scenario, player)});
    if (scenario.players[player].present_at_start) join(player, 0);
  }
}

Match::~Match() = default;

void Match::as_host(const auto& work) {
  if (options_.times_host && observer_.recorder().measuring) [[unlikely]]
    observer_.recorder().measurements.host_cpu_ns += cpu_time_of(work);
  else
    work();
}

void Match::join(std::uint32_t player, Nanos now_ns) {
  Seat& seat = seats_[player];
  if (seat.session) return;
  const auto end = [&](Direction sends) { return Endpoint(scenario_.transport, sends, seat.route.wires[sends]); };
  seat.session = std::make_unique<Session>(
      Session{{end(Direction::kDown), end(Direction::kUp)}, scenario_.players[player].hitches});
  seat.route.joined_ns = now_ns;
  observer_.joined(player, now_ns);
  seat.session->client = netcode_->join(player, now_ns, seat.session->ends);
}

void Match::leave(std::uint32_t player, Nanos now_ns) {
  if (!seats_[player].session) return;
  netcode_->leave(player);
  observer_.left(player, now_ns);
  seats_[player].session.reset();
  seats_[player].route.joined_ns = kNever;
}

bool Match::needs_one_order() const {
  // A transport that resends makes the host send between ticks, into the one uplink.
  return scenario_.host_uplink.bits_per_second > 0 && scenario_.transport.resends(kNever);
}

Nanos Match::next_event_ns(std::uint32_t player) const { return seats_[player].next_event_ns(); }

// What a client does cannot reach the host sooner than its link's least delay. So it may trail the host by that much,
// and then catch up on several ticks at once, while all that it holds is in the cache.
void Match::run_events_before(std::uint32_t player, Nanos until_ns) {
  Seat& seat = seats_[player];
  const std::vector<WorldEvent>& events = scenario_.world_events;
  const bool all_must_meet =
      until_ns == next_second_ns_ || (next_world_event_ < events.size() && events[next_world_event_].at_ns <= until_ns);
  if (all_must_meet || until_ns - seat.client_reached_ns > seat.may_trail_ns) {
    for (Nanos due_ns = seat.next_event_ns(); due_ns < until_ns; due_ns = seat.next_event_ns())
      run_event(player, due_ns);
    seat.client_reached_ns = until_ns;
    return;
  }
  for (Nanos due_ns = seat.route.links.up.next_arrival_ns(); due_ns < until_ns;
       due_ns = seat.route.links.up.next_arrival_ns())
    deliver(player, Direction::kUp, due_ns);
}

void Match::deliver(std::uint32_t player, Direction direction, Nanos now_ns) {
  Seat& seat = seats_[player];
  const Packet& packet = seat.route.links[direction].deliver();
  // A packet of an earlier session finds its socket closed.
  if (packet.sent_ns < seat.route.joined_ns) return;
  if (options_.carrier)
    options_.carrier(player, direction, packet.bytes());
  else
    arrive(player, direction, now_ns, packet.bytes());
}

void Match::run_event(std::uint32_t player, Nanos now_ns) {
  Seat& seat = seats_[player];
  Session* session = seat.session.get();
  for (const Direction direction : kDirections) {
    if (seat.route.links[direction].next_arrival_ns() > now_ns) continue;
    deliver(player, direction, now_ns);
    return;
  }
  if (session == nullptr) return;
  if (session->ends.down.next_wake_ns() <= now_ns) {
    session->ends.down.wake(now_ns);
  } else if (session->ends.up.next_wake_ns() <= now_ns) {
    session->ends.up.wake(now_ns);
  } else if (session->unread.empty()) {
    session->client->wake(now_ns);
    // Ticks that a hitch held up are all made up at once.
    while (!session->hitches.empty() && session->client->next_wake_ns() <= now_ns) session->client->wake(now_ns);
  } else {
    for (; !session->unread.empty(); session->unread.pop_front())
      read(player, Direction::kDown, now_ns, session->unread.front());
    session->unread_since_ns = kNever;
  }
}

void Match::arrive(std::uint32_t player, Direction direction, Nanos now_ns, Bytes datagram) {
  Session* session = seats_[player].session.get();
  if (session == nullptr) return;
  if (direction == Direction::kUp) {
    as_host([&] {
      session->ends.down.receive(now_ns, datagram, [&](Bytes message) { read(player, direction, now_ns, message); });
    });
    return;
  }
  session->ends.up.receive(now_ns, datagram, [&](Bytes message) {
    if (session->unread.empty() && session->awake_from(now_ns) == now_ns) {
      read(player, direction, now_ns, message);
    } else if (session->unread.size() < kMostUnreadMessages) {
      session->unread.recycle_back().assign(message.begin(), message.end());
      session->unread_since_ns = std::min(session->unread_since_ns, now_ns);
    }
  });
}

void Match::read(std::uint32_t player, Direction direction, Nanos now_ns, Bytes message) {
  observer_.packet_read(player, direction, now_ns);
  if (direction == Direction::kUp)
    netcode_->receive(player, now_ns, message);
  else
    seats_[player].session->client->receive(now_ns, message);
}

bool Match::pass_barrier(Nanos now_ns) {
  if (netcode_->next_tick_ns() < next_second_ns_) {
    run_world_events(now_ns);
    as_host([&] { netcode_->tick(now_ns); });
    const std::string& broken = netcode_->world().out_of_range().first_not_a_number;
    if (!broken.empty()) {
      throw OutsideError("the game's state is not a number, so nothing can be measured: " + broken + " of seed " +
                         std::to_string(seed_));
    }
    return true;
  }
  if (observer_.recorder().measuring) {
    network_.close_second({second_started_ns_, next_second_ns_});
    observer_.recorder().move_timeline_to(next_second_ns_);
  } else {
    start_measuring();
  }
  second_started_ns_ = next_second_ns_;
  next_second_ns_ = std::min(next_second_ns_ + kSecond, scenario_.measured.until_ns);
  return second_started_ns_ < scenario_.measured.until_ns;
}

void Match::run_world_events(Nanos now_ns) {
  const std::vector<WorldEvent>& events = scenario_.world_events;
  for (; next_world_event_ < events.size() && events[next_world_event_].at_ns <= netcode_->next_tick_ns();
       ++next_world_event_) {
    const WorldEvent& event = events[next_world_event_];
    for (const std::uint32_t player : event.players) {
      if (event.type == WorldEvent::Type::kJoin) join(player, now_ns);
      if (event.type == WorldEvent::Type::kLeave) leave(player, now_ns);
      if (event.type == WorldEvent::Type::kDisplace && seats_[player].session)
        netcode_->world().displace(player, event.by);
    }
  }
}

void Match::start_measuring() {
  Recorder& recorder = observer_.recorder();
  recorder.measuring = true;
  ledgers_.down.clear();
  ledgers_.up.clear();
  network_.start_measuring();
  netcode_->rewind_counts() = {};
  netcode_->world().game().measure_into(recorder.measurements.game_metrics);
}

Measurements Match::finish() {
  Measurements& measurements = observer_.recorder().measurements;
  for (std::uint32_t player = 0; player < seats_.size(); ++player)
    if (seats_[player].session) observer_.left(player, scenario_.measured.until_ns);
  observer_.finish();
  network_.finish();
  netcode_->world().game().measure_into({});
  measurements.rewinds = netcode_->rewind_counts();
  measurements.count(Count::kValuesClamped) = netcode_->world().out_of_range().count;
  measurements.first_clamped = netcode_->world().out_of_range().first;
  // A body at rest may still shiver by a hair, which is no movement to speak of.
  constexpr double kLeastTravelMetres = 0.01;
  const PlayerTravel& travel = netcode_->world().travel();
  if (travel.meant_m >= kLeastTravelMetres) measurements.movement_rounded_away_m = {travel.undone_m, travel.meant_m};
  for (const Direction direction : kDirections) {
    const TrafficCounts& traffic = measurements.traffic[direction];
    Ledger& ledger = measurements.ledgers[direction] = ledgers_[direction];
    book_fields(ledger, protocol_.input_label(), scenario_.schema.input, scenario_.schema.input.all(),
                ledger.commands());
    ledger.take_off(8 * traffic.waiting_bytes);
    ledger.add(Overhead::kFragmentHeaders, 8 * traffic.fragment_header_bytes);
    ledger.add(Overhead::kResent, 8 * traffic.resent_bytes);
    ensure(ledger.total_bits() == 8 * traffic.payload_bytes, "every bit of payload has a name");
  }
  return std::move(measurements);
}

}  // namespace netplay
