#include "harness/load/ineffective_settings.h"

#include "harness/scenario/builtin.h"

namespace netplay {
namespace {

/// `add_if` takes a condition, the paths of the settings that then do nothing, and the reason.
void add_for_hosted_netcode(
    const Scenario& scenario,
    const std::function<void(bool, const std::vector<std::string>&, std::string_view)>& add_if) {
  for_each_setting(scenario_settings(), scenario.resolved,
                   [&](const Setting& row, const std::string& path, const Json&) {
                     add_if(scenario.authority == Authority::kClient && (row.needs & kHostAuthority) != 0, {path},
                            "under client authority, where clients send states and no commands");
                     return false;
                   });
  add_if(scenario.prediction.others != CommandGuess::kDecay, {"prediction.decay"}, "unless prediction.others is decay");
  add_if(!scenario.prediction.enabled, {"prediction.smoothing", "prediction.reconcile_delay"},
         "while prediction.enabled is off");
  std::vector<std::string> of_rewinding{"lag_compensation.max_rewind", "lag_compensation.history",
                                        "lag_compensation.clamp"};
  for (std::size_t group = 0; group < scenario.groups.size(); ++group)
    of_rewinding.push_back(fmt::format("bots.{}.claim_offset", group));
  add_if(!scenario.lag_compensation.enabled, of_rewinding, "while lag_compensation.enabled is off");
  add_if(scenario.schema.shooting_values.empty(), of_rewinding, "in a game that has no input that shoots");

  const InterpolationSettings& interpolation = scenario.interpolation;
  add_if(!interpolation.adaptive,
         {"interpolation.max_delay", "interpolation.jitter_rise_gain", "interpolation.jitter_fall_gain"},
         "unless interpolation.mode is adaptive");
  add_if(interpolation.is_delay_under_floor, {"interpolation.delay"}, "while it is below interpolation.min_delay");
  add_if(scenario.resolved["host"]["bandwidth"].is_null(), {"host.queue_packets"},
         "where there is no host.bandwidth for packets to wait for");

  std::vector<std::string> priorities{"player.priority"};
  const std::vector<Json>& entities = scenario.resolved["entities"].items();
  for (std::size_t index = 0; index < entities.size(); ++index) {
    const std::string item = fmt::format("entities.{}.", index);
    const Json& motion = entities[index]["motion"]["type"];
    priorities.push_back(item + "priority");
    add_if(!entities[index]["compensated"].flag(), {item + "hit_radius"}, "unless the kind is compensated");
    add_if(motion != "orbit", {item + "motion.radius"}, "unless the motion's type is orbit");
    add_if(motion == "static", {item + "motion.speed"}, "where the motion's type is static");
  }
  add_if(scenario.snapshots.oversize != Oversize::kPrioritize, priorities, "unless snapshots.oversize is prioritize");
  for (std::size_t index = 0; index < scenario.messages.size(); ++index)
    add_if(scenario.transport.is_stream(), {fmt::format("messages.{}.max_resends", index)},
           "on a stream transport, which resends everything itself");
}

std::optional<std::string> why_link_key_is_ineffective(const Scenario& scenario, const LinkOverride& flag) {
  std::optional<std::string> reason;
  for (const Direction direction : kDirections) {
    if (flag.patch.has(name_of(opposite(direction)))) continue;
    const Json& keys = flag.patch.has(name_of(direction)) ? flag.patch[name_of(direction)] : flag.patch;
    for (const PlayerPlan& player : scenario.players) {
      if (flag.group && player.group != flag.group) continue;
      for (const LinkPhase& phase : player.link[direction]->phases) {
        const Named<std::string_view> ineffective = ineffective_link_keys(phase.settings);
        const std::string_view* found = ineffective.find(keys.members().at(0).key);
        if (found == nullptr) return std::nullopt;
        reason = *found;
      }
    }
  }
  return reason;
}

}  // namespace

Named<std::string> ineffective_settings(const Scenario& scenario) {
  Named<std::string> found;
  const auto add_if = [&](bool is_ineffective, const std::vector<std::string>& paths, std::string_view reason) {
    for (const std::string& path : paths)
      if (is_ineffective && found.find(path) == nullptr) found.add(path, std::string(reason));
  };
  if (scenario.authority == Authority::kPeers) {
    add_if(!scenario.rollback.time_sync, {"rollback.sync_average", "rollback.sync_interval"},
           "while rollback.time_sync is off");
    add_if(scenario.rollback.window_ticks == 0, {"prediction.smoothing"},
           "in lockstep, where rollback.window is 0 and nothing is corrected");
  } else {
    add_for_hosted_netcode(scenario, add_if);
  }
  const auto has_own_rate = [](const Json& group) { return group.has("frame_rate"); };
  add_if(std::ranges::all_of(scenario.resolved["bots"].items(), has_own_rate), {"frame_rate"},
         "where every group of bots has a frame_rate of its own");
  return found;
}

std::optional<std::string> why_ineffective(const Scenario& scenario, const Override& flag) {
  Json scratch = scenario.resolved;
  const AppliedOverride applied = apply_override(scratch, flag);
  if (applied.link && !applied.link->is_for_host) return why_link_key_is_ineffective(scenario, *applied.link);
  const Named<std::string> ineffective = ineffective_settings(scenario);
  const std::string* reason = ineffective.find(join(keys_of_path(applied.path), "."));
  return reason != nullptr ? std::optional(*reason) : std::nullopt;
}

// This compares values, not origins, because a saved result spells out all its defaults and its preset.
void warn_of_ineffective_settings(const MergedSettings& merged, Scenario& scenario) {
  const Json& name = merged.settings["preset"];
  Json unchanged =
      normalize(name.is_null() ? Json::object() : builtin_json(Builtin::kPreset, name.text()), scenario_settings(), {});
  for (const char* list : {"bots", "entities"})
    for (std::size_t item = 0; item < scenario.resolved[list].items().size(); ++item)
      unchanged.slot(list).push(Json::object());
  unchanged = with_defaults(unchanged, scenario_settings(), false);
  derive_defaults(scenario_settings(), unchanged, scenario.resolved);
  for (const auto& [path, reason] : ineffective_settings(scenario)) {
    const Json& given = scenario.resolved.at_path(path);
    if (given.is_null() || given == unchanged.at_path(path) || given == Json::list()) continue;
    const bool can_show_value = given == merged[path] && !given.is_list();
    scenario.warnings.push_back(
        fmt::format("{} does nothing {}", can_show_value ? merged.describe(path) : path, reason));
  }
}

}  // namespace netplay
