
#include "cli/loader/game_library.h"
#include "cli/options/scenario_flags.h"
#include "cli/phrases/units.h"
#include "cli/terminal/text_table.h"
#include "harness/result/parts.h"
#include "harness/scenario/builtin.h"

namespace netplay {
namespace {

Json list_builtins(Builtin kind) {
  Json rows = Json::list();
  for (const std::string& name : builtin_names(kind)) {
    const Json file = builtin_json(kind, name);
    Json& row = rows.push(Json::object({{"name", name}}));
    for (const char* key : {"delay", "jitter", "loss"})
      if (kind == Builtin::kProfile) row.set(key, file["link"][key]);
    row.set("description", file["description"]);
  }
  return rows;
}

Json list_transports() {
  Json rows = Json::list();
  for (const TransportKind& kind : transport_kinds()) {
    const Transport transport{.kind = &kind};
    constexpr std::int64_t kSmallPayloadBytes = 12;
    rows.push(Json::object(
        {{"name", kind.name},
         {"header_bytes", transport.carriage(kSmallPayloadBytes, Direction::kDown, 0).wire_bytes - kSmallPayloadBytes},
         {"max_payload", kind.max_payload_bytes},
         {"description", kind.description}}));
  }
  return rows;
}

Json list_behaviors() {
  Json rows = Json::list();
  for (const Behavior& behavior : behaviors())
    rows.push(Json::object({{"name", behavior.name}, {"description", behavior.description}}));
  return rows;
}

Json list_metrics() {
  Json rows = Json::list();
  for (const MetricInfo& metric : kMetrics) {
    rows.push(Json::object({{"name", metric.name},
                            {"unit", metric.unit},
                            {"shape", metric.shape == Shape::kSingle ? "single" : "distribution"},
                            {"description", metric.help}}));
  }
  return rows;
}

Json inputs_of_game(const Scenario& scenario) {
  Json rows = Json::list();
  for (const Field& field : scenario.schema.input.driven()) {
    const auto if_ranged = [&](double value) { return field.is_ranged() ? Json(value) : Json(); };
    rows.push(Json::object({{"name", field.spec.name},
                            {"type", field_type_names()[static_cast<std::size_t>(field.spec.type)]},
                            {"min", if_ranged(field.spec.min)},
                            {"max", if_ranged(field.spec.max)},
                            {"precision", if_ranged(field.spec.precision)},
                            {"shoots", field.spec.shoots}}));
  }
  return rows;
}

Json behaviors_of_game(const Scenario& scenario) {
  const std::vector<std::string>& bots = scenario.schema.bots;
  Json rows = Json::list();
  for (const std::string& bot : bots) rows.push(Json::object({{"name", bot}, {"description", "The game's own bot"}}));
  for (const Behavior& behavior : behaviors()) {
    const auto replaces_it = [&](const std::string& bot) { return same_name(bot, behavior.name); };
    if (std::ranges::any_of(bots, replaces_it)) continue;
    if (!missing_controls(behavior, scenario.schema.controls).empty()) continue;
    rows.push(Json::object({{"name", behavior.name}, {"description", behavior.description}}));
  }
  return rows;
}

Json metrics_of_game(const Scenario& scenario) {
  Json rows = Json::list();
  for (const GameMetric& metric : scenario.schema.metrics) {
    rows.push(
        Json::object({{"name", "game." + metric.name}, {"unit", printable(metric.unit)}, {"shape", "distribution"}}));
  }
  return rows;
}

Json settings_of_game(const Scenario& scenario) {
  Json rows = Json::list();
  for (const GameSetting& setting : scenario.game.settings) {
    rows.push(Json::object(
        {{"name", "game." + setting.name}, {"default", setting.spelled()}, {"description", printable(setting.help)}}));
  }
  return rows;
}

void add_settings(Json& rows, const Setting& group, const std::string& prefix, const Json& defaults) {
  for (const Setting& row : group.children) {
    const std::string path = prefix + row.name;
    const Json& fallback = defaults[row.name].is_null() ? row.fallback : defaults[row.name];
    const bool is_leaf = row.children.empty() && row.kind != SettingKind::kOpen;
    const std::string choices = row.choices.empty() ? "" : ": " + one_of(row.choices);
    rows.push(
        Json::object({{"name", path}, {"default", is_leaf ? fallback : Json()}, {"description", row.help + choices}}));
    if (path == "game") {
      const Json arena = settings_of_game(load_scenario({}));
      for (const Json& setting : arena.items()) rows.push(setting);
    }
    // A link's keys, and a field's, are listed once.
    if ((row.kind == SettingKind::kLink && path != "link") || (row.name == "fields" && path != "player.fields"))
      continue;
    add_settings(rows, row, path + (row.kind == SettingKind::kList ? ".N." : "."), defaults[row.name]);
  }
}

Json list_settings() {
  Json rows = Json::list();
  add_settings(rows, scenario_settings(), "", load_scenario({}).resolved);
  return rows;
}

struct Listing {
  std::string name;
  Json (*rows)() = nullptr;
  Json (*rows_of_game)(const Scenario& scenario) = nullptr;
};

const std::vector<Listing>& listings() {
  static const std::vector<Listing> all{{"scenarios", [] { return list_builtins(Builtin::kScenario); }},
                                        {"profiles", [] { return list_builtins(Builtin::kProfile); }},
                                        {"presets", [] { return list_builtins(Builtin::kPreset); }},
                                        {"transports", list_transports},
                                        {"behaviors", list_behaviors, behaviors_of_game},
                                        {"inputs", [] { return inputs_of_game(load_scenario({})); }, inputs_of_game},
                                        {"metrics", list_metrics, metrics_of_game},
                                        {"settings", list_settings, settings_of_game}};
  return all;
}

std::string listing_text(const Json& rows, bool colour) {
  if (rows.items().empty()) return "The game declares none.\n";
  TextTable table("l");
  std::vector<std::string> titles;
  for (const JsonMember& member : rows.items().at(0).members()) titles.push_back(member.key);
  table.add(titles, Ink::kDim);
  for (const Json& row : rows.items()) {
    std::vector<std::string> cells;
    for (const JsonMember& member : row.members())
      cells.push_back(member.value.is_null() ? "" : setting_text(member.value));
    table.add(cells);
  }
  return table.text(colour);
}

int show_list(const Arguments& arguments, const Console& console) {
  const std::string wanted = arguments.operands.empty() ? "" : arguments.operands[0];
  std::vector<std::string> names;
  for (const auto& [name, rows, rows_of_game] : listings()) {
    names.push_back(name);
    if (!same_name(name, wanted) && !same_name(name, wanted + "s")) continue;
    JsonFields head;
    Json result = ResultHead<ResultKind::kList>().head(head).written;
    const bool of_game = arguments.has("--game");
    if (of_game && rows_of_game == nullptr)
      throw InputError("--game: a game has no {}; list its behaviors, inputs, metrics or settings", name);
    result.set(name, of_game ? rows_of_game(load_with_flags("", arguments, console)) : rows());
    console.out(arguments.has("--json") ? write_json(result) : listing_text(result[name], console.colour));
    return kExitPassed;
  }
  throw InputError(wanted.empty() ? "say what to list: " + one_of(names)
                                  : fmt::format("there is no list of {}; {}", quote(wanted), suggest(wanted, names)));
}

}  // namespace

Command list_command() {
  return {.name = "list",
          .summary = "List scenarios, profiles, presets, transports, behaviors, inputs, metrics or settings",
          .operands = "WHAT",
          .most_operands = 1,
          .flags = {{"--game", "NAME|LIBRARY", "Only this game's behaviors, inputs, metrics or settings"},
                    {"--json", "", "As JSON"}},
          .examples = "netplay list metrics\nnetplay list profiles --json\nnetplay list settings --game arena",
          .run = show_list};
}

}  // namespace netplay
