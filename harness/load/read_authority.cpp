#include "harness/load/read_parts.h"
#include "harness/scenario/builtin.h"

namespace netplay {
namespace {

void refuse_what_needs_host_authority(const Layered& layered) {
  const Json& settings = layered.settings;
  for (const std::string path : {"prediction.enabled", "lag_compensation.enabled"})
    if (settings.at_path(path).flag())
      refuse_together(layered, path, "needs the host to decide, and so contradicts", "authority");
  if (!settings.at_path("prediction.omit").items().empty())
    refuse_together(layered, "prediction.omit", "has no reconciliation to act on under", "authority");
  if (!settings.at_path("player.send_rate").is_null())
    refuse_together(layered, "player.send_rate", "does nothing, as input_rate sets it, under", "authority");
  for (std::size_t index = 0; index < settings["events"].items().size(); ++index) {
    if (settings["events"].items()[index]["type"].text() != "displace") continue;
    throw Contradiction(layered.place("events").at(index).say(
        "displace moves a player on the host, which contradicts " + layered.cite("authority")));
  }
}

}  // namespace

void read_authority(Layered& layered, Scenario& scenario) {
  Json& settings = layered.settings;
  scenario.authority = choice_of<Authority>(*scenario_settings().child("authority"), settings["authority"]);
  const bool host_decides = scenario.authority == Authority::kHost;
  Rates& rates = scenario.rates;
  rates.input_hz = amount_of(settings["input_rate"], Dimension::kHertz, host_decides ? rates.tick_hz : rates.send_hz);
  settings.set("input_rate", rates.input_hz);
  for (const char* mechanism : {"prediction", "lag_compensation"})
    if (settings[mechanism]["enabled"].is_null()) settings.slot(mechanism).set("enabled", host_decides);
  if (host_decides) return;
  rates.relay_hz = rates.input_hz;
  refuse_what_needs_host_authority(layered);
}

// This goes by values and not by who set them, since a saved result spells out every default and its preset.
void warn_of_idle_settings(const Layered& layered, Scenario& scenario) {
  if (scenario.authority != Authority::kClient) return;
  const Json& name = layered.settings["preset"];
  const Json preset = name.is_null() ? Json::object() : builtin_json(Builtin::kPreset, name.text());
  Json unchanged = with_defaults(normalize(preset, scenario_settings(), {}), scenario_settings(), false);
  if (!unchanged["inputs"].has("target_depth"))
    unchanged.slot("inputs").set("target_depth", std::min(2, scenario.inputs.queue_commands));
  for (const std::string group : {"inputs", "prediction", "lag_compensation"}) {
    for (const auto& [key, given] : layered.settings[group].members()) {
      // An owner still rounds its own state, and turning either mechanism on is refused.
      if (key == "snap_state" || key == "enabled") continue;
      if (given == unchanged[group][key] || (given.is_list() && given.items().empty())) continue;
      const std::string path = fmt::format("{}.{}", group, key);
      scenario.warnings.push_back(fmt::format("{} does nothing under {}, where clients send states and no commands",
                                              given.is_list() ? path : layered.cite(path), layered.cite("authority")));
    }
  }
}

}  // namespace netplay
