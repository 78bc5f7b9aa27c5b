#include "harness/scenario/settings.h"

#include "harness/game/builtin_games.h"
#include "harness/game/game.h"

namespace netplay {
namespace {

Json typed(std::initializer_list<Json> types) {
  return Json::object({{"type", types.size() == 1 ? *types.begin() : Json::list(types)}});
}

Json quantity_schema(const Setting& row) {
  if (row.dimension == Dimension::kBitsPerSecond || row.kind == SettingKind::kBurst) return typed({"string"});
  Json schema =
      row.dimension == Dimension::kNumber ? typed({row.whole ? "integer" : "number"}) : typed({"number", "string"});
  schema.set("minimum", row.min);
  schema.set("maximum", row.max);
  return schema;
}

Json list_of(const Json& items) { return Json::object({{"type", "array"}, {"items", items}}); }

Json shape_of(const Setting& row, Json& definitions);
Json schema_of(const Setting& row, Json& definitions);

Json group_schema(const Setting& group, Json& definitions) {
  Json schema = Json::object({{"type", "object"}, {"additionalProperties", false}});
  for (const Setting& row : group.children) {
    schema.slot("properties").append(row.name, schema_of(row, definitions));
    if (row.required) schema.slot("required").push(row.name);
  }
  if (const Setting* main = group.main_child()) {
    schema.set("type", Json::list({"object", main->kind == SettingKind::kFlag ? "boolean" : "string"}));
    if (group.kind == SettingKind::kLink) schema.slot("type").push("null");
    if (main->kind == SettingKind::kChoice)
      schema.set("anyOf", Json::list({typed({"object"}), shape_of(*main, definitions)}));
  }
  return schema;
}

/// Adds the group to `definitions` if it is not there yet, and returns a reference to it.
Json defined_group(const std::string& name, const Setting& group, Json& definitions) {
  if (!definitions.has(name)) {
    Json schema = group_schema(group, definitions);
    definitions.append(name, std::move(schema));
  }
  return Json::object({{"$ref", "#/definitions/" + name}});
}

// Another game declares its own keys, so only the default game's can be described.
Json game_schema() {
  Schema unused;
  Json schema = typed({"object", "string"});
  schema.slot("properties").append("name", Json::object({{"type", "string"}, {"default", "arena"}}));
  for (const GameSetting& setting : describe_game({&arena_game()}, {}, 1, unused).settings) {
    schema.slot("properties")
        .append(setting.name,
                Json::object({{"description", "In the arena: " + setting.help}, {"default", setting.spelled()}}));
  }
  return schema;
}

Json shape_of(const Setting& row, Json& definitions) {
  switch (row.kind) {
    case SettingKind::kGroup:
      return group_schema(row, definitions);
    case SettingKind::kLink:
      return defined_group(row.name == "link" ? "link" : "one_way_link", row, definitions);
    case SettingKind::kList: {
      const Json item = defined_group(row.name + "_item", row, definitions);
      return Json::object({{"anyOf", Json::list({list_of(item), item})}});
    }
    case SettingKind::kOpen:
    case SettingKind::kOverrides:
      return row.name == "game" ? game_schema() : typed({"object"});
    case SettingKind::kFlag:
      return typed({"boolean"});
    case SettingKind::kQuantity:
    case SettingKind::kNetcodeTime:
    case SettingKind::kBurst:
      return quantity_schema(row);
    case SettingKind::kChoice:
      return Json::object({{"enum", Json::list_of(row.choices, std::identity())}});
    case SettingKind::kTexts:
      return list_of(typed({"string"}));
    case SettingKind::kNumbers:
      return list_of(quantity_schema(row));
    default:
      return typed({"string"});
  }
}

Json schema_of(const Setting& row, Json& definitions) {
  Json schema = shape_of(row, definitions);
  if (row.default_value.is_null() && !row.required && row.children.empty()) {
    if (schema.has("enum")) schema.slot("enum").push({});
    if (schema["type"].is_text()) schema.set("type", Json::list({schema["type"]}));
    if (schema.has("type")) schema.slot("type").push("null");
  }
  schema.set("description", row.help);
  if (!row.default_value.is_null()) schema.set("default", row.default_value);
  return schema;
}

}  // namespace

Json scenario_json_schema() {
  Json schema = Json::object({{"$schema", "http://json-schema.org/draft-07/schema#"}, {"title", "netplay scenario"}});
  Json definitions = Json::object();
  const Json body = group_schema(scenario_settings(), definitions);
  for (const JsonMember& member : body.members()) schema.append(member.key, member.value);
  schema.slot("properties").append("$schema", typed({"string"}));
  schema.set("definitions", definitions);
  return schema;
}

}  // namespace netplay
