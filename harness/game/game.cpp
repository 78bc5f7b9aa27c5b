#include "harness/game/game.h"

#include <cstddef>
#include <deque>

#include "harness/game/call_site.h"
#include "netem/text/text.h"

namespace netplay {
namespace {

constexpr std::size_t kMaxEffects = 32;
/// The size of netplay_game in each version, from 1. A game built for an old version has only that many bytes.
constexpr std::array<std::size_t, NETPLAY_GAME_VERSION> kTableBytes{
    offsetof(netplay_game, save_world), offsetof(netplay_game, load_world) + sizeof(netplay_game::load_world)};
static_assert(kTableBytes.back() == sizeof(netplay_game), "a new member needs a new version");

std::string text_or_empty(const char* text) { return text == nullptr ? "" : text; }

std::string checked_name(const char* name) {
  check_name(text_or_empty(name));
  return name;
}

void check_flags(std::uint32_t flags, std::uint32_t known) {
  if ((flags & ~known) == 0) return;
  throw InputError("its flags include {:#x}, which netplay/game.h does not define for it", flags & ~known);
}

/// Scenarios and rules ignore the case of a name, so two names must differ in more than case.
void check_new_name(std::string_view name, std::string_view earlier) {
  if (name == earlier) throw InputError("it is declared twice");
  if (same_name(name, earlier)) throw InputError("it is declared twice, once as {}", earlier);
}

double read_game_number(const GameSetting& setting, const Json& given) {
  const std::string text = as_typed(given);
  if (setting.unit == NETPLAY_UNIT_FLAG) {
    const std::string word = lower_case(trim(text));
    if (word != "true" && word != "false") throw InputError("{} should be true or false", quote(text));
    return word == "true" ? 1 : 0;
  }
  const Dimension dimension = setting.dimension();
  const double number = parse_quantity(text, dimension);
  if (!setting.allows(number)) {
    throw InputError("{} is out of range; use {} to {}", quote(text), format_quantity(setting.min, dimension),
                     format_quantity(setting.max, dimension));
  }
  return number;
}

struct SpecialName {
  std::string_view name;
  FieldType type;
  std::string_view meaning;
  unsigned axes;  ///< A bit for each of x, y and z.
};

constexpr auto kSpecialNames = std::to_array<SpecialName>({{"position", FieldType::kVec3, "position", 7},
                                                           {"position_x", FieldType::kFloat, "position", 1},
                                                           {"position_y", FieldType::kFloat, "position", 2},
                                                           {"vertical_position", FieldType::kFloat, "position", 2},
                                                           {"position_z", FieldType::kFloat, "position", 4},
                                                           {"velocity", FieldType::kVec3, "velocity", 7},
                                                           {"velocity_x", FieldType::kFloat, "velocity", 1},
                                                           {"velocity_y", FieldType::kFloat, "velocity", 2},
                                                           {"vertical_velocity", FieldType::kFloat, "velocity", 2},
                                                           {"velocity_z", FieldType::kFloat, "velocity", 4},
                                                           {"rotation", FieldType::kQuaternion, "rotation", 7}});

/// netplay finds the position, velocity and rotation by the names of fields. Throws InputError if the last field has
/// such a name but would be ignored, because its type is wrong or an earlier field already has that meaning.
void check_special_field(const Layout& layout) {
  const FieldSpec& added = layout.fields.back().spec;
  for (const SpecialName& special : kSpecialNames) {
    if (special.name != added.name) continue;
    if (special.type != added.type) {
      throw InputError("netplay reads the {} from a field of this name, so make it a {} or rename it", special.meaning,
                       field_type_names()[static_cast<std::size_t>(special.type)]);
    }
    for (const SpecialName& other : kSpecialNames) {
      const bool overlaps = &other != &special && other.meaning == special.meaning && (other.axes & special.axes) != 0;
      if (!overlaps || layout.find(other.name) == nullptr) continue;
      throw InputError("{} already gives that part of the {}; rename one", other.name, special.meaning);
    }
  }
}

/// Implements netplay_schema for the game's `describe`. An exception must not unwind through the game's code, so the
/// first error is stored and thrown afterwards.
class Describer {
 public:
  Describer(const Json& given, std::uint32_t players, Schema& schema) : given_(given), schema_(schema) {
    api_ = {
        .owner = this,
        .player_count = players,
        .setting = [](netplay_schema* api, const netplay_setting* setting) { return of(api).add_setting(*setting); },
        .text_setting = [](netplay_schema* api, const char* name,
                           const char* fallback) { return of(api).add_text_setting(name, fallback); },
        .input = [](netplay_schema* api, const netplay_field* field) { of(api).add_field(*field, true); },
        .kind = [](netplay_schema* api, const netplay_kind* kind) { of(api).add_kind(*kind); },
        .field = [](netplay_schema* api, const netplay_field* field) { of(api).add_field(*field, false); },
        .effect = [](netplay_schema* api,
                     const char* name) { of(api).add_name("effect", of(api).schema_.effects, name); },
        .metric = [](netplay_schema* api, const char* name, const char* unit) { of(api).add_metric(name, unit); },
        .bot = [](netplay_schema* api, const char* name) { of(api).add_name("bot", of(api).schema_.bots, name); },
    };
  }

