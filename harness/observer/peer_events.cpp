#include "harness/observer/peer_events.h"

namespace netplay {

PeerEvents::PeerEvents(Recorder& recorder, const WorldListener& listener)
    : recorder_(recorder), truth_(scenario_, recorder.seed, &listener) {
  const std::uint32_t peers = scenario_.player_count();
  const std::int64_t last_neutral_tick = scenario_.rollback.input_delay_ticks - 1;
  peers_.assign(peers, {last_neutral_tick, std::vector(peers, last_neutral_tick),
                        std::vector(peers, scenario_.measured.from_ns)});
  for (std::uint32_t peer = 0; peer < peers; ++peer) observer_.join(peer, 0);
}

PeerEvents::TrueTick& PeerEvents::true_tick_at(std::int64_t tick) {
  while (oldest_tick_ + std::ssize(true_ticks_) <= tick) {
    TrueTick& added = true_ticks_.recycle_back();
    refill(added.inputs, neutral_inputs_.data(), neutral_inputs_.size());
    added.sampled_ns.resize(peers_.size());
  }
  return true_ticks_[static_cast<std::size_t>(tick - oldest_tick_)];
}

void PeerEvents::packet_read(std::uint32_t sender, std::uint32_t receiver, Nanos sent_ns, Nanos now_ns) {
  observer_.waits(receiver).note_packet(Direction::kDown, sent_ns, now_ns);
  observer_.waits(sender).note_packet(Direction::kUp, sent_ns, now_ns);
  end_silence(sender, receiver, now_ns);
}

void PeerEvents::end_silence(std::uint32_t sender, std::uint32_t receiver, Nanos now_ns) {
  Nanos& heard_ns = peers_[receiver].heard_ns[sender];
  if (now_ns < heard_ns) return;
  const double gap_ms = to_millis(now_ns - std::exchange(heard_ns, now_ns));
  recorder_.metrics(receiver).silence(Direction::kDown).add(gap_ms);
  recorder_.metrics(sender).silence(Direction::kUp).add(gap_ms);
}

void PeerEvents::timed_out(std::uint32_t sender, std::uint32_t receiver, Nanos since_ns, std::uint32_t dropped_peer) {
  Faults& faults = recorder_.measurements.faults;
  if (faults.disconnected_peer) return;
  faults.disconnected_peer = dropped_peer;
  const double seconds = to_seconds(since_ns - scenario_.measured.from_ns);
  faults.disconnection = fmt::format("Peer {} last heard from peer {} at {:.1f} s{} of seed {}", receiver, sender,
                                     seconds, seconds < 0 ? ", in the warm-up" : "", recorder_.seed);
}

void PeerEvents::input_sampled(std::uint32_t peer, Nanos now_ns, const double* input) {
  TrueTick& real = true_tick_at(++peers_[peer].sampled_tick);
  std::copy_n(input, schema_.input.value_count, &real.inputs[std::size_t{peer} * schema_.input.value_count]);
  real.sampled_ns[peer] = now_ns;
}

void PeerEvents::tick_advanced(std::uint32_t peer, Nanos now_ns, const PeerWorld& world, const Vec3& smoothing_offset) {
  PeerState& peer_state = peers_[peer];
  observer_.tick(peer, false);
  observer_.commands(peer).predict({peer_state.confirmed_tick + 1 + std::ssize(peer_state.predictions), now_ns,
                                    world.table().placements()[peer].position, 0,
                                    std::span(world.table().values(peer), schema_.player().layout.value_count)});
  FirstPrediction& prediction = peer_state.predictions.recycle_back();
  prediction.made_ns = now_ns;
  refill(prediction.placements, world.table().placements().data(), schema_.slot_count());
  prediction.outcomes.assign(world.outcomes().begin(), world.outcomes().end());
  prediction.smoothing_offset = smoothing_offset;
}

void PeerEvents::rolled_back(std::uint32_t peer, Nanos now_ns, std::int64_t depth, const WorldState& before,
                             const WorldState& after) {
  if (!recorder_.measuring) return;
  observer_.rollback(peer, now_ns, depth);
  for (std::uint32_t slot = 0; slot < schema_.slot_count(); ++slot) {
    if (!both_have_positions(before.placements[slot], after.placements[slot])) continue;
    const double moved_m = distance(before.placements[slot].position, after.placements[slot].position);
    if (slot != peer) {
      observer_.correct_other(peer, schema_.kind_of_slot[slot], moved_m);
      continue;
    }
    const Layout& layout = schema_.player().layout;
    const std::size_t first = truth_.table().first_value(peer);
    observer_.correct(peer, moved_m, layout.differing_fields(&before.values[first], &after.values[first], 0.5));
    if (!is_correction(moved_m)) continue;
    const Field* field = layout.first_difference(&before.values[first], &after.values[first]);
    worst_moments_.corrected(peer, now_ns, after.placements[slot].position - before.placements[slot].position,
                             Cause::kWorld, field->spec.name);
  }
}

void PeerEvents::tick_confirmed(std::uint32_t peer, Nanos now_ns, const WorldState& state) {
  PeerState& peer_state = peers_[peer];
  const std::int64_t tick = ++peer_state.confirmed_tick;
  TrueTick& real = true_tick_at(tick);
  if (tick > last_simulated_tick_) {
    truth_.simulate(last_simulated_tick_ = tick, real.inputs.data(), false);
    truth_.save_into(real.state, false);
    real.outcomes.assign(truth_.outcomes().begin(), truth_.outcomes().end());
  }
  if (const std::string flaw = peer_state.is_desynced ? "" : describe_difference(state, real.state); !flaw.empty()) {
    peer_state.is_desynced = true;
    std::string& first = recorder_.measurements.faults.desync;
    if (first.empty()) first = fmt::format("peer {} at tick {} of seed {}, in {}", peer, tick, recorder_.seed, flaw);
  }
  observer_.commands(peer).apply(
      {tick, now_ns, real.state.placements[peer].position, 0,
       std::span(real.state.values).subspan(truth_.table().first_value(peer), schema_.player().layout.value_count)});
  observer_.commands(peer).close_through(tick);
  observer_.waits(peer).note_command(peer_state.predictions.front().made_ns, now_ns);
  if (recorder_.measuring) measure_prediction(peer, peer_state.predictions.front(), real);
  peer_state.predictions.pop_front();
  drop_finished_ticks();
}

std::string PeerEvents::describe_difference(const WorldState& state, const WorldState& real) const {
  for (std::uint32_t slot = 0; slot < schema_.slot_count(); ++slot) {
    const bool exists = real.placements[slot].generation != 0;
    if (exists != (state.placements[slot].generation != 0))
      return fmt::format("{}, which should {}exist", schema_.name_of(slot), exists ? "" : "not ");
    const double* held = &state.values[truth_.table().first_value(slot)];
    const double* expected = &real.values[truth_.table().first_value(slot)];
    const Field* field = exists ? schema_.kind_at(slot).layout.first_difference(held, expected) : nullptr;
    if (field == nullptr) continue;
    std::uint32_t value = field->first_value;
    while (held[value] == expected[value]) ++value;
    return fmt::format("{}, which is {} and should be {}", schema_.name_of(slot, field, value - field->first_value),
                       std::isnan(held[value]) ? "NaN" : fmt::format("{:.17g}", held[value]),
                       fmt::format("{:.17g}", expected[value]));
  }
  return "";
}

void PeerEvents::measure_prediction(std::uint32_t peer, const FirstPrediction& prediction, const TrueTick& real) {
  ClientMeasurements& client = recorder_.measurements.clients[peer];
  client.has_confirmed = true;
  for (std::uint32_t slot = 0; slot < schema_.slot_count(); ++slot) {
    const Placement& truth = real.state.placements[slot];
    if (slot == peer || !both_have_positions(prediction.placements[slot], truth)) continue;
    client.kinds[schema_.kind_of_slot[slot]].prediction_error_m.add(
        distance(prediction.placements[slot].position, truth.position));
  }
  const Vec3& predicted = prediction.placements[peer].position;
  const Vec3& truth = real.state.placements[peer].position;
  for (std::uint32_t player = 0; player < peers_.size(); ++player)
    recorder_.add_effects(peer, prediction.outcomes[player].effects, real.outcomes[player].effects);
  if (const std::optional<std::uint32_t>& victim = prediction.outcomes[peer].victim)
    client.metrics.ratio("hits_confirmed").count(victim == real.outcomes[peer].victim);
  if (worst_moments_.takes_point_at(peer, prediction.made_ns))
    worst_moments_.add_point(peer, {prediction.made_ns, truth, predicted, predicted + prediction.smoothing_offset});
}

void PeerEvents::peer_frame_drawn(std::uint32_t peer, Nanos now_ns, std::span<const std::int64_t> shown_ticks,
                                  const Vec3& smoothing_offset) {
  MetricSet& metrics = recorder_.metrics(peer);
  if (recorder_.measuring) metrics.histogram("smoothing_offset").add(length(smoothing_offset));
  for (std::uint32_t player = 0; player < peers_.size(); ++player) {
    Histogram& delays_ms = metrics.histogram(player == peer ? Metric("input_response") : Metric("input_to_screen"));
    for (std::int64_t& shown = peers_[peer].shown_ticks[player]; shown < shown_ticks[player];) {
      const Nanos sampled_ns = true_tick_at(++shown).sampled_ns[player];
      if (recorder_.measuring) delays_ms.add(to_millis(now_ns - sampled_ns));
    }
  }
}

void PeerEvents::drop_finished_ticks() {
  const auto has_passed = [&](const PeerState& peer_state) {
    return peer_state.has_left ||
           (peer_state.confirmed_tick >= oldest_tick_ && std::ranges::min(peer_state.shown_ticks) >= oldest_tick_);
  };
  for (; std::ranges::all_of(peers_, has_passed); ++oldest_tick_) true_ticks_.pop_front();
}

void PeerEvents::player_left(std::uint32_t peer, Nanos now_ns) {
  peers_[peer].has_left = true;
  for (std::uint32_t other = 0; other < peers_.size(); ++other) {
    if (peers_[other].has_left) continue;
    end_silence(other, peer, now_ns);
    end_silence(peer, other, now_ns);
    peers_[other].shown_ticks[peer] = kNever;
  }
  const double seconds = to_seconds(length_of({scenario_.measured.from_ns, now_ns}));
  ClientMeasurements& client = recorder_.measurements.clients[peer];
  client.metrics.ratio("game_speed").base = seconds * scenario_.rates.tick_hz;
  // A peer that never confirmed a tick gets no value for these metrics, since 0 would look like a good result.
  if (client.has_confirmed) client.metrics.ratio("rollback_rate").base = seconds;
  if (client.has_confirmed || peers_[peer].is_desynced) client.metrics.ratio("desyncs").count(peers_[peer].is_desynced);
  observer_.leave(peer, now_ns);
}

void PeerEvents::finish() {
  for (std::uint32_t peer = 0; peer < peers_.size(); ++peer)
    if (!peers_[peer].has_left) player_left(peer, scenario_.measured.until_ns);
  observer_.finish_waits(true);
  observer_.finish();
}

}  // namespace netplay
