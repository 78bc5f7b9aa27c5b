#include "harness/load/read_parts.h"
#include "harness/scenario/data_files.h"

namespace netplay {
namespace {

double input_value_of(const Json& value) {
  if (value.is_flag()) return value.flag() ? 1 : 0;
  if (!value.is_text()) return value.number();
  if (same_name(value.text(), "true")) return 1;
  return same_name(value.text(), "false") ? 0 : parse_quantity(value.text(), Dimension::kNumber);
}

void set_script_input(const JsonMember& member, const Layout& layout, double* values) {
  for (const Field& field : layout.game_fields()) {
    if (!same_name(field.spec.name, member.key)) continue;
    const Json parts = member.value.is_list() ? member.value : Json::list({member.value});
    if (parts.items().size() != field.value_count) throw InputError("takes {} value(s)", field.value_count);
    std::transform(parts.items().begin(), parts.items().end(), values + field.first_value, input_value_of);
    return;
  }
  throw InputError("the game has no such input; {}", suggest(member.key, layout.game_field_names()));
}

Script script_of(const Json& steps, const Layout& layout, const SettingLocation& where) {
  if (steps.items().empty()) throw where.error("a script needs at least one step");
  Script script;
  script.values.resize(steps.items().size() * layout.value_count);
  for (std::size_t index = 0; index < steps.items().size(); ++index) {
    const Json& step = steps.items()[index];
    const Nanos start_ns = index == 0 ? 0 : script.ends_ns.back();
    if (start_ns > kNever / 2) throw where.error("the script is too long; its steps add up to decades");
    script.ends_ns.push_back(start_ns + time_of(step["for"]));
    for (const JsonMember& member : step["input"].members()) {
      with_location(where.at(index).at("input").at(member.key),
                    [&] { set_script_input(member, layout, &script.values[index * layout.value_count]); });
    }
  }
  return script;
}

/// Gives the group the game's bot or the built-in behavior of this name, and returns the name's exact spelling.
std::string choose_behavior(const std::string& wanted, const Schema& schema, BotGroup& group) {
  std::vector<std::string> names = schema.bots;
  for (const Behavior& behavior : behaviors()) names.emplace_back(behavior.name);
  const std::size_t index = find_name(names, wanted).value_or(names.size());
  if (index == names.size()) throw InputError("{} is not known; {}", quote(wanted), suggest(wanted, names));
  if (index < schema.bots.size()) {
    group.game_bot = static_cast<std::uint32_t>(index);
    return names[index];
  }
  group.behavior = find_behavior(names[index]);
  const std::vector<std::string> missing = missing_controls(*group.behavior, schema.controls);
  if (!missing.empty()) {
    throw InputError("{} needs inputs that the game lacks: {}; use random, a script or a recording", names[index],
                     join(missing, ", "));
  }
  return names[index];
}

void warn_of_oversized_inputs(const Script& script, const SettingLocation& where, Scenario& scenario) {
  const Controls& controls = scenario.schema.controls;
  for (std::size_t index = 0; index < script.values.size(); ++index) {
    const Control& control = controls[index % controls.size()];
    const double value = script.values[index];
    if (value == 0 || (value >= control.min && value <= control.max)) continue;
    scenario.warnings.push_back(
        where.message(fmt::format("step {} sets {} to {}, which will be clamped to its range of {} to {}",
                                  index / controls.size() + 1, control.name, value, control.min, control.max)));
    return;
  }
}

BotGroup bot_group_of(Json& keys, const SettingLocation& where, Scenario& scenario) {
  BotGroup group;
  std::vector<std::string> drivers;
  for (const char* key : {"behavior", "script", "recording"})
    if (keys.has(key)) drivers.emplace_back(key);
  if (drivers.size() > 1) {
    throw Contradiction(
        where.message(fmt::format("{} and {} would both drive these bots; keep one", drivers[0], drivers[1])));
  }
  const Schema& schema = scenario.schema;
  if (keys.has("script")) {
    group.script = std::make_shared<Script>(script_of(keys["script"], schema.input, where.at("script")));
  } else if (keys.has("recording")) {
    const std::string& path = keys["recording"].text();
    scenario.files.push_back(path);
    with_location(where.at("recording"), [&] {
      group.script = std::make_shared<Script>(read_recording(read_data_file(path), path, schema.controls));
    });
  } else {
    std::string usual(scenario.game.source.usual_behavior);
    if (usual.empty()) usual = scenario.has(kSimulated) ? default_behavior(schema.controls).name : "wander";
    with_location(where.at("behavior"), [&] {
      keys.set("behavior", choose_behavior(drivers.empty() ? usual : keys["behavior"].text(), schema, group));
      if (!scenario.is_live() || !group.behavior->needs_other_entities) return;
      throw InputError("{} must see other players, and a real client shows it none; use wander, random or a script",
                       group.behavior->name);
    });
  }
  if (group.script) warn_of_oversized_inputs(*group.script, where, scenario);
  return group;
}

}  // namespace

std::size_t assign_groups(Scenario& scenario) {
  std::size_t turn = 0;
  for (std::size_t player = 0; player < scenario.players.size(); ++turn) {
    const std::size_t group = turn % scenario.groups.size();
    for (std::size_t left = scenario.groups[group].count; left > 0 && player < scenario.players.size(); --left)
      scenario.players[player++].group = group;
  }
  return turn;
}

void read_bots(MergedSettings& merged, Scenario& scenario) {
  Json& groups = merged.settings.slot("bots");
  for (std::size_t index = 0; index < groups.items().size(); ++index) {
    BotGroup group = bot_group_of(groups.item(index), merged.location("bots").at(index), scenario);
    store_value(setting_at("frame_rate"), merged["frame_rate"], {&group});
    store_values(setting_at("bots"), groups.item(index), {&group});
    scenario.groups.push_back(std::move(group));
  }
  if (const std::size_t used = assign_groups(scenario); used < scenario.groups.size()) {
    scenario.warnings.push_back(fmt::format("bots[{}] has no part in the run: {} is too few to reach this group", used,
                                            merged.describe("players")));
  }
}

}  // namespace netplay
