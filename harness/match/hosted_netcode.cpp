#include "harness/match/simulated_netcode.h"
#include "harness/observer/hosted_events.h"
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

/// A host and its clients. Players affect each other only in the host's ticks, so between two ticks they may run in any
/// order.
class HostedNetcode final : public SimulatedNetcode {
 public:
  HostedNetcode(Match& match, MatchOptions options);

  Nanos next_event_ns(std::uint32_t player) const override;
  void run_event(std::uint32_t player, Nanos now_ns) override;
  void run_until(Nanos until_ns) override;
  void arrive(std::uint32_t player, Direction direction, Nanos now_ns, Bytes datagram) override;

 private:
  /// One player, from when it joins until it leaves: its client, and both ends of its connection.
  struct Session {
    BothWays<Endpoint> ends;  ///< By the direction in which each sends.
    std::unique_ptr<Client> client{};
    /// What has arrived during a hitch, as a socket would hold it.
    Ring<std::vector<std::uint8_t>> unread{};
    Nanos unread_since_ns = kNever;
  };
  struct Seat {
    Network::Route& route;
    Nanos may_trail_ns = 0;
    Nanos client_reached_ns = 0;
    std::unique_ptr<Session> session{};
  };

  Nanos next_tick_ns() const override { return host_->next_tick_ns(); }
  void tick(Nanos now_ns) override {
    run_world_events(now_ns);
    as_host([&] { host_->tick(now_ns); });
    require_finite_state();
  }
  HostWorld& true_world() override { return host_->world(); }
  void start_measuring() override {
    SimulatedNetcode::start_measuring();
    host_->rewind_counts() = {};
  }
  void finish() override {
    for (std::uint32_t player = 0; player < seats_.size(); ++player)
      if (seats_[player].session) events_.player_left(player, scenario_.measured.until_ns);
    events_.finish();
    recorder_.measurements.rewinds = host_->rewind_counts();
    SimulatedNetcode::finish();
  }

  template <typename Work>
  void as_host(const Work& work) {
    if (options_.times_host && recorder_.measuring) [[unlikely]]
      recorder_.measurements.host_cpu_ns += cpu_time_of(work);
    else
      work();
  }
  void run_in_one_order(Nanos until_ns);
  void run_own_events_before(std::uint32_t player, Nanos until_ns);
  /// Hands a whole message to the game at that end.
  void read(std::uint32_t player, Direction direction, Nanos now_ns, Bytes message);
  void join(std::uint32_t player, Nanos now_ns);
  void leave(std::uint32_t player, Nanos now_ns);
  void run_world_events(Nanos now_ns);

  HostedEvents events_;
  std::unique_ptr<Host> host_;
  std::vector<Seat> seats_;
  std::size_t next_world_event_ = 0;
  std::vector<std::pair<Nanos, std::uint32_t>> due_events_;
};

HostedNetcode::HostedNetcode(Match& match, MatchOptions options)
    : SimulatedNetcode(match, std::move(options)),
      events_(recorder_, protocol_, options_.watcher),
      host_((scenario_.authority == Authority::kHost ? make_host_authority : make_client_authority)(
          {protocol_, recorder_.seed, ledgers_, events_, events_.messages(), options_.audits})) {
  if (options_.world_listener) host_->world().listen(options_.world_listener, recorder_.seed);
  for (std::uint32_t player = 0; player < scenario_.player_count(); ++player) {
    seats_.push_back({network_.route(player), how_far_a_client_may_trail(scenario_, player)});
    if (scenario_.players[player].present_at_start) join(player, 0);
  }
}

Nanos HostedNetcode::next_event_ns(std::uint32_t player) const {
  const Nanos arrival_ns = seats_[player].route.next_arrival_ns();
  const Session* session = seats_[player].session.get();
  if (session == nullptr) return arrival_ns;
  return std::min({arrival_ns, awake_from(player, std::min(session->client->next_wake_ns(), session->unread_since_ns)),
                   session->ends.down.next_wake_ns(), session->ends.up.next_wake_ns()});
}

void HostedNetcode::join(std::uint32_t player, Nanos now_ns) {
  Seat& seat = seats_[player];
  if (seat.session) return;
  const auto end = [&](Direction sends) { return Endpoint(scenario_.transport, sends, seat.route.wires[sends]); };
  seat.session = std::make_unique<Session>(Session{{end(Direction::kDown), end(Direction::kUp)}});
  seat.route.joined_ns = now_ns;
  events_.player_joined(player, now_ns);
  seat.session->client = host_->join(player, now_ns, seat.session->ends);
}

void HostedNetcode::leave(std::uint32_t player, Nanos now_ns) {
  if (!seats_[player].session) return;
  host_->leave(player);
  events_.player_left(player, now_ns);
  seats_[player].session.reset();
  seats_[player].route.joined_ns = kNever;
}