  std::vector<GameSetting> run(const netplay_game& table) {
    call_game(Callback::kDescribe, [&] { table.describe(table.context, &api_); });
    if (error_) throw GameSettingError(*error_);
    std::vector<std::string> names{"name"};
    for (const GameSetting& setting : settings_) names.push_back(setting.name);
    for (const JsonMember& member : given_.members()) {
      if (find_name(names, member.key)) continue;
      throw GameSettingError(
          fmt::format("game.{}: the game has no such setting; {}", printable(member.key), suggest(member.key, names)),
          member.key, true);
    }
    return {settings_.begin(), settings_.end()};
  }

 private:
  static Describer& of(netplay_schema* api) { return *static_cast<Describer*>(api->owner); }

  void guarded(const std::string& place, const auto& work, const std::string& setting_key = "") {
    try {
      work();
    } catch (const InputError& error) {
      if (!error_) error_.emplace(fmt::format("{}: {}", printable(place), error.what()), setting_key, false);
    }
  }

  void check_last_setting() {
    const GameSetting& setting = settings_.back();
    guarded("the game's setting " + setting.name, [&] {
      check_name(setting.name);
      if (same_name(setting.name, "name")) throw InputError("game.name names the game; choose another name");
      for (std::size_t index = 0; index + 1 < settings_.size(); ++index)
        check_new_name(setting.name, settings_[index].name);
      if (setting.unit > NETPLAY_UNIT_SECONDS) throw InputError("{} is not a unit", setting.unit);
      if (!std::isfinite(setting.number)) throw InputError("its fallback is not a finite number");
      if (!setting.allows(setting.number))
        throw InputError("its fallback, {}, is outside its range of {} to {}", setting.number, setting.min,
                         setting.max);
    });
  }

  double add_setting(const netplay_setting& declared) {
    GameSetting& setting = settings_.emplace_back(GameSetting{.name = text_or_empty(declared.name),
                                                              .unit = declared.unit,
                                                              .min = declared.min,
                                                              .max = declared.max,
                                                              .help = text_or_empty(declared.help),
                                                              .number = declared.fallback});
    check_last_setting();
    guarded(
        "game." + setting.name,
        [&] {
          if (!given_.child(setting.name).is_null())
            setting.number = read_game_number(setting, given_.child(setting.name));
        },
        setting.name);
    return setting.number;
  }

  const char* add_text_setting(const char* name, const char* fallback) {
    GameSetting& setting = settings_.emplace_back(
        GameSetting{.name = text_or_empty(name), .is_text = true, .text = text_or_empty(fallback)});
    check_last_setting();
    const Json& value = given_.child(setting.name);
    if (!value.is_null()) setting.text = as_typed(value);
    return setting.text.c_str();
  }

  void add_field(const netplay_field& field, bool is_input) {
    guarded(fmt::format("the game's {} {}", is_input ? "input" : "field", text_or_empty(field.name)), [&] {
      if (!is_input && schema_.kinds.empty()) throw InputError("declare its kind first");
      if (field.type >= field_type_names().size()) throw InputError("{} is not a type", field.type);
      check_flags(field.flags, is_input ? NETPLAY_FIELD_SHOOTS : 0);
      Layout& layout = is_input ? schema_.input : schema_.kinds.back().layout;
      layout.add({.name = text_or_empty(field.name),
                  .type = static_cast<FieldType>(field.type),
                  .min = field.min,
                  .max = field.max,
                  .precision = field.precision,
                  .size = field.size,
                  .shoots = (field.flags & NETPLAY_FIELD_SHOOTS) != 0},
                 true);
      if (!is_input) check_special_field(layout);
      if (field.flags != 0 && layout.fields.back().value_count > 1)
        throw InputError("NETPLAY_FIELD_SHOOTS needs an input of one value, such as a bool");
    });
  }

  void add_kind(const netplay_kind& declared) {
    guarded("the game's kind " + text_or_empty(declared.name), [&] {
      Kind kind;
      kind.name = checked_name(declared.name);
      for (const Kind& other : schema_.kinds) check_new_name(kind.name, other.name);
      if (kind.name == "input" || kind.name == "messages" || kind.name == "netplay")
        throw InputError("results use this name for other traffic; choose another");
      check_flags(declared.flags, NETPLAY_KIND_COMPENSATED | NETPLAY_KIND_PREDICTED);
      if (!std::isfinite(declared.hit_radius) || declared.hit_radius < 0)
        throw InputError("hit_radius must be a length, or 0 for 0.5 m");
      kind.capacity = schema_.kinds.empty() ? api_.player_count : declared.max_count;
      if (kind.capacity < 1 || kind.capacity > kMaxEntities)
        throw InputError("max_count must be 1 to {}", kMaxEntities);
      kind.compensated = (declared.flags & NETPLAY_KIND_COMPENSATED) != 0;
      kind.predicted = (declared.flags & NETPLAY_KIND_PREDICTED) != 0;
      if (declared.hit_radius > 0) kind.hit_radius_m = declared.hit_radius;
      schema_.kinds.push_back(std::move(kind));
    });
  }

