#include "harness/load/load.h"

#include "harness/game/builtin_games.h"
#include "harness/load/ineffective_settings.h"
#include "harness/load/read_parts.h"
#include "harness/load/real_game_settings.h"
#include "harness/metrics/finding_table.h"
#include "harness/scenario/builtin.h"
#include "harness/scenario/data_files.h"

namespace netplay {
namespace {

/// Fills in the members that both `load_scenario` and `load_links` need.
Scenario start_scenario(const MergedSettings& merged) {
  Scenario scenario;
  scenario.files = merged.files;
  store_values(scenario_settings(), merged.settings, {&scenario, &scenario.rates, &scenario.transport});
  scenario.players.resize(static_cast<std::size_t>(merged["players"].whole()));
  return scenario;
}

void read_transport(MergedSettings& merged, Scenario& scenario) {
  Transport& transport = scenario.transport;
  transport.kind = &find_transport(merged["transport.name"].text());
  transport.ip_header_bytes = merged["transport.ip"] == "v6" ? kIpv6HeaderBytes : kIpv4HeaderBytes;
  // A preset's limit is meant for the preset's transport, so it cannot raise the limit of another one.
  if (merged.origin("transport.max_payload").kind != Origin::Kind::kPreset ||
      builtin_json(Builtin::kPreset, merged["preset"].text()).at_path("transport.name") == merged["transport.name"])
    return;
  transport.max_payload_bytes =
      std::min(transport.max_payload_bytes, default_max_payload_bytes(*transport.kind, transport.ip_header_bytes));
  merged.settings.slot("transport").set("max_payload", transport.max_payload_bytes);
}

void read_rules(const MergedSettings& merged, Scenario& scenario) {
  if (merged.settings["expect"].items().empty()) return;
  const std::vector<FigureInfo> figures = scenario.figures();
  for (const Json& text : merged.settings["expect"].items())
    with_location(merged.location("expect"), [&] {
      require_measure(scenario, scenario.rules.emplace_back(parse_rule(text.text(), figures)).measure);
    });
}

void read_accepted_findings(const MergedSettings& merged, Scenario& scenario) {
  for (const Json& kind : merged.settings["accept"].items()) {
    scenario.accepted_findings.push_back(kind.text());
    if (!is_failing_finding(kind.text(), kSimulated))
      scenario.warnings.push_back(
          fmt::format("accept: {} does nothing, as that finding never fails a run", kind.text()));
  }
}

void warn_of_unplayed_events(Scenario& scenario, std::initializer_list<EventType> types, std::string_view reason) {
  for (const EventType type : types)
    if (std::ranges::count(scenario.events, type, &Event::type) > 0)
      scenario.warnings.push_back(fmt::format("events of the type {} are left out, because {}", name_of(type), reason));
}

}  // namespace

GameSource find_builtin_game(const std::string& name, const Origin& /*origin*/) {
  if (same_name(name, arena_game().name)) return {.table = &arena_game(), .is_built_in = true};
  if (same_name(name, pitch_game().name))
    return {.table = &pitch_game(), .is_built_in = true, .usual_behavior = "striker"};
  throw InputError("{} is not a game; use arena or pitch", quote(name));
}

Scenario load_without_phases(const ScenarioSources& sources, const GameFinder& find_game) {
  MergedSettings merged = merge_settings(sources);
  const Json& settings = merged.settings;
  Scenario scenario = start_scenario(merged);
  scenario.source = sources.source;
  if (!scenario.has(kHasPackets)) {
    // Logs are measured whole, unless a time is given.
    if (!merged.origins.contains("warmup")) merged.settings.set("warmup", "0s");
    if (!merged.origins.contains("duration")) merged.settings.set("duration", fmt::format("{}s", kWholeLogs / kSecond));
  }
  scenario.measured.from_ns = time_of(settings["warmup"]);
  scenario.measured.until_ns = scenario.measured.from_ns + time_of(settings["duration"]);
  read_authority(merged, scenario);
  read_transport(merged, scenario);
  if (scenario.has(kSimulated)) {
    read_interpolation(merged, scenario);
    read_schema(merged, find_game, scenario);
    read_netcode(merged, scenario);
    if (scenario.authority == Authority::kPeers) read_peers(merged, scenario);
    read_bots(merged, scenario);
    read_messages(merged, scenario);
    read_events(merged, scenario);
    read_rules(merged, scenario);
    check_capacity(merged, scenario);
  } else {
    read_real_schema(merged, scenario);
    if (scenario.authority == Authority::kPeers && scenario.has(kHasPackets)) require_peer_count(merged, scenario);
    read_bots(merged, scenario);
    read_events(merged, scenario);
    warn_of_unplayed_events(scenario, {EventType::kDisplace}, "netplay cannot move a real game's players");
    read_rules(merged, scenario);
  }
  scenario.resolved = with_defaults(merged.settings, scenario_settings(), true);
  scenario.resolved.erase("extends");
  scenario.shareable = without_file_paths(scenario.resolved);
  read_accepted_findings(merged, scenario);
  if (scenario.has(kSimulated))
    warn_of_ineffective_settings(merged, scenario);
  else
    drop_unplayed_settings(merged, sources.passed_settings, scenario);
  ScenarioSources as_read = sources;
  as_read.layers = std::move(merged.layers);
  scenario.sources = std::make_shared<const ScenarioSources>(std::move(as_read));
  return scenario;
}

Scenario load_scenario(const ScenarioSources& sources, const GameFinder& find_game) {
  Scenario scenario = load_without_phases(sources, find_game);
  if (!scenario.has(kSimulated)) return scenario;
  return with_phases(std::move(scenario));
}

Scenario with_settings(const Scenario& scenario, const Json& settings) {
  ScenarioSources sources = *scenario.sources;
  for (const auto& [path, value] : settings.members()) sources.overrides.push_back({path, as_typed(value), "--set"});
  return load_scenario(sources, same_game_as(scenario));
}

Scenario load_links(ScenarioSources sources) {
  sources.perfect_link = true;
  MergedSettings merged = merge_settings(sources);
  const Json& settings = merged.settings;
  const bool timed = merged.origins.contains("duration");
  Scenario scenario = start_scenario(merged);
  scenario.source = kHasPackets;
  // Plain traffic has no netcode, whatever the scenario says.
  scenario.authority = Authority::kHost;
  scenario.transport = {};
  scenario.measured.until_ns = timed ? time_of(settings["duration"]) : kNever;
  for (const Json& group : settings["bots"].items())
    store_values(setting_at("bots"), group, {&scenario.groups.emplace_back()});
  assign_groups(scenario);
  read_events(merged, scenario);
  warn_of_unplayed_events(scenario, {EventType::kHitch, EventType::kDisplace, EventType::kJoin, EventType::kLeave},
                          "only link, outage, stall and rebind events act on plain traffic");
  for (const char* key : {"name", "seed", "duration", "link", "bots", "host", "events", "expect"})
    scenario.resolved.append(key, settings[key]);
  if (!timed) scenario.resolved.erase("duration");
  scenario.shareable = without_file_paths(scenario.resolved);
  return scenario;
}

void refuse_other_settings(const std::vector<Override>& overrides, const std::vector<std::string>& keys,
                           std::string_view command) {
  for (const Override& override : overrides) {
    const std::string head = override.path.substr(0, override.path.find_first_of(".["));
    if (find_name(keys, head)) continue;
    throw InputError("{}: {} does nothing in netplay {}, which takes only {}", override.source,
                     printable(override.path), command, one_of(keys));
  }
}

}  // namespace netplay
