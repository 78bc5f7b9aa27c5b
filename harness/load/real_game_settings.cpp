#include "harness/load/real_game_settings.h"

namespace netplay {
namespace {

/// How much of a setting, which may be a group or a list, acts on a real game.
enum class Effect : std::uint8_t { kNone, kInPart, kWhole };

/// Adds the paths of the settings that act on a real game. In a path, N stands for any index of a list.
void add_played_paths(const Setting& group, const std::string& prefix, Traits source, std::vector<std::string>& paths) {
  for (const Setting& row : group.children)
    if ((row.source & source) != 0)
      paths.push_back(prefix + row.name);
    else
      add_played_paths(row, prefix + row.name + (row.kind == SettingKind::kList ? ".N." : "."), source, paths);
}

Effect effect_of(const std::string& path, const std::vector<std::string>& played) {
  const auto matches = [](std::string_view key, std::string_view known) {
    return known == "N" || same_name(key, known);
  };
  const std::vector<std::string> keys = keys_of_path(path);
  Effect effect = Effect::kNone;
  for (const std::string& played_path : played) {
    const std::vector<std::string_view> known = split(played_path, '.');
    const auto [in_keys, in_known] = std::ranges::mismatch(keys, known, matches);
    if (in_known == known.end()) return Effect::kWhole;
    if (in_keys == keys.end()) effect = Effect::kInPart;
  }
  return effect;
}

void prune(Json& settings, const std::string& prefix, const std::vector<std::string>& played,
           const std::function<void(const std::string& path, const Json& value)>& on_drop) {
  for (std::size_t item = 0; settings.is_list() && item < settings.items().size(); ++item)
    prune(settings.item(item), fmt::format("{}{}.", prefix, item), played, on_drop);
  if (!settings.is_object()) return;
  for (const auto& [key, value] : std::vector(settings.members())) {
    const Effect effect = effect_of(prefix + key, played);
    if (effect == Effect::kInPart) prune(settings.slot(key), prefix + key + ".", played, on_drop);
    if (effect != Effect::kNone) continue;
    on_drop(prefix + key, value);
    settings.erase(key);
  }
}

}  // namespace

bool acts_on_real_game(std::string_view path, const std::vector<std::string>& passed_settings) {
  std::vector<std::string> played = passed_settings;
  add_played_paths(scenario_settings(), "", kLiveSource, played);
  return effect_of(std::string(path), played) != Effect::kNone;
}

void drop_unplayed_settings(const MergedSettings& merged, const std::vector<std::string>& passed_settings,
                            Scenario& scenario) {
  std::vector<std::string> played = passed_settings;
  add_played_paths(scenario_settings(), "", scenario.source, played);
  // These act too: --protocol sets the transport.
  if (scenario.has(kHasPackets)) played.insert(played.end(), {"transport.name", "transport.max_payload"});
  // Bots choose their inputs once a tick, and `tick` probes are counted against that rate.
  played.emplace_back("tick_rate");
  if (scenario.has(kPeerToPeer)) played.emplace_back("authority");
  const Json defaults =
      with_defaults(Json::object({{"bots", Json::list({Json::object()})}}), scenario_settings(), true);
  std::vector<std::string> ignored;
  prune(scenario.shareable, "", played, [&](const std::string& path, const Json& value) {
    const bool is_of_bots = path.starts_with("bots.");
    if (is_of_bots ? value != defaults["bots"].items()[0][path.substr(path.rfind('.') + 1)]
                   : merged.origins.contains(path))
      ignored.push_back(path);
  });
  if (!scenario.has(kHasPackets)) return;
  if (!ignored.empty()) {
    scenario.warnings.push_back(
        fmt::format("these settings do nothing to a real game, unless one of its commands passes them on: {}",
                    join(ignored, ", ")));
  }
  Json events = Json::list();
  for (const Json& event : scenario.shareable["events"].items())
    if (event["type"] != "displace") events.push(event);
  scenario.shareable.set("events", events);
}

}  // namespace netplay
