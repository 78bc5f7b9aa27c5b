#include "harness/live/live_relays.h"

namespace netplay {
namespace {

std::string port_text(const Address& address) { return std::to_string(address.ip_port().port); }

}  // namespace

LiveRelays::LiveRelays(EventLoop& loop, const Scenario& scenario, const LiveGame& game, Network& network)
    : loop_(loop), scenario_(scenario), game_(game), network_(network) {
  const auto reserve_port = [&] { return reserved_ports_.emplace_back(loop, game.protocols).number(); };
  for (std::uint32_t player = 0; player < scenario.player_count(); ++player) {
    if (game.has_peers) {
      peer_addresses_.emplace_back(scenario.player_count())[player] = Address::parse(std::to_string(reserve_port()));
    } else {
      listeners_.emplace_back(
          loop, Address::loopback(false), game.protocols, counts_,
          [this, player](const Address& /*from*/) { return relays_.empty() ? nullptr : &relays_[player]; });
    }
  }
  if (!game.has_peers) server_port_ = game.server_address ? game.server_address->ip_port().port : reserve_port();
}

Named<std::string> LiveRelays::placeholders_for(std::optional<std::uint32_t> player) const {
  Named<std::string> values{{"host", "127.0.0.1"}};
  if (player) values.add("player", std::to_string(*player));
  if (player && game_.has_peers) {
    values.add("port", port_text(peer_addresses_[*player][*player]));
    values.add("peers", join(to_strings(peer_addresses_[*player], &Address::text), ","));
    return values;
  }
  values.add("port", player ? port_text(listeners_[*player].address()) : std::to_string(server_port_));
  values.add("server_port", std::to_string(server_port_));
  return values;
}

void LiveRelays::start(const Address& server, ProgramClock* virtual_clock,
                       const std::function<void(std::uint32_t, const Forwarded&)>& on_forwarded) {
  for (std::uint32_t index = 0; index < network_.connections().size(); ++index) {
    const auto& [player, peer, link] = network_.connections()[index];
    Relay& relay = relays_.emplace_back(RelaySetup{.loop = loop_,
                                                   .transport = scenario_.transport,
                                                   .route = network_.route(index),
                                                   .server = peer ? peer_addresses_[*peer][*peer] : server,
                                                   .counts = counts_,
                                                   .receivers = {.down = program_of(player), .up = program_of(peer)},
                                                   .on_forwarded = std::bind_front(on_forwarded, index),
                                                   .virtual_clock = virtual_clock});
    if (!peer) continue;
    const Address any_port = Address::loopback(false);
    const BothWays<Address> stand_ins = relay.join_peers(peer_addresses_[player][player], {any_port, any_port});
    peer_addresses_[player][*peer] = stand_ins.down;
    peer_addresses_[*peer][player] = stand_ins.up;
  }
}

Nanos LiveRelays::run_due() {
  const Nanos now_ns = loop_.now_ns();
  Nanos due_ns = kNever;
  for (Relay& relay : relays_) {
    if (relay.next_due_ns() <= now_ns) relay.run_due();
    due_ns = std::min(due_ns, relay.next_due_ns());
  }
  return due_ns;
}

void LiveRelays::look_for_callers(std::uint32_t player) {
  if (player < listeners_.size()) listeners_[player].look_for_callers();
}

std::uint64_t LiveRelays::close() {
  for (const RelayListener& listener : listeners_) counts_.missed += listener.datagrams_missed();
  relays_.clear();
  listeners_.clear();
  reserved_ports_.clear();
  return counts_.turned_away + counts_.unsent + counts_.missed;
}

}  // namespace netplay
