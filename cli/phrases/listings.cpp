#include "cli/phrases/listings.h"

#include "harness/load/load.h"
#include "harness/metrics/finding_table.h"
#include "harness/metrics/terms.h"
#include "harness/scenario/builtin.h"

namespace netplay {
namespace {

Json list_builtins(Builtin kind) {
  Json rows = Json::list();
  for (const std::string& name : builtin_names(kind)) {
    const Json file = builtin_json(kind, name);
    Json& row = rows.push(Json::object({{"name", name}}));
    for (const char* key : {"delay", "jitter", "loss", "burst"})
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
         {"header_bytes", transport.wire_cost(kSmallPayloadBytes, Direction::kDown, 0).wire_bytes - kSmallPayloadBytes},
         {"max_payload", kind.max_payload_bytes},
         {"description", kind.description}}));
  }
  return rows;
}

Json list_resend_rules() {
  Json rows = Json::list();
  for (const TransportKind& kind : transport_kinds()) {
    const ResendRules& rules = kind.resend;
    if (!Transport{.kind = &kind}.resends(kNever)) continue;
    rows.push(Json::object({{"name", kind.name},
                            {"first_timeout", format_time(rules.first_timeout_ns)},
                            {"min_margin", format_time(rules.min_timeout_slack_ns)},
                            {"min_timeout", format_time(rules.min_timeout_ns)},
                            {"backoff", rules.backoff},
                            {"window", rules.is_tcp() ? Json("CUBIC") : rules.window_segments},
                            {"ack_delay", format_time(rules.ack_delay_ns)}}));
  }
  return rows;
}

Json list_constants() {
  Json rows = Json::list();
  for (const auto& [name, value, unit, meaning] : kConstants)
    rows.push(Json::object({{"name", name}, {"value", value}, {"unit", unit}, {"description", meaning}}));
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
                            {"compared", metric.compared_statistics},
                            {"floor", metric.negligible_change},
                            {"description", metric.help}}));
  }
  rows.push(
      Json::object({{"name", "fields.NAME.mispredicted"},
                    {"unit", "%"},
                    {"shape", "single"},
                    {"compared", "value"},
                    {"floor", 1},
                    {"description",
                     "For each field of the player: the reconciliations in which the host's value differed from what "
                     "the client had predicted for the same command. Among peers, the rollbacks that changed it"}}));
  return rows;
}

Json inputs_of_game(const Scenario& scenario) {
  Json rows = Json::list();
  for (const Field& field : scenario.schema.input.game_fields()) {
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
    const Json& fallback = defaults[row.name].is_null() ? row.default_value : defaults[row.name];
    const bool is_leaf = row.children.empty() && row.kind != SettingKind::kOpen;
    const std::string choices = row.kind != SettingKind::kChoice ? "" : ". Choose " + one_of(row.choices);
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

Json list_causes() {
  Json rows = Json::list();
  for (const Term& term : kCauseTerms) {
    std::string meaning(term.meaning);
    meaning[0] = static_cast<char>(std::toupper(meaning[0]));
    rows.push(Json::object({{"name", term.name}, {"description", meaning}, {"advice", term.advice}}));
  }
  return rows;
}

Json list_findings() {
  Json rows = Json::list();
  for (const FindingInfo& row : kFindings) {
    rows.push(Json::object(
        {{"name", row.name},
         {"description", fmt::format(fmt::runtime(row.meaning), row.thresholds.of_all, row.thresholds.of_one)},
         {"advice", row.advice},
         {"fails", row.severity == Severity::kFails}}));
  }
  return rows;
}

Json list_message_figures() {
  Json rows = Json::list();
  for (const auto& [name, meaning] : kMessageFigureTerms)
    rows.push(Json::object({{"name", name}, {"description", meaning}}));
  return rows;
}

}  // namespace

const std::vector<Listing>& listings() {
  static const std::vector<Listing> all{
      {"settings", "Give one in a scenario, or as `--set NAME=VALUE`. N is a place in a list, from 0.", list_settings,
       settings_of_game},
      {"metrics",
       "A rule names a single figure as it is, and a distribution with a statistic, such as `NAME.p99`. A comparison "
       "judges the statistics under `compared`, and ignores a change no larger than `floor`.",
       list_metrics, metrics_of_game},
      {"message-figures", "A rule names one as `messages.MESSAGE.NAME`.", list_message_figures},
      {"causes", "Each correction has one. A rule counts them as `correction_causes.NAME`.", list_causes},
      {"findings",
       "A finding that is marked as failing fails every run that has rules or a baseline, unless `accept` names it. A "
       "simulated run also reports up to three others. A number here is the threshold at which the finding is given.",
       list_findings},
      {"profiles", "Use one as `--link NAME`. Its figures are for each direction.",
       [] { return list_builtins(Builtin::kProfile); }},
      {"presets", "Start from one with `--preset NAME`.", [] { return list_builtins(Builtin::kPreset); }},
      {"transports", "Choose one with `--transport NAME`. The headers are those of 12 B over IPv4.", list_transports},
      {"resend-rules",
       "When each transport resends. The timeout is the smoothed round trip plus a margin, and is multiplied by "
       "`backoff` each time it expires. `window` is how many segments may be in flight.",
       list_resend_rules},
      {"constants", "These numbers are fixed in netplay.", list_constants},
      {"behaviors", "A group of bots has one as its `behavior`.", list_behaviors, behaviors_of_game},
      {"inputs", "These are the arena's. A script or a recording sets them by name.",
       [] { return inputs_of_game(load_scenario({})); }, inputs_of_game},
      {"scenarios", "Play one with `netplay NAME`.", [] { return list_builtins(Builtin::kScenario); }}};
  return all;
}

}  // namespace netplay
