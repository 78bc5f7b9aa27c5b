#include "harness/observer/frame_observer.h"
#include "netem/base/prefetch.h"

namespace netplay {
namespace {

/// An entity that the client knows to have despawned misses no update while it is still drawn.
Nanos known_until_ns(const Frame& frame, const DrawnEntity& drawn) {
  return drawn.exists ? drawn.newest_ns : frame.newest_snapshot_ns;
}

}  // namespace

FrameObserver::FrameObserver(Recorder& recorder, ViewComparer& views, const Protocol& protocol)
    : recorder_(recorder),
      views_(views),
      protocol_(protocol),
      owner_paths_(recorder.scenario.player_count(), TimedPath(30 * kSecond)),
      viewers_(recorder.scenario.player_count()) {
  for (std::uint32_t player = 0; player < recorder.scenario.player_count(); ++player)
    clocks_.emplace_back(recorder.seed, player, recorder.scenario.group_of(player).clock_skew);
}

void FrameObserver::tick_finished(std::int64_t tick, const EntityTable& table) {
  truth_.record(tick, table);
  inputs_.tick_finished(tick);
  catch_up();
}

void FrameObserver::catch_up() {
  for (std::uint32_t player = 0; player < viewers_.size(); ++player) {
    for (const auto& [time_ns, position] : viewers_[player].own_positions)
      owner_paths_[player].record(time_ns, position);
    viewers_[player].own_positions.clear();
  }
  for (Viewer& viewer : viewers_) measure_deferred(viewer.deferred);
}

void FrameObserver::measure_deferred(Ring<Sample>& deferred) {
  for (; !deferred.empty(); deferred.pop_front()) {
    const Sample& sample = deferred.front();
    // If the owner has left, its path will never reach this moment, so stop waiting after 2 s.
    const bool abandoned = sample.by_owner && !truth_.is_future(sample.moment_ns + 2 * kSecond);
    if (!lacks_truth_yet(sample))
      compare_with_truth(sample);
    else if (!abandoned)
      break;
  }
}

void FrameObserver::frame_drawn(std::uint32_t player, Nanos now_ns, const Frame& frame) {
  if (!frame.snapshots) {
    recorder_.metrics(player).ratio("frames_unbuffered").count(true);
    recorder_.metrics(player).ratio("frames_frozen").count(true);
    recorder_.timeline(player).unbuffered.count(true);
    return;
  }
  measure_lag_and_error_of_relayed_players(player, now_ns, frame);
  const std::size_t relayed = frame.relayed.size();
  const std::size_t weight = frame.snapshot_weight;
  if (weight > 0) count_playback(player, now_ns - frame.snapshots->moment_ns, frame.snapshots->playback, weight);
  if (relayed == frame.seen.size()) return;
  if (recorder_.scenario.snapshots.oversize == Oversize::kSplit) count_missing_parts(player, frame, relayed, weight);
  measure_host_entities(player, now_ns, frame, relayed);
}

[[gnu::noinline]] void FrameObserver::count_missing_parts(std::uint32_t player, const Frame& frame, std::size_t first,
                                                          std::size_t weight) {
  const Playback playback = frame.snapshots->playback;
  const Nanos moment_ns = frame.snapshots->moment_ns;
  double entities = 0;
  double unbuffered = 0;
  double frozen = 0;
  for (std::size_t index = first; index < frame.drawn.size(); ++index) {
    if (!frame.drawn[index].exists || frame.drawn[index].is_far ||
        !protocol_.sends_position_always(protocol_.schema.kind_of_slot[frame.seen[index].slot]))
      continue;
    const Nanos past_ns = moment_ns - frame.drawn[index].newest_ns;
    entities += 1;
    unbuffered += playback == Playback::kInterpolating && past_ns > 0 ? 1 : 0;
    frozen += playback != Playback::kStale && past_ns > recorder_.scenario.interpolation.max_extrapolation_ns ? 1 : 0;
  }
  if (entities == 0 || weight == 0) return;
  entities /= static_cast<double>(weight);
  recorder_.metrics(player).ratio("frames_unbuffered").amount += unbuffered / entities;
  recorder_.metrics(player).ratio("frames_frozen").amount += frozen / entities;
  recorder_.timeline(player).unbuffered.amount += unbuffered / entities;
}

void FrameObserver::count_playback(std::uint32_t player, Nanos lag_ns, Playback playback, std::size_t weight) {
  MetricSet& metrics = recorder_.metrics(player);
  const auto frames = static_cast<double>(weight);
  views_.add_view_lag(player, lag_ns, weight);
  metrics.ratio("frames_unbuffered").count(playback != Playback::kInterpolating, frames);
  metrics.ratio("frames_frozen").count(playback == Playback::kStale, frames);
  recorder_.timeline(player).unbuffered.count(playback != Playback::kInterpolating, frames);
}

void FrameObserver::measure_lag_and_error_of_relayed_players(std::uint32_t player, Nanos now_ns, const Frame& frame) {
  for (std::size_t index = 0; index < frame.relayed.size(); ++index) {
    const DrawnEntity& drawn = frame.drawn[index];
    if (!drawn.exists) continue;
    const LocalClock& owner_clock = clocks_[frame.seen[index].slot];
    const Nanos moment_ns = owner_clock.true_time_of(frame.relayed[index].moment_ns);
    if (drawn.is_far)
      views_.add_view_lag(player, now_ns - moment_ns, 1);
    else
      count_playback(player, now_ns - moment_ns, frame.relayed[index].playback, 1);
    const Nanos newest_ns = owner_clock.true_time_of(drawn.newest_ns);
    recorder_.metrics(player).histogram("input_to_screen").add(to_millis(now_ns - std::min(moment_ns, newest_ns)));
    Sample sample{player, frame.seen[index], true, moment_ns, now_ns - newest_ns, std::nullopt};
    if (frame.relayed[index].playback == Playback::kStale) record_age_now(sample);
    measure_or_defer(sample);
  }
}

void FrameObserver::measure_host_entities(std::uint32_t player, Nanos now_ns, const Frame& frame, std::size_t first) {
  const Nanos moment_ns = frame.snapshots->moment_ns;
  const std::optional<GroundTruth::Between> between = truth_.is_future(moment_ns) ? std::nullopt : truth_.at(moment_ns);
  if (first == 0) measure_input_to_screen(player, now_ns, frame);
  for (std::size_t index_of_kind = 0; first < frame.seen.size(); first = frame.kind_ends[index_of_kind++]) {
    const Kind& kind = protocol_.schema.kinds[index_of_kind];
    const std::size_t end = frame.kind_ends[index_of_kind];
    if (first == end || kind.is_drawn_ahead || kind.is_static()) continue;
    const bool rotates = kind.rotation_field.has_value();
    // What freezes a frame often stops the players too, and a frozen host stops everything. So rest is no excuse.
    const bool has_age_of_all =
        frame.snapshots->playback == Playback::kStale &&
        (index_of_kind == 0 || first_time_outside(recorder_.scenario.host_hitches, now_ns) > now_ns);
    if (between && !rotates && !has_age_of_all) {
      measure_kind(player, now_ns, frame, *between, first, end);
      continue;
    }
    for (std::size_t index = first; index < end; ++index) {
      Sample sample{player,
                    frame.seen[index],
                    false,
                    moment_ns,
                    now_ns - known_until_ns(frame, frame.drawn[index]),
                    rotates ? std::optional(frame.rotations[index]) : std::nullopt};
      if (has_age_of_all) record_age_now(sample);
      measure_or_defer(sample);
    }
  }
}

// This loop is the hottest of a large match, so it records the errors in batches that have the same update age.
void FrameObserver::measure_kind(std::uint32_t player, Nanos now_ns, const Frame& frame, GroundTruth::Between between,
                                 std::size_t first, std::size_t end) {
  const Seen* const seen = frame.seen.data();
  const DrawnEntity* const drawn = frame.drawn.data();
  if (protocol_.schema.slot_count() > kSlotsInCache) {
    for (const Seen& each : frame.seen.subspan(first, end - first)) {
      load_into_cache(&between.earlier[each.slot]);
      load_into_cache(&between.later[each.slot]);
    }
  }
  const std::uint8_t kind = protocol_.schema.kind_of_slot[seen[first].slot];
  const double step_m = protocol_.schema.kinds[kind].position.coarsest_step();
  std::array<double, 128> errors_m;  // NOLINT(cppcoreguidelines-pro-type-member-init): filled before it is read.
  for (std::size_t index = first; index < end;) {
    const Nanos newest_ns = known_until_ns(frame, drawn[index]);
    std::size_t count = 0;
    for (const std::size_t last = std::min(end, index + errors_m.size());
         index < last && known_until_ns(frame, drawn[index]) == newest_ns; ++index) {
      const Placement& earlier = between.earlier[seen[index].slot];
      const Placement& later = between.later[seen[index].slot];
      const ViewComparer::Truth truth{earlier.position, later.position, between.fraction};
      if (earlier.generation != seen[index].generation || later.generation != seen[index].generation) continue;
      const double error_m = distance(seen[index].position, truth.position());
      if (ViewComparer::is_sampled(seen[index].has_moved, truth, error_m, step_m)) errors_m[count++] = error_m;
    }
    views_.add_errors(player, kind, now_ns - newest_ns, std::span(errors_m).first(count));
  }
}

void FrameObserver::measure_input_to_screen(std::uint32_t player, Nanos now_ns, const Frame& frame) {
  std::size_t& watched = viewers_[player].sampled_player_index;
  ++watched;
  if (watched >= frame.seen.size() || !frame.seen[watched].is_player) watched = 0;
  if (!frame.seen[watched].is_player) return;
  const Nanos moment_ns = frame.snapshots->moment_ns;
  const Nanos newest_ns = frame.drawn[watched].newest_ns;  // An extrapolated player shows no input after this.
  const Nanos shown_ns = protocol_.schema.player().is_drawn_ahead ? newest_ns : std::min(moment_ns, newest_ns);
  if (const std::optional<Nanos> age_ns = inputs_.age_ns(frame.seen[watched].slot, shown_ns, now_ns))
    recorder_.metrics(player).histogram("input_to_screen").add(to_millis(*age_ns));
}

void FrameObserver::record_age_now(Sample& sample) {
  KindSamples& samples =
      recorder_.measurements.clients[sample.viewer].kinds[protocol_.schema.kind_of_slot[sample.seen.slot]];
  samples.update_age_ms.add(to_millis(*std::exchange(sample.age_ns, std::nullopt)));
}

bool FrameObserver::lacks_truth_yet(const Sample& sample) const {
  return sample.by_owner ? owner_paths_[sample.seen.slot].is_future(sample.moment_ns)
                         : truth_.is_future(sample.moment_ns);
}

[[gnu::noinline]] void FrameObserver::measure_or_defer(const Sample& sample) {
  constexpr std::size_t kMaxDeferred = std::size_t{1} << 20U;
  if (!lacks_truth_yet(sample))
    compare_with_truth(sample);
  else if (Ring<Sample>& deferred = viewers_[sample.viewer].deferred; deferred.size() * viewers_.size() < kMaxDeferred)
    deferred.push_back(sample);
  else
    ++recorder_.count(sample.viewer, Count::kUnmeasured);
}

[[gnu::noinline]] void FrameObserver::compare_with_truth(const Sample& sample) {
  const std::uint32_t slot = sample.seen.slot;
  const auto compare = [&](const ViewComparer::Truth& truth) {
    views_.draw(sample.viewer, protocol_.schema.kind_of_slot[slot], sample.age_ns, sample.seen.position,
                sample.seen.has_moved, truth, protocol_.schema.kind_at(slot).position.coarsest_step());
  };
  if (const auto segment = sample.by_owner ? owner_paths_[slot].segment_at(sample.moment_ns) : std::nullopt) {
    compare({segment->earlier.position, segment->later.position, segment->fraction});
    return;
  }
  const std::optional<GroundTruth::Between> between = sample.by_owner ? std::nullopt : truth_.at(sample.moment_ns);
  if (!between) {
    ++recorder_.count(sample.viewer, Count::kUnmeasured);
    return;
  }
  const Placement& earlier = between->earlier[slot];
  const Placement& later = between->later[slot];
  if (earlier.generation != sample.seen.generation || later.generation != sample.seen.generation) return;
  compare({earlier.position, later.position, between->fraction});
  if (sample.rotation && (earlier.position != later.position || sample.seen.has_moved)) {
    const double radians = radians_between(*sample.rotation, truth_.rotation(*between, slot));
    recorder_.metrics(sample.viewer).histogram("remote_rotation_error").add(radians / kRadiansPerDegree);
  }
}

}  // namespace netplay
