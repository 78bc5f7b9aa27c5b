// Stores the settings that apply under the scenario's authority, and refuses those that contradict it.

#include "harness/load/read_parts.h"

namespace netplay {
namespace {

/// Refuses the first event whose type is one of the space-separated `types`.
void refuse_events(const MergedSettings& merged, std::string_view types, const std::string& reason) {
  for (std::size_t index = 0; index < merged["events"].items().size(); ++index) {
    const std::string& type = merged["events"].items()[index]["type"].text();
    if (is_listed(type, types)) throw Contradiction(merged.location("events").at(index).message(type + " " + reason));
  }
}

void refuse_what_needs_host_authority(const MergedSettings& merged, const Scenario& scenario) {
  const std::string_view needs_host = "needs the host to decide, and so contradicts";
  merged.refuse_if(scenario.prediction.enabled, "prediction.enabled", needs_host, "authority");
  merged.refuse_if(scenario.lag_compensation.enabled, "lag_compensation.enabled", needs_host, "authority");
  merged.refuse_if(!merged["prediction.omit"].items().empty(), "prediction.omit",
                   "has no reconciliation to act on under", "authority");
  merged.refuse_if(!merged["player.send_rate"].is_null(), "player.send_rate",
                   "does nothing, as input_rate sets it, under", "authority");
  refuse_events(merged, "displace", "moves a player on the host, which contradicts " + merged.describe("authority"));
}

/// Refuses a setting that a flag gives, or that is not at its default. Saved results spell out every default.
void refuse_if_set(const MergedSettings& merged, const std::string& path, const Json& default_value,
                   std::string_view under) {
  const Json& given = merged[path];
  const Origin origin = merged.origin(path);
  const bool is_from_flag = merged.origins.contains(path) && origin.kind == Origin::Kind::kFlag;
  if (given.is_null() || (given.is_list() ? given.items().empty() : given == default_value && !is_from_flag)) return;
  throw Contradiction(
      "{} means nothing under {}; {}",
      given.is_list() ? fmt::format("{} (from {})", path, printable(origin.name)) : merged.describe(path),
      merged.describe(under), origin.kind == Origin::Kind::kPreset ? "choose another preset" : "remove it");
}

}  // namespace

void read_authority(MergedSettings& merged, Scenario& scenario) {
  const Setting& table = scenario_settings();
  merged.refuse_if(scenario.rates.send_hz > scenario.rates.tick_hz, "send_rate", "is above", "tick_rate",
                   "the host sends at most once a tick, so lower one or raise the other");
  Json defaults = with_defaults(Json::object({{"tick_rate", merged["tick_rate"]}, {"authority", merged["authority"]}}),
                                table, true);
  derive_defaults(table, defaults, defaults);
  const Traits netcode = scenario.traits();
  for_each_setting(table, merged.settings, [&](const Setting& row, const std::string& path, const Json& given) {
    const bool applies = (row.needs & netcode) != 0;
    const Json& default_value = applies || row.derive_default == nullptr ? row.default_value : defaults.at_path(path);
    // Under client authority, a setting for host authority gets only a warning, from `warn_of_ineffective_settings`.
    if (!applies && (scenario.has(kPeerToPeer) || row.needs == kPeerToPeer))
      refuse_if_set(merged, path, default_value, "authority");
    const Json& value = applies ? given : default_value;
    store_value(
        row, row.kind == SettingKind::kNetcodeTime ? netcode_time_of(merged, row, path, value.text(), scenario) : value,
        {&scenario.inputs, &scenario.prediction, &scenario.rollback, &scenario.interpolation, &scenario.snapshots,
         &scenario.lag_compensation});
    return applies;
  });
  const bool clients_decide = scenario.authority == Authority::kClient;
  if (merged["prediction.others"] == "off") {
    refuse_if_set(merged, "prediction.decay", defaults.at_path("prediction.decay"),
                  clients_decide ? "authority" : "prediction.others");
  } else if (clients_decide) {
    refuse_if_set(merged, "prediction.others", {}, "authority");
  }
  if (!clients_decide) return;
  scenario.rates.relay_hz = scenario.rates.input_hz;
  refuse_what_needs_host_authority(merged, scenario);
}

void require_peer_count(const MergedSettings& merged, const Scenario& scenario) {
  constexpr std::uint32_t kMaxPeers = 16;
  merged.refuse_if(scenario.player_count() < 2 || scenario.player_count() > kMaxPeers, "players",
                   fmt::format("must be 2 to {} under", kMaxPeers), "authority");
}

void read_peers(const MergedSettings& merged, Scenario& scenario) {
  require_peer_count(merged, scenario);
  merged.refuse_if(scenario.rates.input_hz > scenario.rates.tick_hz, "input_rate",
                   "is more than peers send, once a tick at", "tick_rate");
  refuse_events(merged, "join displace", "means nothing under " + merged.describe("authority") + "; remove it");
  scenario.rollback.sync_average_ticks = std::max<std::int64_t>(1, scenario.rollback.sync_average_ticks);
  for (Kind& kind : scenario.schema.kinds) kind.predicted = kind.is_drawn_ahead = true;
}

}  // namespace netplay
