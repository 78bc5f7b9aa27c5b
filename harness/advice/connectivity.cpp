#include "harness/advice/connectivity.h"

namespace netplay {
namespace {

std::vector<Window> concatenated(std::vector<Window> windows, const std::vector<Window>& more) {
  windows.insert(windows.end(), more.begin(), more.end());
  return windows;
}

std::vector<Window> intersection(const std::vector<Window>& windows, const std::vector<Window>& others) {
  std::vector<Window> shared;
  for (const Window& window : windows) {
    for (const Window& other : others) {
      const Window overlap{std::max(window.from_ns, other.from_ns), std::min(window.until_ns, other.until_ns)};
      if (overlap.from_ns < overlap.until_ns) shared.push_back(overlap);
    }
  }
  return shared;
}

/// The total length of the windows. Time in which they overlap counts once.
double seconds_covered(std::vector<Window> windows) {
  std::ranges::sort(windows, {}, &Window::from_ns);
  Nanos covered_ns = 0;
  Nanos reached_ns = 0;
  for (const Window& window : windows) {
    covered_ns += std::max<Nanos>(0, window.until_ns - std::max(window.from_ns, reached_ns));
    reached_ns = std::max(reached_ns, window.until_ns);
  }
  return to_seconds(covered_ns);
}

double percent_covered(const std::vector<Window>& whole, const std::vector<Window>& part) {
  return whole.empty() ? 0 : 100 * seconds_covered(intersection(whole, part)) / seconds_covered(whole);
}

Nanos first_delay_ns(const PlayerPlan& player, Direction direction) {
  const LinkSettings& settings = player.link[direction]->phases[0].settings;
  return settings.delay_ns + settings.jitter_ns;
}

}  // namespace

Connectivity::Connectivity(const Scenario& scenario) : scenario_(scenario), presence_(scenario.player_count()) {
  for (std::uint32_t player = 0; player < scenario.player_count(); ++player)
    if (scenario.players[player].present_at_start) presence_[player].push_back({});
  for (const WorldEvent& event : scenario.world_events) {
    for (const std::uint32_t player : event.players) {
      Windows& stays = presence_[player];
      const bool present = !stays.empty() && stays.back().until_ns == kNever;
      if (event.type == WorldEvent::Type::kJoin && !present) stays.push_back({event.at_ns, kNever});
      if (event.type == WorldEvent::Type::kLeave && present) stays.back().until_ns = event.at_ns;
    }
  }
  for (std::uint32_t player = 0; player < scenario.player_count(); ++player) {
    const PlayerPlan& plan = scenario.players[player];
    const auto found = std::ranges::find_if(sets_, [&](const SimilarPlayers& similar) {
      const PlayerPlan& other = scenario.players[similar.first];
      return other.link.up == plan.link.up && other.link.down == plan.link.down && other.hitches == plan.hitches &&
             presence_[similar.first] == presence_[player];
    });
    const std::size_t index = set_of_player_.emplace_back(found - sets_.begin());
    if (index == sets_.size()) sets_.push_back({player});
    ++sets_[index].count;
  }
}

std::vector<Connectivity::SimilarPlayers> Connectivity::others_than(std::uint32_t player) const {
  std::vector<SimilarPlayers> others = sets_;
  --others[set_of_player_[player]].count;
  std::erase_if(others, [](const SimilarPlayers& similar) { return similar.count == 0; });
  return others;
}

double Connectivity::seconds_present(std::uint32_t player, Window during) const {
  return seconds_covered(intersection(intersection(presence_[player], {scenario_.measured}), {during}));
}

Connectivity::Windows Connectivity::outages(std::uint32_t player, Direction direction) const {
  const LinkPlan& plan = *scenario_.players[player].link[direction];
  Windows windows;
  for (std::size_t phase = 0; phase < plan.phases.size(); ++phase)
    if (is_cut(plan.phases[phase])) windows.push_back(window_of(plan, phase));
  return windows;
}

Connectivity::Windows Connectivity::silences(std::uint32_t player, Direction direction) const {
  const PlayerPlan& plan = scenario_.players[player];
  const bool down = direction == Direction::kDown;
  Windows windows = outages(player, direction);
  if (scenario_.transport.is_stream()) {
    // Lost acknowledgements stop a stream too, and its exponential backoff can double the length of the silence.
    windows = concatenated(windows, outages(player, opposite(direction)));
    for (Window& window : windows) window.until_ns = std::min(kNever, 2 * window.until_ns - window.from_ns);
  }
  // A client draws nothing before its second snapshot, and sends nothing before its first.
  const Nanos start_ns = first_delay_ns(plan, Direction::kDown) + from_seconds(2 / scenario_.rates.send_hz) +
                         (down ? 0 : first_delay_ns(plan, direction) + from_seconds(2 / scenario_.rates.input_hz));
  for (const Window& stay : presence_[player]) windows.push_back({stay.from_ns, stay.from_ns + start_ns});
  windows = concatenated(windows, plan.link[direction]->stalls);
  return down ? windows : concatenated(windows, plan.hitches);
}

double Connectivity::percent_frames_cut(std::uint32_t viewer, bool draws_relayed_players, bool draws_snapshots) const {
  const Windows present = intersection(presence_[viewer], {scenario_.measured});
  const Windows own = silences(viewer, Direction::kDown);
  const Windows& hitches = scenario_.players[viewer].hitches;
  double drawn_seconds = 0;
  double cut_seconds = 0;
  const auto add_streams = [&](double count, const Windows& watched, const Windows& silent) {
    const double frozen_seconds = seconds_covered(intersection(watched, hitches));
    drawn_seconds += count * (seconds_covered(watched) - frozen_seconds);
    cut_seconds += count * (seconds_covered(intersection(watched, concatenated(silent, hitches))) - frozen_seconds);
  };
  for (const SimilarPlayers& owners : draws_relayed_players ? others_than(viewer) : std::vector<SimilarPlayers>()) {
    add_streams(owners.count, intersection(present, presence_[owners.first]),
                concatenated(own, silences(owners.first, Direction::kUp)));
  }
  if (draws_snapshots) add_streams(1, present, own);
  return drawn_seconds > 0 ? 100 * cut_seconds / drawn_seconds : 0;
}

double Connectivity::percent_packets_cut(std::uint32_t player, Direction direction) const {
  return percent_covered(intersection(presence_[player], {scenario_.measured}), outages(player, direction));
}

double Connectivity::percent_time_cut(std::uint32_t player, Direction direction) const {
  return percent_covered(intersection(presence_[player], {scenario_.measured}),
                         concatenated(silences(player, direction), scenario_.players[player].hitches));
}

}  // namespace netplay
