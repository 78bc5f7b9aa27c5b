#include "harness/match/drivers.h"

namespace netplay {

std::unique_ptr<SimulatedNetcode> make_simulated_netcode(Match& match, MatchOptions options) {
  call_site().start_run(match.recorder.seed);
  return (match.recorder.scenario.has(kHasHost) ? make_hosted_netcode : make_peer_netcode)(match, std::move(options));
}

Measurements run_in_virtual_time(const Scenario& scenario, std::uint64_t seed, const MatchOptions& options,
                                 const OnProgress& on_progress) {
  Match match(scenario, seed, options.tap, options.journal);
  return match.play(*make_simulated_netcode(match, options), on_progress);
}

void SimulatedNetcode::deliver(std::uint32_t connection, Direction direction, Nanos now_ns) {
  Network::Route& route = network_.route(connection);
  const Packet& packet = route.links[direction].deliver();
  // A packet that was sent before the player last joined is dropped, as it would be by a closed socket.
  if (packet.sent_ns < route.opened_ns) return;
  route.newest_sent_ns[direction] = std::max(route.newest_sent_ns[direction], packet.sent_ns);
  // A host follows its client to a new address as soon as a packet comes from there. Peers never do.
  Link& down = route.links.down;
  if (direction == Direction::kUp && !down.plan().rebinds_ns.empty() && scenario_.authority != Authority::kPeers)
    down.address_to(down.plan().rebinds_until(route.newest_sent_ns.up));
  if (options_.carrier)
    options_.carrier(connection, direction, packet.bytes());
  else
    arrive(connection, direction, now_ns, packet.bytes());
}

void SimulatedNetcode::require_finite_state() {
  if (const std::string& place = true_world().out_of_range().first_non_finite; !place.empty())
    throw OutsideError("the game's state is not a number, so nothing can be measured: {} of seed {}", place,
                       recorder_.seed);
}

void SimulatedNetcode::start_measuring() {
  ledgers_.down.clear();
  ledgers_.up.clear();
  true_world().game().measure_into(recorder_.measurements.game_metrics);
  travel_before_due_ = true_world().travel();
}

void SimulatedNetcode::close_second(Window second) {
  require_finite_state();
  if (second.until_ns <= scenario_.movement_due_from_ns()) travel_before_due_ = true_world().travel();
}

void SimulatedNetcode::finish() {
  Measurements& measurements = recorder_.measurements;
  network_.finish();
  true_world().game().measure_into({});
  recorder_.count(0, Count::kValuesClamped) = true_world().out_of_range().count;
  measurements.first_clamped = true_world().out_of_range().first;
  const PlayerTravel& travel = true_world().travel();
  if (travel.intended_m >= kMinTravelMetres)
    measurements.movement_rounded_away_m = {travel.rounded_away_m, travel.intended_m};
  measurements.has_player_moved = scenario_.should_players_walk()
                                      ? travel.moves_on_ground > travel_before_due_.moves_on_ground
                                      : travel.moves > travel_before_due_.moves;
  for (const Direction direction : kDirections) {
    const TrafficCounts& traffic = measurements.traffic[direction];
    Ledger& ledger = measurements.ledgers[direction] = ledgers_[direction];
    count_field_bits(ledger, protocol_.input_label, scenario_.schema.input, scenario_.schema.input.all_fields,
                     ledger.commands());
    ledger.subtract_unsent(8 * traffic.waiting_bytes);
    ledger.add(Overhead::kFragmentHeaders, 8 * traffic.fragment_header_bytes);
    ledger.add(Overhead::kResent, 8 * traffic.resent_bytes);
    ensure(ledger.total_bits() == 8 * traffic.payload_bytes, "every bit of payload has a name");
  }
}

}  // namespace netplay
