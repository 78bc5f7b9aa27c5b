#include <queue>

#include "harness/match/leeway.h"
#include "harness/match/simulated_netcode.h"
#include "harness/observer/hosted_events.h"
#include "harness/snapshot/host.h"
#include "netem/os/resources.h"

namespace netplay {
namespace {

constexpr std::size_t kMaxUnreadMessages = 65536;
/// About 8 MB over all clients. With more, a client's data has left the CPU cache since its last turn.
constexpr std::size_t kEntitiesInCache = 16'000;

/// Whether the players' work is independent: none of it calls a user's game, a hook or a shared link.
bool are_players_independent(const Scenario& scenario, const MatchOptions& options) {
  const bool has_hook =
      options.audits || options.measures_cpu_time || options.tap || options.carrier || options.watcher != nullptr;
  const bool shares_link = scenario.host_link.up || scenario.host_link.down;
  return !has_hook && !shares_link && scenario.game.source.is_built_in;
}

/// A host and its clients. Players affect each other only in the host's ticks, so between ticks they run in any order.
class HostedNetcode final : public SimulatedNetcode {
 public:
  HostedNetcode(Match& match, MatchOptions options)
      : SimulatedNetcode(match, std::move(options)),
        team_(are_players_independent(scenario_, options_) ? options_.threads : 1, scenario_.player_count()),
        events_(recorder_, protocol_, team_, options_.finds_causes, options_.watcher),
        host_((scenario_.authority == Authority::kHost ? make_host_authority : make_client_authority)(
            {protocol_, recorder_.seed, events_, events_.messages(), options_.audits}, team_)) {
    if (options_.world_listener) host_->world().listen(options_.world_listener, recorder_.seed);
    for (std::uint32_t player = 0; player < scenario_.player_count(); ++player) {
      players_.push_back(
          {network_.route(player), leeway_of(scenario_, player, are_players_independent(scenario_, options_))});
      if (scenario_.players[player].is_present_at_start) join(player, 0);
    }
    std::ranges::copy_if(scenario_.events, std::back_inserter(world_events_), [&](const Event& event) {
      const bool resets_connection = event.type == EventType::kRebind && scenario_.transport.kind->is_tcp();
      return resets_connection ||
             has_item(std::array{EventType::kDisplace, EventType::kJoin, EventType::kLeave}, event.type);
    });
  }

  Nanos next_event_ns(std::uint32_t player) const override {
    const Nanos arrival_ns = players_[player].route.next_arrival_ns();
    const Session* session = players_[player].session.get();
    if (session == nullptr) return arrival_ns;
    const Nanos client_ns = std::min(session->client->next_wake_ns(), session->unread.down.since_ns);
    const Nanos transport_ns = std::min(session->ends.down.next_wake_ns(), session->ends.up.next_wake_ns());
    return std::min({arrival_ns, transport_ns, unfrozen_at_ns(player, client_ns)});
  }

  void run_event(std::uint32_t player, Nanos now_ns) override {
    PlayerSlot& slot = players_[player];
    Session* session = slot.session.get();
    if (slot.route.next_arrival_ns() <= now_ns) {
      deliver(player, slot.route.links.down.next_arrival_ns() <= now_ns ? Direction::kDown : Direction::kUp, now_ns);
      return;
    }
    if (session == nullptr) return;
    if (session->ends.down.next_wake_ns() <= now_ns) {
      session->ends.down.wake(now_ns);
    } else if (session->ends.up.next_wake_ns() <= now_ns) {
      session->ends.up.wake(now_ns);
    } else if (session->unread.down.messages.empty()) {
      session->client->wake(now_ns);
      // After a hitch, the client runs all of its overdue ticks at once.
      while (!scenario_.players[player].hitches.empty() && session->client->next_wake_ns() <= now_ns)
        session->client->wake(now_ns);
    } else {
      read_waiting_messages(player, Direction::kDown, now_ns);
    }
  }

  [[gnu::flatten]] void run_until(Nanos until_ns) override {
    // Packets must enter the host's link in order. Clients send between ticks, and so does a host that resends.
    if (scenario_.host_link.up || (scenario_.host_link.down && scenario_.transport.resends(kNever)))
      run_in_time_order(until_ns);
    else
      team_.for_each_item([&](std::uint32_t player) { run_player_until(player, until_ns); });
    gather_from_slices();
  }

