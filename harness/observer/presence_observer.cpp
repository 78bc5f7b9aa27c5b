#include "harness/observer/presence_observer.h"

namespace netplay {
namespace {

/// Bounds the record while a client draws nothing.
constexpr Nanos kLongestViewLag = 30 * kSecond;

}  // namespace

PresenceObserver::PresenceObserver(Recorder& recorder)
    : recorder_(recorder),
      schema_(recorder.scenario.schema),
      viewers_(recorder.scenario.player_count()),
      holders_(schema_.slot_count()) {}

void PresenceObserver::tick_finished(std::int64_t tick, const EntityTable& table) {
  tick_ns_ = recorder_.scenario.rates.time_of_tick(tick);
  for (std::uint32_t slot = schema_.player().end_slot(); slot < holders_.size(); ++slot) {
    Holder& holder = holders_[slot];
    if (holder.first.life == table.life(slot)) continue;
    if (holder.first.life != 0 && holder.born_ns > snapshot_ns_) add_unpublished(slot, holder, table);
    holder = {table.placements()[slot], tick_ns_};
  }
}

void PresenceObserver::add_unpublished(std::uint32_t slot, const Holder& holder, const EntityTable& table) {
  const double radius_m = recorder_.scenario.snapshots.interest_radius_m;
  for (std::uint32_t player = 0; player < viewers_.size(); ++player) {
    std::optional<Viewer>& viewer = viewers_[player];
    if (!viewer || (radius_m > 0 && distance(table.position(player), holder.first.position) > radius_m)) continue;
    viewer->due.insert(std::ranges::upper_bound(viewer->due, slot, {}, &Due::slot),
                       {slot, holder.first.life, false, {holder.born_ns, tick_ns_}});
    viewer->holds_until_ns = std::min(viewer->holds_until_ns, holder.born_ns);
  }
}

void PresenceObserver::view_chosen(std::uint32_t player, std::span<const std::uint32_t> visible,
                                   const EntityTable& table) {
  Viewer& viewer = *viewers_[player];
  const auto is_same = [&](const Due& due, std::uint32_t slot) {
    return due.slot == slot && due.life == table.life(slot) && due.during.until_ns == kNever;
  };
  if (std::ranges::equal(viewer.due, visible, is_same)) return;
  viewer.holds_until_ns = std::min(viewer.holds_until_ns, tick_ns_);
  const Nanos passed_ns = std::max(viewer.moment_ns, tick_ns_ - kLongestViewLag);
  next_due_.clear();
  auto old = viewer.due.begin();
  const auto end_old = [&] {
    old->during.until_ns = std::min(old->during.until_ns, tick_ns_);
    if (old->during.until_ns > passed_ns) next_due_.push_back(*old);
    ++old;
  };
  for (const std::uint32_t slot : visible) {
    while (old != viewer.due.end() && old->slot <= slot && !is_same(*old, slot)) end_old();
    const bool stays = old != viewer.due.end() && old->slot == slot;
    next_due_.push_back(stays ? *old++ : Due{slot, table.life(slot), false, {tick_ns_, kNever}});
  }
  while (old != viewer.due.end()) end_old();
  viewer.due.swap(next_due_);
}

void PresenceObserver::frame_drawn(std::uint32_t player, Nanos now_ns, const Frame& frame) {
  Viewer& viewer = *viewers_[player];
  // A client with no snapshot draws no moment, and lacks whatever is overdue.
  viewer.moment_ns = frame.snapshots ? frame.snapshots->moment_ns : now_ns - recorder_.scenario.overdue_ns();
  if (!recorder_.measuring) return;
  if (viewer.moment_ns >= viewer.holds_until_ns || frame.seen.size() != viewer.entities_drawn)
    search(player, now_ns, frame.seen);
  std::vector<KindSamples>& kinds = recorder_.measurements.clients[player].kinds;
  for (std::size_t kind = 0; kind < kinds.size(); ++kind) kinds[kind].missing.base += viewer.due_by_kind[kind];
}

void PresenceObserver::search(std::uint32_t player, Nanos now_ns, std::span<const Seen> seen) {
  Viewer& viewer = *viewers_[player];
  viewer.due_by_kind.assign(schema_.kinds.size(), 0);
  viewer.entities_drawn = seen.size();
  viewer.holds_until_ns = kNever;
  auto drawn = seen.begin();
  for (auto due = viewer.due.begin(); due != viewer.due.end(); ++due) {
    if (due->during.until_ns <= viewer.moment_ns || due->slot == player) continue;
    const bool is_early = viewer.moment_ns < due->during.from_ns;
    viewer.holds_until_ns = std::min(viewer.holds_until_ns, is_early ? due->during.from_ns : due->during.until_ns);
    const std::size_t kind = schema_.kind_of_slot[due->slot];
    if (is_early || !schema_.kinds[kind].position.exists()) continue;
    viewer.due_by_kind[kind] += 1;
    while (drawn != seen.end() && drawn->slot < due->slot) ++drawn;
    if (drawn != seen.end() && drawn->slot == due->slot && drawn->life == due->life) {
      due->was_drawn = true;
      continue;
    }
    // A client has one place for each slot, so the next holder cuts this one's last moments short. No game would.
    if (due->was_drawn && due + 1 != viewer.due.end() && (due + 1)->slot == due->slot) continue;
    KindSamples& samples = recorder_.measurements.clients[player].kinds[kind];
    samples.missing.amount += 1;
    samples.update_age_ms.add(to_millis(std::max<Nanos>(0, now_ns - due->during.from_ns)));
    viewer.holds_until_ns = -kNever;
  }
}

}  // namespace netplay
