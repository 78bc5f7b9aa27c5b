#include "harness/load/load_links.h"

#include <fmt/core.h>

#include <algorithm>

#include "harness/load/read_parts.h"
#include "netem/text/text.h"

namespace netplay {

Scenario load_links(ScenarioSources sources) {
  sources.perfect_link = true;
  Layered layered = layer_settings(sources);
  const Json& settings = layered.settings;
  const bool timed = layered.origins.contains("duration");
  Scenario scenario;
  scenario.files = layered.files;
  scenario.seed = static_cast<std::uint64_t>(settings["seed"].whole());
  scenario.measured.until_ns = timed ? time_of(settings["duration"]) : kNever;
  scenario.host_bits_per_second = amount_of(settings["host"]["bandwidth"], Dimension::kBitsPerSecond);
  scenario.host_queue_packets = settings["host"]["queue_packets"].whole();
  const auto player_count = static_cast<std::size_t>(settings["players"].whole());
  const std::vector<Json>& groups = settings["bots"].items();
  for (std::size_t group = 0; scenario.players.size() < player_count; group = (group + 1) % groups.size()) {
    PlayerPlan member;
    member.group = group;
    const auto members = static_cast<std::size_t>(groups[group]["count"].whole());
    scenario.players.resize(std::min(player_count, scenario.players.size() + members), member);
  }
  read_events(layered, scenario);
  const auto has_hitches = [](const PlayerPlan& player) { return !player.hitches.empty(); };
  if (!scenario.world_events.empty() || std::ranges::any_of(scenario.players, has_hitches)) {
    scenario.warnings.emplace_back("only link, outage and stall events act on plain traffic; the others are left out");
  }
  for (const char* key : {"name", "seed", "duration", "link", "bots", "host", "events", "expect"}) {
    scenario.resolved.append(key, settings[key]);
  }
  if (!timed) scenario.resolved.erase("duration");
  return scenario;
}

void refuse_other_settings(const std::vector<Override>& overrides, const std::vector<std::string>& keys,
                           std::string_view command) {
  for (const Override& override : overrides) {
    const std::string head = override.path.substr(0, override.path.find_first_of(".["));
    if (std::ranges::any_of(keys, [&](const std::string& key) { return same_name(key, head); })) continue;
    throw InputError("{}: {} does nothing in netplay {}, which takes settings under {}", override.source,
                     printable(override.path), command, one_of(keys));
  }
}

}  // namespace netplay