  void arrive(std::uint32_t player, Direction direction, Nanos now_ns, Bytes datagram) override {
    Session* session = players_[player].session.get();
    if (session == nullptr) return;
    const auto receive = [&] {
      session->ends[opposite(direction)].receive(now_ns, datagram, [&](Bytes message) {
        Unread& unread = session->unread[direction];
        if (unread.messages.empty() && reads_at_ns(player, direction, now_ns) == now_ns) {
          read(player, direction, now_ns, message);
        } else if (unread.messages.size() < kMaxUnreadMessages) {
          unread.messages.recycle_back().assign(message.begin(), message.end());
          unread.since_ns = std::min(unread.since_ns, now_ns);
        }
      });
    };
    if (direction == Direction::kUp)
      run_as_host(receive);
    else
      receive();
  }

 private:
  struct Unread {  ///< The messages that arrived during their receiver's hitch. This models a socket's receive buffer.
    Ring<std::vector<std::uint8_t>> messages{};
    Nanos since_ns = kNever;
  };
  /// What exists only while a player is in the game: its client, and both endpoints of its connection.
  struct Session {
    BothWays<Endpoint> ends;  ///< Indexed by the direction in which each endpoint sends.
    std::unique_ptr<Client> client{};
    BothWays<Unread> unread{};
  };
  struct PlayerSlot {
    Network::Route& route;
    Leeway leeway;
    Nanos client_reached_ns = 0;
    std::unique_ptr<Session> session{};
  };

  // After a hitch, the host reads what has arrived, and then runs all of its overdue ticks at once.
  Nanos next_tick_ns() const override { return first_time_outside(scenario_.host_hitches, host_->next_tick_ns()); }
  void tick(Nanos now_ns) override {
    if (!scenario_.host_hitches.empty())
      for (std::uint32_t player = 0; player < players_.size(); ++player)
        if (players_[player].session) run_as_host([&] { read_waiting_messages(player, Direction::kUp, now_ns); });
    gather_from_slices();  // Also for a run in real time, which does not call `run_until`.
    run_world_events(now_ns);
    run_as_host([&] { host_->tick(now_ns); });
    require_finite_state();
  }
  HostWorld& true_world() override { return host_->world(); }
  void start_measuring() override {
    SimulatedNetcode::start_measuring();
    host_->take_ledgers();
    host_->rewind_counts() = {};
  }
  void finish() override {
    gather_from_slices();
    ledgers_ = host_->take_ledgers();
    for (std::uint32_t player = 0; player < players_.size(); ++player)
      if (players_[player].session) events_.player_left(player, scenario_.measured.until_ns);
    events_.finish();
    if (ClientMeasurements& first = recorder_.measurements.clients[0]; scenario_.host_plays) {
      first.is_host = true;
      first.metrics.forget_network();
    }
    recorder_.measurements.rewinds = host_->rewind_counts();
    SimulatedNetcode::finish();
  }

  template <typename Work>
  void run_as_host(const Work& work) {
    if (options_.measures_cpu_time && recorder_.measuring) [[unlikely]]
      recorder_.measurements.host_cpu_ns += cpu_time_of(work);
    else
      work();
  }

  void gather_from_slices() {
    events_.rank_corrections();
    run_as_host([&] { host_->take_arrivals(); });
  }

  [[gnu::noinline]] void run_in_time_order(Nanos until_ns) {
    const auto enqueue = [&](std::uint32_t player) {
      if (const Nanos due_ns = next_event_ns(player); due_ns < until_ns) due_events_.emplace(due_ns, player);
    };
    for (std::uint32_t player = 0; player < players_.size(); ++player) enqueue(player);
    while (!due_events_.empty()) {
      const auto [due_ns, player] = due_events_.top();
      due_events_.pop();
      run_event(player, due_ns);
      enqueue(player);
    }
  }

  // A client takes a turn only when it must, and then runs as far as it may. That makes better use of the CPU cache.
  void run_player_until(std::uint32_t player, Nanos until_ns) {
    PlayerSlot& slot = players_[player];
    const Nanos meets_host_ns = std::min(match_.second_end_ns(), next_world_event_ns());
    if (until_ns >= meets_host_ns || until_ns - slot.client_reached_ns > slot.leeway.lag_ns) {
      if (slot.session && slot.session->client->entity_count() * players_.size() >= kEntitiesInCache) {
        slot.session->client->warm_cache();
        events_.warm_cache(player);
      }
      slot.client_reached_ns = until_ns;
      if (slot.session && slot.leeway.lead_ns > 0) {
        const Nanos ahead_ns = std::min(host_->next_send_ns() + slot.leeway.down_ns, until_ns + slot.leeway.lead_ns);
        slot.client_reached_ns = std::max(until_ns, std::min(ahead_ns, meets_host_ns));
        run_client_until(player, slot.client_reached_ns);
      } else {
        for (Nanos due_ns = next_event_ns(player); due_ns < until_ns; due_ns = next_event_ns(player))
          run_event(player, due_ns);
      }
    }
    for (Nanos due_ns = slot.route.links.up.next_arrival_ns(); due_ns < until_ns;
         due_ns = slot.route.links.up.next_arrival_ns())
      deliver(player, Direction::kUp, due_ns);
  }