  void add_name(std::string_view sort, std::vector<std::string>& names, const char* name) {
    guarded(fmt::format("the game's {} {}", sort, text_or_empty(name)), [&] {
      for (const std::string& other : names) check_new_name(text_or_empty(name), other);
      names.push_back(checked_name(name));
    });
  }

  void add_metric(const char* name, const char* unit) {
    guarded("the game's metric " + text_or_empty(name), [&] {
      for (const GameMetric& other : schema_.metrics) check_new_name(text_or_empty(name), other.name);
      schema_.metrics.push_back({checked_name(name), text_or_empty(unit)});
    });
  }

  const Json& given_;
  Schema& schema_;
  netplay_schema api_{};
  std::deque<GameSetting> settings_;  ///< A deque, since the game may hold pointers to the texts.
  std::optional<GameSettingError> error_;
};

void check_callbacks(const netplay_game& table) {
  const std::array<std::pair<std::string_view, bool>, 8> required{{{"describe", table.describe != nullptr},
                                                                   {"create_world", table.create_world != nullptr},
                                                                   {"destroy_world", table.destroy_world != nullptr},
                                                                   {"add_player", table.add_player != nullptr},
                                                                   {"remove_player", table.remove_player != nullptr},
                                                                   {"apply_input", table.apply_input != nullptr},
                                                                   {"save", table.save != nullptr},
                                                                   {"restore", table.restore != nullptr}}};
  for (const auto& [name, present] : required)
    if (!present) throw InputError("the game's table lacks the callback {}", name);
  if ((table.save_world == nullptr) != (table.load_world == nullptr))
    throw InputError("the game's table has only one of save_world and load_world; give both or neither");
}

void check_kinds(const Schema& schema) {
  if (schema.kinds.empty() || !VectorAccessor(schema.player().layout, "position").exists())
    throw InputError(
        "the game's first kind is its player, and needs a vec3 field named position, or floats named position_x and so "
        "on");
  if (schema.kinds.size() > kMaxKinds) throw InputError("the game has over {} kinds", kMaxKinds);
  std::uint64_t entities = 0;
  for (const Kind& kind : schema.kinds) {
    if (kind.layout.fields.empty()) throw InputError("the game's kind {} has no fields", kind.name);
    if (kind.compensated && !VectorAccessor(kind.layout, "position").exists())
      throw InputError("the game's kind {} is compensated, but has no position to hit", kind.name);
    if (&kind != &schema.player()) entities += kind.capacity;
  }
  if (entities > kMaxEntities)
    throw InputError("the game's kinds add up to {} entities, over the limit of {}", entities, kMaxEntities);
}

netplay_game read_table(const netplay_game& table) {
  if (table.version < 1 || table.version > NETPLAY_GAME_VERSION) {
    throw InputError("the game's table has version {}, but this netplay reads version {} at the newest", table.version,
                     NETPLAY_GAME_VERSION);
  }
  netplay_game copy{};
  std::memcpy(&copy, &table, kTableBytes[table.version - 1]);
  return copy;
}

}  // namespace

Dimension GameSetting::dimension() const {
  switch (unit) {
    case NETPLAY_UNIT_METRES:
      return Dimension::kMetres;
    case NETPLAY_UNIT_SPEED:
      return Dimension::kMetresPerSecond;
    case NETPLAY_UNIT_SECONDS:
      return Dimension::kSeconds;
    default:
      return Dimension::kNumber;
  }
}

Json GameSetting::spelled() const {
  if (is_text) return text;
  if (unit == NETPLAY_UNIT_FLAG) return number != 0;
  if (dimension() == Dimension::kNumber) return number;
  return format_quantity(number, dimension());
}

Game describe_game(const GameSource& source, const Json& settings, std::uint32_t players, Schema& schema) {
  Game game{source, std::make_shared<netplay_game>(read_table(*source.table)), {}};
  check_callbacks(*game.table);
  source.enter([&] { game.settings = Describer(settings, players, schema).run(*game.table); });
  schema.game_kind_count = schema.kinds.size();
  check_kinds(schema);
  if (schema.input.fields.empty()) throw InputError("the game declares no inputs");
  if (schema.effects.size() > kMaxEffects) throw InputError("the game has over {} effects", kMaxEffects);
  if (!schema.bots.empty() && game.table->think == nullptr) throw InputError("the game declares bots, but lacks think");
  return game;
}

}  // namespace netplay
