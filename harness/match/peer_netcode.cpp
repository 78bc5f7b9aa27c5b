#include <numeric>

#include "harness/match/simulated_netcode.h"
#include "harness/observer/peer_events.h"
#include "harness/peer/peer.h"
#include "netem/os/resources.h"

namespace netplay {
namespace {

/// A full mesh of peers. Any peer can affect another at any time, so all events run in global time order.
class PeerNetcode final : public SimulatedNetcode {
 public:
  PeerNetcode(Match& match, MatchOptions options)
      : SimulatedNetcode(match, std::move(options)),
        events_(recorder_, options_.world_listener),
        ends_of_peer_(scenario_.player_count()),
        due_ns_(scenario_.player_count()),
        has_left_(scenario_.player_count()) {
    const std::uint32_t peers = scenario_.player_count();
    std::vector<std::vector<Endpoint*>> endpoints(peers, std::vector<Endpoint*>(peers));
    for (std::uint32_t index = 0; index < network_.connections().size(); ++index) {
      const Connection& connection = network_.connections()[index];
      Network::Route& route = network_.route(index);
      for (const Direction receives : kDirections) {
        const Direction sends = opposite(receives);
        const std::uint32_t own = connection.receiver(receives).value_or(0);
        const std::uint32_t other = connection.receiver(sends).value_or(0);
        PeerEnd& end =
            ends_.emplace_back(PeerEnd{index, receives, own, other, route.links[receives], route.links[sends],
                                       Endpoint(scenario_.transport, sends, route.wires[sends])});
        end.incoming.address_to(0);
        // Peers complete a handshake before a match, so the link's delay does not count toward the first timeout.
        restart_timeout(end, scenario_.longest_delay_ns);
        ends_of_peer_[own].push_back(&end);
        endpoints[own][other] = &end.endpoint;
      }
    }
    for (std::uint32_t peer = 0; peer < peers; ++peer) {
      peers_.emplace_back(protocol_, recorder_.seed, peer, endpoints[peer], ledgers_.up, events_);
      network_.set_joined(peer, 0);
    }
  }

  Nanos next_event_ns(std::uint32_t peer) const override {
    if (has_left_[peer]) return kNever;
    Nanos due_ns = unfrozen_at_ns(peer, std::min(peers_[peer].next_tick_ns(), peers_[peer].next_frame_ns()));
    for (const PeerEnd* end : ends_of_peer_[peer])
      due_ns = std::min({due_ns, end->incoming.next_arrival_ns(), end->endpoint.next_wake_ns(), end->timeout_ns});
    return std::min(due_ns, leaves_ns(peer));
  }

  void run_event(std::uint32_t peer, Nanos now_ns) override {
    for (PeerEnd* end : ends_of_peer_[peer]) {
      if (end->incoming.next_arrival_ns() <= now_ns)
        deliver(end->connection, end->receives, now_ns);
      else if (end->endpoint.next_wake_ns() <= now_ns)
        end->endpoint.wake(now_ns);
      else if (end->timeout_ns <= now_ns)
        time_out(*end, now_ns);
      else
        continue;
      return;
    }
    if (leaves_ns(peer) <= now_ns)
      drop(peer, now_ns);
    else if (peers_[peer].next_tick_ns() <= now_ns)
      tick_peer(peers_[peer], now_ns);
    else
      peers_[peer].draw(now_ns);
  }

  void run_until(Nanos until_ns) override {
    for (std::uint32_t peer = 0; peer < due_ns_.size(); ++peer) due_ns_[peer] = next_event_ns(peer);
    for (auto first = std::ranges::min_element(due_ns_); *first < until_ns; first = std::ranges::min_element(due_ns_)) {
      const auto peer = static_cast<std::uint32_t>(first - due_ns_.begin());
      run_event(peer, *first);
      *first = next_event_ns(peer);
      for (const PeerEnd* end : ends_of_peer_[peer])
        due_ns_[end->other] = std::min(due_ns_[end->other], end->outgoing.next_arrival_ns());
    }
  }

  void arrive(std::uint32_t connection, Direction direction, Nanos now_ns, Bytes datagram) override {
    PeerEnd& end = ends_[2 * std::size_t{connection} + static_cast<std::size_t>(direction)];
    if (has_left_[end.own] || has_left_[end.other]) return;
    end.endpoint.receive(now_ns, datagram, [&](Bytes message) {
      // A peer only stores the inputs that it receives, so it needs no receive queue during a hitch.
      const Nanos read_ns = unfrozen_at_ns(end.own, now_ns);
      if (read_ns == now_ns)
        events_.packet_read(end.other, end.own, network_.route(connection).newest_sent_ns[direction], now_ns);
      restart_timeout(end, read_ns);
      peers_[end.own].receive(end.other, now_ns, message);
    });
  }

