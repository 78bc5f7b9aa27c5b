#include "harness/match/drivers.h"

namespace netplay {
namespace {

using DueEvents = std::vector<std::pair<Nanos, std::uint32_t>>;

void run_in_one_order(Match& match, std::uint32_t players, Nanos until_ns, DueEvents& heap) {
  const auto enqueue = [&](std::uint32_t player) {
    if (match.next_event_ns(player) >= until_ns) return;
    heap.emplace_back(match.next_event_ns(player), player);
    std::push_heap(heap.begin(), heap.end(), std::greater<>());
  };
  for (std::uint32_t player = 0; player < players; ++player) enqueue(player);
  while (!heap.empty()) {
    std::pop_heap(heap.begin(), heap.end(), std::greater<>());
    const auto [due_ns, player] = heap.back();
    heap.pop_back();
    match.run_event(player, due_ns);
    enqueue(player);
  }
}

}  // namespace

Measurements run_in_virtual_time(const Scenario& scenario, std::uint64_t seed, const MatchOptions& options,
                                 const OnProgress& on_progress) {
  Match match(scenario, seed, options);
  const bool one_order = match.needs_one_order();
  DueEvents heap;
  Nanos barrier_ns = 0;
  do {
    barrier_ns = match.next_barrier_ns();
    if (one_order) run_in_one_order(match, scenario.player_count(), barrier_ns, heap);
    for (std::uint32_t player = 0; !one_order && player < scenario.player_count(); ++player)
      match.run_events_before(player, barrier_ns);
    if (on_progress) on_progress(static_cast<double>(barrier_ns) / static_cast<double>(scenario.measured.until_ns));
  } while (match.pass_barrier(barrier_ns));
  return match.finish();
}

}  // namespace netplay
