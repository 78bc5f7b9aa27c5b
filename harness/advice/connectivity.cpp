#include "harness/advice/connectivity.h"

namespace netplay {
namespace {

double seconds_covered(const Windows& windows) { return to_seconds(covered_ns(windows)); }

double percent_covered(const Windows& whole, const Windows& part) {
  return whole.empty() ? 0 : 100 * seconds_covered(intersection(whole, part)) / seconds_covered(whole);
}

Nanos first_delay_ns(const PlayerPlan& player, Direction direction) {
  const LinkSettings& settings = player.link[direction]->phases[0].settings;
  return settings.delay_ns + settings.jitter_ns;
}

}  // namespace

Connectivity::Connectivity(const Scenario& scenario) : scenario_(scenario) {
  for (std::uint32_t player = 0; player < scenario.player_count(); ++player) {
    const PlayerPlan& plan = scenario.players[player];
    const auto found = std::ranges::find_if(sets_, [&](const SimilarPlayers& similar) {
      const PlayerPlan& other = scenario.players[similar.first];
      return other.link.up == plan.link.up && other.link.down == plan.link.down && other.hitches == plan.hitches &&
             other.stays == plan.stays;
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
  return seconds_covered(intersection(intersection(stays_of(player), {scenario_.measured}), {during}));
}

Windows Connectivity::silences(std::uint32_t player, Direction direction) const {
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
  for (const Window& stay : stays_of(player)) windows.push_back({stay.from_ns, stay.from_ns + start_ns});
  for (const Nanos rebind_ns : down ? plan.link.down->rebinds_ns : std::vector<Nanos>())
    windows.push_back({rebind_ns, rebind_ns + start_ns + first_delay_ns(plan, Direction::kUp)});
  windows = concatenated(concatenated(windows, plan.link[direction]->stalls), scenario_.host_hitches);
  return down ? windows : concatenated(windows, plan.hitches);
}

double Connectivity::percent_frames_cut(std::uint32_t viewer) const {
  const bool draws_relayed_players = scenario_.authority == Authority::kClient;
  const bool draws_snapshots = !draws_relayed_players || scenario_.schema.kinds.size() > 1;
  const Windows present = intersection(stays_of(viewer), {scenario_.measured});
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
    add_streams(owners.count, intersection(present, stays_of(owners.first)),
                concatenated(own, silences(owners.first, Direction::kUp)));
  }
  if (draws_snapshots) add_streams(1, present, own);
  return drawn_seconds > 0 ? 100 * cut_seconds / drawn_seconds : 0;
}

double Connectivity::percent_packets_cut(std::uint32_t player, Direction direction) const {
  return percent_covered(intersection(stays_of(player), {scenario_.measured}), outages(player, direction));
}

double Connectivity::percent_time_cut(std::uint32_t player, Direction direction) const {
  return percent_covered(intersection(stays_of(player), {scenario_.measured}),
                         concatenated(silences(player, direction), scenario_.players[player].hitches));
}

}  // namespace netplay