 private:
  /// One peer's end of one connection.
  struct PeerEnd {
    std::uint32_t connection;
    Direction receives;
    std::uint32_t own;
    std::uint32_t other;
    Link& incoming;
    Link& outgoing;
    Endpoint endpoint;
    Nanos last_received_ns = 0;
    Nanos timeout_ns = kNever;  ///< When this end gives up, unless a packet arrives first.
  };

  /// Peers have no common tick. A pause every 100 ms lets the match show its progress, and be interrupted.
  Nanos next_tick_ns() const override { return next_pause_ns_; }
  void tick(Nanos /*now_ns*/) override {
    next_pause_ns_ += 100 * kMillisecond;
    require_finite_state();
  }
  HostWorld& true_world() override { return events_.truth(); }
  void finish() override {
    events_.finish();
    // Every packet that one peer sends is received by another, so both directions have the same ledger.
    ledgers_.down = ledgers_.up;
    SimulatedNetcode::finish();
  }

  Nanos leaves_ns(std::uint32_t peer) const { return scenario_.players[peer].stays[0].until_ns; }

  /// During a hitch a peer cannot time out: it checks its timer only after it resumes and reads the waiting packets.
  void restart_timeout(PeerEnd& end, Nanos since_ns) {
    end.last_received_ns = since_ns;
    if (const std::optional<Nanos>& timeout_ns = scenario_.rollback.timeout_ns)
      end.timeout_ns = unfrozen_at_ns(end.own, since_ns + *timeout_ns);
  }

  /// Each side of a broken connection would blame the other. The match goes on without the one that is cut off from
  /// more peers, or, if that is equal, the one that the scenario's events have hit.
  void time_out(const PeerEnd& end, Nanos now_ns) {
    const Nanos silent_before_ns = std::midpoint(end.last_received_ns, now_ns);
    const auto isolation_of = [&](std::uint32_t peer) {
      const auto is_silent = [&](const PeerEnd& each) {
        return (each.own == peer || each.other == peer) && !has_left_[each.own] && !has_left_[each.other] &&
               each.last_received_ns <= silent_before_ns;
      };
      const auto has_hit = [&](const Event& event) {
        return event.is_for(peer) && event.window.from_ns <= now_ns &&
               event.window.until_ns >= end.last_received_ns - scenario_.longest_delay_ns;
      };
      return std::pair(std::ranges::count_if(ends_, is_silent), std::ranges::any_of(scenario_.events, has_hit));
    };
    const std::uint32_t dropped = isolation_of(end.own) > isolation_of(end.other) ? end.own : end.other;
    events_.timed_out(end.other, end.own, end.last_received_ns, dropped);
    drop(dropped, now_ns);
  }

  void drop(std::uint32_t leaver, Nanos now_ns) {
    has_left_[leaver] = true;
    network_.set_joined(leaver, kNever);
    events_.player_left(leaver, now_ns);
    for (const PeerEnd* end : std::exchange(ends_of_peer_[leaver], {})) {
      peers_[end->other].drop(peers_[leaver]);
      std::erase_if(ends_of_peer_[end->other], [&](const PeerEnd* back) { return back->other == leaver; });
    }
    for (std::uint32_t peer = 0; peer < due_ns_.size(); ++peer) due_ns_[peer] = next_event_ns(peer);
  }

  void tick_peer(Peer& peer, Nanos now_ns) {
    if (options_.measures_cpu_time && recorder_.measuring) [[unlikely]] {
      std::int64_t depth = 0;
      const Nanos cpu_ns = cpu_time_of([&] { depth = peer.tick(now_ns); });
      recorder_.measurements.deepest_rollbacks.merge({depth, {as_number(cpu_ns), 1}});
    } else {
      peer.tick(now_ns);
    }
    peer.confirm(now_ns);
  }

  PeerEvents events_;
  std::deque<PeerEnd> ends_;  ///< Two for each connection, ordered by the direction that each receives.
  std::vector<std::vector<PeerEnd*>> ends_of_peer_;
  std::deque<Peer> peers_;
  std::vector<Nanos> due_ns_;  ///< By peer: its next event, while `run_until` runs.
  std::vector<bool> has_left_;
  Nanos next_pause_ns_ = 0;
};

}  // namespace

std::unique_ptr<SimulatedNetcode> make_peer_netcode(Match& match, MatchOptions options) {
  return std::make_unique<PeerNetcode>(match, std::move(options));
}

}  // namespace netplay