  /// Runs only the client's side. The player must have a lead, and so has no hitch and no transport that resends.
  void run_client_until(std::uint32_t player, Nanos until_ns) {
    const Link& down = players_[player].route.links.down;
    Client& client = *players_[player].session->client;
    while (std::min(down.next_arrival_ns(), client.next_wake_ns()) < until_ns)
      if (down.next_arrival_ns() <= client.next_wake_ns())
        deliver(player, Direction::kDown, down.next_arrival_ns());
      else
        client.wake(client.next_wake_ns());
  }

  /// The first time at or after `time_ns` at which the receiver of this direction is not frozen by a hitch.
  Nanos reads_at_ns(std::uint32_t player, Direction direction, Nanos time_ns) const {
    return direction == Direction::kUp ? first_time_outside(scenario_.host_hitches, time_ns)
                                       : unfrozen_at_ns(player, time_ns);
  }

  void read_waiting_messages(std::uint32_t player, Direction direction, Nanos now_ns) {
    Unread& unread = players_[player].session->unread[direction];
    for (; !unread.messages.empty(); unread.messages.pop_front())
      read(player, direction, now_ns, unread.messages.front());
    unread.since_ns = kNever;
  }

  /// Passes a reassembled message to the host or to the client.
  void read(std::uint32_t player, Direction direction, Nanos now_ns, Bytes message) {
    events_.packet_read(player, direction, players_[player].route.newest_sent_ns[direction], now_ns);
    if (direction == Direction::kUp)
      host_->receive(player, now_ns, message);
    else
      players_[player].session->client->receive(now_ns, message);
  }

  void join(std::uint32_t player, Nanos now_ns) {
    PlayerSlot& slot = players_[player];
    if (slot.session) return;
    const auto end = [&](Direction sends) { return Endpoint(scenario_.transport, sends, slot.route.wires[sends]); };
    slot.session = std::make_unique<Session>(Session{BothWays<Endpoint>{end(Direction::kDown), end(Direction::kUp)}});
    network_.set_joined(player, now_ns);
    slot.route.links.down.address_to(slot.route.links.down.plan().rebinds_until(now_ns));
    events_.player_joined(player, now_ns);
    slot.session->client = host_->join(player, now_ns, slot.session->ends);
  }

  void leave(std::uint32_t player, Nanos now_ns) {
    host_->leave(player);
    events_.player_left(player, now_ns);
    players_[player].session.reset();
    network_.set_joined(player, kNever);
  }

  Nanos next_world_event_ns() const {
    return next_world_event_ < world_events_.size() ? world_events_[next_world_event_].window.from_ns : kNever;
  }

  // A rebind resets a TCP connection, and the player then joins again.
  void run_world_events(Nanos now_ns) {
    using enum EventType;
    while (next_world_event_ns() <= host_->next_tick_ns()) {
      const Event& event = world_events_[next_world_event_++];
      for (const std::uint32_t player : event.players) {
        if (event.type != kJoin && !players_[player].session) continue;
        if (event.type == kLeave || event.type == kRebind) leave(player, now_ns);
        if (event.type == kJoin || event.type == kRebind) join(player, now_ns);
        if (event.type == kDisplace) host_->world().displace(player, event.by);
      }
    }
  }

  ThreadTeam team_;
  HostedEvents events_;
  std::unique_ptr<Host> host_;
  std::vector<PlayerSlot> players_;
  std::vector<Event> world_events_;  ///< The events that change the host's world, at its first tick at or after each.
  std::size_t next_world_event_ = 0;
  using DueEvent = std::pair<Nanos, std::uint32_t>;  ///< A time and a player.
  std::priority_queue<DueEvent, std::vector<DueEvent>, std::greater<>> due_events_;
};

}  // namespace

std::unique_ptr<SimulatedNetcode> make_hosted_netcode(Match& match, MatchOptions options) {
  return std::make_unique<HostedNetcode>(match, std::move(options));
}

}  // namespace netplay