void HostedNetcode::run_until(Nanos until_ns) {
  // A transport that resends makes the host send between ticks, into the one uplink.
  if (scenario_.host_uplink.bits_per_second > 0 && scenario_.transport.resends(kNever)) {
    run_in_one_order(until_ns);
    return;
  }
  for (std::uint32_t player = 0; player < seats_.size(); ++player) run_own_events_before(player, until_ns);
}

void HostedNetcode::run_in_one_order(Nanos until_ns) {
  const auto enqueue = [&](std::uint32_t player) {
    if (next_event_ns(player) >= until_ns) return;
    due_events_.emplace_back(next_event_ns(player), player);
    std::push_heap(due_events_.begin(), due_events_.end(), std::greater<>());
  };
  for (std::uint32_t player = 0; player < seats_.size(); ++player) enqueue(player);
  while (!due_events_.empty()) {
    std::pop_heap(due_events_.begin(), due_events_.end(), std::greater<>());
    const auto [due_ns, player] = due_events_.back();
    due_events_.pop_back();
    run_event(player, due_ns);
    enqueue(player);
  }
}

// What a client does cannot reach the host sooner than its link's least delay. So it may trail the host by that much,
// and then catch up on several ticks at once, while all that it holds is in the cache.
void HostedNetcode::run_own_events_before(std::uint32_t player, Nanos until_ns) {
  Seat& seat = seats_[player];
  const std::vector<WorldEvent>& events = scenario_.world_events;
  const bool all_must_meet = until_ns == match_.second_end_ns() ||
                             (next_world_event_ < events.size() && events[next_world_event_].at_ns <= until_ns);
  if (all_must_meet || until_ns - seat.client_reached_ns > seat.may_trail_ns) {
    for (Nanos due_ns = next_event_ns(player); due_ns < until_ns; due_ns = next_event_ns(player))
      run_event(player, due_ns);
    seat.client_reached_ns = until_ns;
    return;
  }
  for (Nanos due_ns = seat.route.links.up.next_arrival_ns(); due_ns < until_ns;
       due_ns = seat.route.links.up.next_arrival_ns())
    deliver(player, Direction::kUp, due_ns);
}

void HostedNetcode::run_event(std::uint32_t player, Nanos now_ns) {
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
    while (!scenario_.players[player].hitches.empty() && session->client->next_wake_ns() <= now_ns)
      session->client->wake(now_ns);
  } else {
    for (; !session->unread.empty(); session->unread.pop_front())
      read(player, Direction::kDown, now_ns, session->unread.front());
    session->unread_since_ns = kNever;
  }
}

void HostedNetcode::arrive(std::uint32_t player, Direction direction, Nanos now_ns, Bytes datagram) {
  Session* session = seats_[player].session.get();
  if (session == nullptr) return;
  if (direction == Direction::kUp) {
    as_host([&] {
      session->ends.down.receive(now_ns, datagram, [&](Bytes message) { read(player, direction, now_ns, message); });
    });
    return;
  }
  session->ends.up.receive(now_ns, datagram, [&](Bytes message) {
    if (session->unread.empty() && awake_from(player, now_ns) == now_ns) {
      read(player, direction, now_ns, message);
    } else if (session->unread.size() < kMostUnreadMessages) {
      session->unread.recycle_back().assign(message.begin(), message.end());
      session->unread_since_ns = std::min(session->unread_since_ns, now_ns);
    }
  });
}

void HostedNetcode::read(std::uint32_t player, Direction direction, Nanos now_ns, Bytes message) {
  events_.packet_read(player, direction, now_ns);
  if (direction == Direction::kUp)
    host_->receive(player, now_ns, message);
  else
    seats_[player].session->client->receive(now_ns, message);
}

void HostedNetcode::run_world_events(Nanos now_ns) {
  const std::vector<WorldEvent>& events = scenario_.world_events;
  for (; next_world_event_ < events.size() && events[next_world_event_].at_ns <= host_->next_tick_ns();
       ++next_world_event_) {
    const WorldEvent& event = events[next_world_event_];
    for (const std::uint32_t player : event.players) {
      if (event.type == WorldEvent::Type::kJoin) join(player, now_ns);
      if (event.type == WorldEvent::Type::kLeave) leave(player, now_ns);
      if (event.type == WorldEvent::Type::kDisplace && seats_[player].session)
        host_->world().displace(player, event.by);
    }
  }
}

}  // namespace

std::unique_ptr<SimulatedNetcode> make_hosted_netcode(Match& match, MatchOptions options) {
  return std::make_unique<HostedNetcode>(match, std::move(options));
}

}  // namespace netplay
