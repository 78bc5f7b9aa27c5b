#include "harness/game/builtin_games.h"
#include "harness/load/read_parts.h"
#include "netem/os/files.h"

namespace netplay {
namespace {

/// How long an entity slot stays empty before it is reused, so that clients have stopped drawing its previous entity.
double slot_rest_seconds(const InterpolationSettings& view) {
  return std::max(1.0, to_seconds(view.max_delay_ns) + 0.25);
}

void refuse_keys(const Json& keys, std::initializer_list<std::string_view> unwanted, std::string_view what) {
  for (const std::string_view key : unwanted)
    if (!keys[key].is_null()) throw InputError("{} does not apply to {}; remove it", key, what);
}

FieldSpec field_spec_of(const Json& keys) {
  FieldSpec spec;
  store_values(setting_at("player.fields"), keys, {&spec});
  const std::string what = "the type " + keys["type"].text();
  const bool integer = spec.type == FieldType::kInt || spec.type == FieldType::kUint;
  const bool real = spec.type == FieldType::kFloat || spec.type == FieldType::kVec3;
  if (!integer && !real) refuse_keys(keys, {"min", "max", "range"}, what);
  if (!real) refuse_keys(keys, {"precision"}, what);
  if (!integer && spec.type != FieldType::kQuaternion) refuse_keys(keys, {"bits"}, what);
  if (spec.type != FieldType::kBytes) refuse_keys(keys, {"size"}, what);
  if (integer && keys.has("bits")) refuse_keys(keys, {"min", "max", "range"}, "an integer that has bits");
  if (keys.has("range")) {
    refuse_keys(keys, {"min", "max"}, "a field that has a range");
    if (keys["range"].items().size() != 2) throw InputError("a range is two numbers, as in [-100, 100]");
    spec.min = keys["range"].items()[0].number();
    spec.max = keys["range"].items()[1].number();
  }
  return spec;
}

/// Calls `use` with each field's keys, naming the field in any error.
void for_each_field(const Json& owner, const SettingLocation& where, const auto& use) {
  const std::vector<Json>& fields = owner["fields"].items();
  for (std::size_t index = 0; index < fields.size(); ++index)
    with_location(where.at("fields").at(index), [&] { use(fields[index]); });
}

Motion read_motion(Json& keys) {
  Motion motion;
  const bool spawns = keys.has("spawn_rate");
  if (spawns != keys.has("lifetime")) throw InputError("spawn_rate and lifetime go together; give both or neither");
  if (!spawns && !keys["motion"].has("type"))
    refuse_keys(keys["motion"], {"radius", "speed"}, "a motion without a type, which is static");
  derive_defaults(setting_at("entities"), keys, keys);
  store_values(setting_at("entities"), keys, {&motion});
  if (motion.type != MotionType::kOrbit) motion.radius_m = 0;
  if (motion.type == MotionType::kStatic) motion.speed_m_per_s = 0;
  return motion;
}

// Every entity has a position and a velocity, and may declare a rotation. Its motion sets all three.
void add_entity_fields(Kind& kind, const Motion& motion, const Json& keys, double reach_m,
                       const SettingLocation& where) {
  const double extent_m = std::max(reach_m, motion.radius_m);
  const double top_speed = std::max(20.0, motion.speed_m_per_s);
  std::vector<FieldSpec> game_fields{
      {.name = "position", .type = FieldType::kVec3, .min = -extent_m, .max = extent_m, .precision = 0.001},
      {.name = "velocity", .type = FieldType::kVec3, .min = -top_speed, .max = top_speed, .precision = 0.01}};
  const auto is_driven = [](const FieldSpec& spec) {
    return spec.name == "position" || spec.name == "velocity" ||
           (spec.name == "rotation" && spec.type == FieldType::kQuaternion);
  };
  for_each_field(keys, where, [&](const Json& field) {
    const FieldSpec spec = field_spec_of(field);
    if (!is_driven(spec)) return;
    refuse_keys(field, {"changes"}, "a field that the motion drives");
    if (spec.name == "rotation") {
      game_fields.push_back(Field(spec).spec);
      return;
    }
    if (spec.type != FieldType::kVec3) throw InputError("{} must be a vec3", spec.name);
    const bool is_position = spec.name == "position";
    FieldSpec& standard = game_fields[is_position ? 0 : 1];
    standard.send_rate_hz = spec.send_rate_hz;
    if (spec.precision > 0) standard.precision = spec.precision;
    if (spec.min == 0 && spec.max == 0) return;
    const double orbit_or_reach_m = motion.type == MotionType::kOrbit ? motion.radius_m : reach_m;
    const double needed = is_position ? orbit_or_reach_m : motion.speed_m_per_s;
    if (spec.min > -needed || spec.max < needed)
      throw Contradiction("the range of {0} must hold the motion, from -{1} to {1}", spec.name, needed);
    standard.min = spec.min;
    standard.max = spec.max;
  });
  with_location(where, [&] {
    for (const FieldSpec& spec : game_fields) kind.layout.add(spec, true);
  });
  for_each_field(keys, where, [&](const Json& field) {
    const FieldSpec spec = field_spec_of(field);
    if (!is_driven(spec)) kind.layout.add(spec, false);
  });
}

void add_entity_kind(Json& keys, const SettingLocation& where, double rest_seconds, Schema& schema) {
  Kind kind;
  Motion motion;
  with_location(where, [&] {
    store_values(setting_at("entities"), keys, {&kind});
    check_name(kind.name);
    if (std::ranges::count(schema.kinds, kind.name, &Kind::name) > 0 || is_listed(kind.name, "input messages netplay"))
      throw InputError("the name {} is taken; choose another kind", quote(kind.name));
    if (schema.kinds.size() >= kMaxKinds) throw InputError("over the limit of {} kinds", kMaxKinds);
    motion = read_motion(keys);
    double entities = motion.standing_count + std::ceil(motion.spawn_rate_hz * motion.lifetime_seconds);
    for (std::size_t index = 1; index < schema.kinds.size(); ++index) {
      const Kind& other = schema.kinds[index];
      entities += other.capacity - (other.motion ? std::ceil(other.motion->spawn_rate_hz * rest_seconds) : 0);
    }
    if (entities > kMaxEntities)
      throw InputError("this makes {} entities at once, over the limit of {}", entities, kMaxEntities);
  });
  kind.capacity =
      motion.standing_count + static_cast<std::uint32_t>(std::ceil(motion.spawn_rate_hz * motion.lifetime_seconds) +
                                                         std::ceil(motion.spawn_rate_hz * rest_seconds));
  kind.motion = motion;
  add_entity_fields(kind, motion, keys, schema.half_extent_m(), where);
  schema.kinds.push_back(std::move(kind));
}

void read_game(MergedSettings& merged, const GameFinder& find_game, Scenario& scenario) {
  const Json given = merged.settings["game"];
  GameSource source;
  std::string name = "arena";
  const SettingLocation where = merged.location("game.name");
  with_location(where, [&] {
    if (!given["name"].is_null()) name = given["name"].text();
    source = find_game(names_a_library(name) ? absolute_path(name, folder_of(where.source)) : name,
                       merged.origin("game.name"));
    if (source.library_path.empty()) return;
    scenario.files.push_back(source.library_path);
    name = shared_library_name(source.library_path);
  });
  try {
    scenario.game = describe_game(source, given, scenario.player_count(), scenario.schema);
  } catch (const GameSettingError& error) {
    throw InputError(
        SettingLocation{error.key.empty() ? "" : merged.origin("game." + error.key).name}.message(error.what()));
  }
  Json resolved = Json::object({{"name", source.is_built_in ? source.table->name : name}});
  for (const GameSetting& setting : scenario.game.settings) resolved.set(setting.name, setting.spelled());
  merged.settings.set("game", std::move(resolved));
}

}  // namespace

void read_schema(MergedSettings& merged, const GameFinder& find_game, Scenario& scenario) {
  read_game(merged, find_game, scenario);
  Schema& schema = scenario.schema;
  Json& settings = merged.settings;
  for_each_field(settings["inputs"], merged.location("inputs"), [&](const Json& field) {
    refuse_keys(field, {"send_rate"}, "an input, which goes with every command");
    schema.input.add(field_spec_of(field), false);
  });
  store_values(setting_at("player"), settings["player"], {schema.kinds.data()});
  for_each_field(settings["player"], merged.location("player"),
                 [&](const Json& field) { schema.kinds[0].layout.add(field_spec_of(field), false); });
  for (std::size_t index = 0; index < settings["entities"].items().size(); ++index)
    add_entity_kind(settings.slot("entities").item(index), merged.location("entities").at(index),
                    slot_rest_seconds(scenario.interpolation), schema);
  schema.finish();
}

void read_real_schema(const MergedSettings& merged, Scenario& scenario) {
  Schema& schema = scenario.schema;
  describe_game({&arena_game()}, Json(), scenario.player_count(), schema);
  const Layout usual = std::exchange(schema.input, Layout());
  for_each_field(merged.settings["inputs"], merged.location("inputs"), [&](const Json& field) {
    // A bytes field only adds size to simulated packets, so a real game has no use for it.
    if (field["type"].text() != "bytes") schema.input.add(field_spec_of(field), true);
  });
  for (const Field& field : usual.fields)
    if (schema.input.find(field.spec.name) == nullptr) schema.input.add(field.spec, true);
  for (const Json& rule : merged.settings["expect"].items()) {
    if (const std::optional<FigureInfo> figure = probed_figure_in(rule.text())) {
      const auto known = std::ranges::find(scenario.probed_figures, figure->name, &FigureInfo::name);
      if (known == scenario.probed_figures.end())
        scenario.probed_figures.push_back(*figure);
      else if (known->unit.empty())
        *known = *figure;
    }
    const std::vector<std::string_view> parts = split(rule.text(), '.');
    const auto entities = std::ranges::find_if(parts, [](auto part) { return same_name(trim(part), "entities"); });
    if (parts.end() - entities < 2 || schema.kinds.size() == kMaxKinds) continue;
    schema.kinds.push_back(schema.player());
    schema.kinds.back().name = entities[1];
  }
  schema.finish();
}

}  // namespace netplay
