#include "harness/observer/presence_observer.h"

#include "netem/base/sorted.h"

namespace netplay {

void PresenceObserver::tick_finished(std::int64_t tick, const EntityTable& table) {
  tick_ns_ = recorder_.scenario.rates.time_of_tick(tick);
  for (std::size_t kind = 1; kind < schema_.kinds.size(); ++kind) {
    if (std::exchange(changes_seen_[kind], table.occupant_changes(kind)) == table.occupant_changes(kind)) continue;
    for (std::uint32_t slot = schema_.kinds[kind].first_slot; slot < schema_.kinds[kind].end_slot(); ++slot) {
      Occupant& occupant = occupants_[slot];
      if (occupant.first.generation == table.generation(slot)) continue;
      if (occupant.first.generation != 0 && occupant.spawned_ns > snapshot_ns_)
        expect_short_lived(slot, occupant, table);
      occupant = {table.placements()[slot], tick_ns_};
    }
  }
}

void PresenceObserver::expect_short_lived(std::uint32_t slot, const Occupant& occupant, const EntityTable& table) {
  const double radius_m = recorder_.scenario.snapshots.interest_radius_m;
  const ExpectedEntity entity{slot, occupant.first.generation, false, {occupant.spawned_ns, tick_ns_}};
  if (!schema_.kind_at(slot).position.exists()) return;
  for (std::uint32_t player = 0; player < viewers_.size(); ++player) {
    std::optional<Viewer>& viewer = viewers_[player];
    if (!viewer || (radius_m > 0 && distance(table.position(player), occupant.first.position) > radius_m)) continue;
    viewer->expected.insert(std::ranges::upper_bound(viewer->expected, slot, {}, &ExpectedEntity::slot), entity);
    viewer->valid_until_ns = std::min(viewer->valid_until_ns, occupant.spawned_ns);
    viewer->first_end_ns = std::min(viewer->first_end_ns, tick_ns_);
    for (std::size_t index = 0; index < viewer->frames_past_snapshot.size(); ++index) {
      const auto [now_ns, moment_ns] = viewer->frames_past_snapshot[index];
      if (!entity.during.contains(moment_ns)) continue;
      recorder_.measurements.clients[player].kinds[schema_.kind_of_slot[slot]].missing.base += 1;
      count_as_missing(player, now_ns, entity);
    }
  }
}

void PresenceObserver::count_as_missing(std::uint32_t player, Nanos now_ns, const ExpectedEntity& entity) {
  KindSamples& samples = recorder_.measurements.clients[player].kinds[schema_.kind_of_slot[entity.slot]];
  samples.missing.amount += 1;
  samples.update_age_ms.add(to_millis(std::max<Nanos>(0, now_ns - entity.during.from_ns)));
}

void PresenceObserver::view_changed(std::uint32_t player, std::span<const ViewChange> changes) {
  constexpr Nanos kMaxViewLag = 30 * kSecond;  // Limits memory while a client draws nothing.
  Viewer& viewer = *viewers_[player];
  if (changes.empty() && viewer.first_end_ns == kNever) return;
  viewer.valid_until_ns = std::min(viewer.valid_until_ns, tick_ns_);
  std::vector<ExpectedEntity>& entering = entering_.of(player);
  entering.clear();
  for (const auto& [slot, generation] : changes) {
    for (auto old = std::ranges::lower_bound(viewer.expected, slot, {}, &ExpectedEntity::slot);
         old != viewer.expected.end() && old->slot == slot; ++old) {
      old->during.until_ns = std::min(old->during.until_ns, tick_ns_);
      viewer.first_end_ns = std::min(viewer.first_end_ns, tick_ns_);
    }
    if (generation != 0) entering.push_back({slot, generation, false, {tick_ns_, kNever}});
  }
  if (const Nanos passed_ns = std::max(viewer.moment_ns, tick_ns_ - kMaxViewLag); passed_ns >= viewer.first_end_ns) {
    std::erase_if(viewer.expected, [&](const ExpectedEntity& each) { return each.during.until_ns <= passed_ns; });
    viewer.first_end_ns = kNever;
    for (const ExpectedEntity& each : viewer.expected)
      viewer.first_end_ns = std::min(viewer.first_end_ns, each.during.until_ns);
  }
  merge_into(viewer.expected, entering, &ExpectedEntity::slot);
}

void PresenceObserver::frame_drawn(std::uint32_t player, Nanos now_ns, const Frame& frame) {
  Viewer& viewer = *viewers_[player];
  // A client with no snapshot draws nothing. An entity counts as missing for it once that entity is overdue.
  viewer.moment_ns = frame.snapshots ? frame.snapshots->moment_ns : now_ns - recorder_.scenario.overdue_ns();
  if (!recorder_.measuring) return;
  if (viewer.moment_ns > snapshot_ns_) [[unlikely]] {
    Ring<PastFrame>& frames = viewer.frames_past_snapshot;
    while (!frames.empty() && frames.front().moment_ns <= snapshot_ns_) frames.pop_front();
    frames.push_back({now_ns, viewer.moment_ns});
  }
  if (viewer.moment_ns >= viewer.valid_until_ns || frame.seen.size() != viewer.entities_drawn)
    count_missing_entities(player, now_ns, frame);
  std::vector<KindSamples>& kinds = recorder_.measurements.clients[player].kinds;
  for (std::size_t kind = 0; kind < kinds.size(); ++kind) kinds[kind].missing.base += viewer.expected_by_kind[kind];
}

void PresenceObserver::count_missing_entities(std::uint32_t player, Nanos now_ns, const Frame& frame) {
  const std::span<const Seen> seen = frame.seen;
  Viewer& viewer = *viewers_[player];
  viewer.expected_by_kind.assign(schema_.kinds.size(), 0);
  viewer.entities_drawn = seen.size();
  viewer.valid_until_ns = kNever;
  auto drawn = seen.begin();
  bool samples_input = true;
  for (auto expected = viewer.expected.begin(); expected != viewer.expected.end(); ++expected) {
    if (expected->during.until_ns <= viewer.moment_ns || expected->slot == player) continue;
    const bool is_early = viewer.moment_ns < expected->during.from_ns;
    viewer.valid_until_ns =
        std::min(viewer.valid_until_ns, is_early ? expected->during.from_ns : expected->during.until_ns);
    const std::size_t kind = schema_.kind_of_slot[expected->slot];
    if (is_early || !schema_.kinds[kind].position.exists()) continue;
    viewer.expected_by_kind[kind] += 1;
    while (drawn != seen.end() && drawn->slot < expected->slot) ++drawn;
    if (drawn != seen.end() && drawn->slot == expected->slot && drawn->generation == expected->generation) {
      expected->was_drawn = true;
      continue;
    }
    // A client stores one entity for each slot, so a reused slot hides the old entity early. A real game would not.
    bool is_replaced = false;
    for (auto next = expected + 1; next != viewer.expected.end() && next->slot == expected->slot; ++next)
      is_replaced |= next->generation != expected->generation && next->during.from_ns <= frame.newest_snapshot_ns;
    if (expected->was_drawn && is_replaced) continue;
    count_as_missing(player, now_ns, *expected);
    viewer.valid_until_ns = -kNever;
    // No input of a missing player is on the screen. A frame samples all relayed players, but only one of the host's.
    const Nanos missing_ns = now_ns - expected->during.from_ns;
    if (kind != 0 || !samples_input || missing_ns < recorder_.scenario.overdue_ns()) continue;
    recorder_.metrics(player).histogram("input_to_screen").add(to_millis(missing_ns));
    samples_input = recorder_.scenario.authority == Authority::kClient;
  }
}

}  // namespace netplay
