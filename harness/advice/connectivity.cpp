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
  for (std::uint32_t player = 0; player < scenario.player_count() && scenario.rates.relay_hz > 0; ++player)
    uplinks_cut_percent_ += percent_time_cut(player, Direction::kUp);
}

double Connectivity::seconds_present(std::uint32_t player, Window during) const {
  return seconds_covered(intersection(presence(player), {during}));
}

Windows Connectivity::silences(std::uint32_t player, Direction direction) const {
  const PlayerPlan& plan = scenario_.players[player];
  const bool down = direction == Direction::kDown;
  Windows windows = outages_of(*plan.link[direction]);
  if (scenario_.transport.is_stream()) {
    // Lost acknowledgements stop a stream too, and its exponential backoff can double the length of the silence.
    windows = concatenated(windows, outages_of(*plan.link[opposite(direction)]));
    for (Window& window : windows) window.until_ns = std::min(kNever, 2 * window.until_ns - window.from_ns);
  }
  // A client draws nothing before its second snapshot, and sends nothing before its first.
  const Nanos start_ns = first_delay_ns(plan, Direction::kDown) + from_seconds(2 / scenario_.rates.send_hz) +
                         (down ? 0 : first_delay_ns(plan, direction) + from_seconds(2 / scenario_.rates.input_hz));
  for (const Window& stay : plan.stays) windows.push_back({stay.from_ns, stay.from_ns + start_ns});
  for (const Nanos rebind_ns : down ? plan.link.down->rebinds_ns : std::vector<Nanos>())
    windows.push_back({rebind_ns, rebind_ns + start_ns + first_delay_ns(plan, Direction::kUp)});
  return concatenated(concatenated(windows, plan.link[direction]->stalls), scenario_.host_hitches);
}

double Connectivity::percent_time_cut(std::uint32_t player, Direction direction) const {
  return percent_covered(presence(player),
                         concatenated(silences(player, direction), scenario_.players[player].hitches));
}

double Connectivity::percent_frames_cut(std::uint32_t viewer) const {
  const double own = percent_covered(presence(viewer), silences(viewer, Direction::kDown));
  if (uplinks_cut_percent_ == 0 || scenario_.player_count() == 1) return own;
  return std::min(
      100.0, own + (uplinks_cut_percent_ - percent_time_cut(viewer, Direction::kUp)) / (scenario_.player_count() - 1));
}

double Connectivity::percent_packets_cut(std::uint32_t player, Direction direction) const {
  return percent_covered(presence(player), outages_of(*scenario_.players[player].link[direction]));
}

}  // namespace netplay
