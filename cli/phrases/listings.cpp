#include "cli/phrases/listings.h"

#include "harness/advice/advice.h"
#include "harness/load/load.h"
#include "harness/metrics/figure_text.h"
#include "harness/metrics/terms.h"
#include "harness/scenario/builtin.h"
#include "harness/trials/trials.h"

namespace netplay {
namespace {

/// A row for each item. `cells_of` gives an item's cells, in the order of `columns`, or null to leave it out.
Json table_of(std::string_view columns, const auto& items, const auto& cells_of) {
  Json rows = Json::list();
  for (const auto& item : items) {
    const Json cells = cells_of(item);
    if (cells.is_null()) continue;
    Json& row = rows.push(Json::object());
    for (const std::string_view column : split(columns, ' ')) row.set(column, cells.items()[row.members().size()]);
  }
  return rows;
}

Json list_builtins(Builtin kind) {
  return table_of("name description", builtin_names(kind),
                  [&](const std::string& name) { return Json::list({name, builtin_json(kind, name)["description"]}); });
}

Json list_profiles() {
  return table_of("name delay jitter loss burst description", builtin_names(Builtin::kProfile), [](const auto& name) {
    const Json file = builtin_json(Builtin::kProfile, name);
    const Json& link = file["link"];
    return Json::list({name, link["delay"], link["jitter"], link["loss"], link["burst"], file["description"]});
  });
}

Json list_transports() {
  return table_of("name header_bytes max_payload description", transport_kinds(), [](const TransportKind& kind) {
    constexpr std::int64_t kPayloadBytes = 12;
    const std::int64_t wire_bytes = Transport{.kind = &kind}.wire_cost(kPayloadBytes, Direction::kDown, 0).wire_bytes;
    return Json::list({kind.name, wire_bytes - kPayloadBytes, kind.max_payload_bytes, kind.description});
  });
}

Json list_resend_rules() {
  const auto cells_of = [](const TransportKind& kind) {
    const ResendRules& rules = kind.resend;
    if (!Transport{.kind = &kind}.resends(kNever)) return Json();
    return Json::list({kind.name, format_time(rules.first_timeout_ns), format_time(rules.min_timeout_slack_ns),
                       format_time(rules.min_timeout_ns), rules.backoff,
                       rules.is_tcp() ? Json("CUBIC") : rules.window_segments, format_time(rules.ack_delay_ns)});
  };
  return table_of("name first_timeout min_margin min_timeout backoff window ack_delay", transport_kinds(), cells_of);
}

Json list_constants() {
  return table_of("name value unit description", kConstants,
                  [](const Constant& row) { return Json::list({row.name, row.value, row.unit, row.meaning}); });
}

Json list_bad_figures() {
  const Scenario scenario = load_scenario({.document = parse_json(R"({"prediction": {"others": "repeat"}, "messages":
      [{"name": "UNRELIABLE", "size": 1}, {"name": "RELIABLE", "size": 1, "delivery": "reliable_ordered"}]})",
                                                                  "")});
  return table_of("name all_clients one_client", sanity_limits(scenario), [](const SanityLimit& limit) {
    return Json::list({limit.measure.name(), limit.thresholds.of_all, limit.thresholds.of_one});
  });
}

Json list_felt_figures() {
  return table_of("name unit_of_harm", felt_figures(), [](const FeltFigure& figure) {
    return Json::list({figure.measure.name(), human(figure.unit_of_harm, figure.measure.unit)});
  });
}

Json list_behaviors() {
  return table_of("name description", behaviors(),
                  [](const auto& row) { return Json::list({row.name, row.description}); });
}

Json list_metrics() {
  std::vector<MetricInfo> metrics(kMetrics.begin(), kMetrics.end());
  metrics.push_back(
      {"fields.NAME.mispredicted", "%", Shape::kSingle, kAnyNetcode, kSimulated, "value", 1,
       "For one field of the player, the percentage of reconciliations in which the host's value differed "
       "from the client's prediction. Among peers, the percentage of rollbacks that changed it"});
  return table_of("name unit shape compared floor description", metrics, [](const MetricInfo& metric) {
    return Json::list({metric.name, metric.unit, metric.shape == Shape::kSingle ? "single" : "distribution",
                       metric.compared_statistics, metric.negligible_change, metric.help});
  });
}

Json inputs_of_game(const Scenario& scenario) {
  return table_of("name type min max precision shoots", scenario.schema.input.game_fields(), [](const Field& field) {
    const FieldSpec& spec = field.spec;
    const auto if_ranged = [&](double value) { return field.is_ranged() ? Json(value) : Json(); };
    return Json::list({spec.name, field_type_names()[static_cast<std::size_t>(spec.type)], if_ranged(spec.min),
                       if_ranged(spec.max), if_ranged(spec.precision), spec.shoots});
  });
}

Json behaviors_of_game(const Scenario& scenario) {
  const Schema& schema = scenario.schema;
  Json rows =
      table_of("name description", schema.bots, [](auto& bot) { return Json::list({bot, "The game's own bot"}); });
  for (const Behavior& behavior : behaviors())
    if (!find_name(schema.bots, behavior.name) && missing_controls(behavior, schema.controls).empty())
      rows.push(Json::object({{"name", behavior.name}, {"description", behavior.description}}));
  return rows;
}

Json metrics_of_game(const Scenario& scenario) {
  return table_of("name unit shape", scenario.schema.metrics, [](const GameMetric& metric) {
    return Json::list({"game." + metric.name, printable(metric.unit), "distribution"});
  });
}

Json settings_of_game(const Scenario& scenario) {
  return table_of("name default description", scenario.game.settings, [](const GameSetting& setting) {
    return Json::list({"game." + setting.name, setting.spelled(), printable(setting.help)});
  });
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
  return table_of("name description advice", kCauseTerms, [](const Term& cause) {
    return Json::list({cause.name, fmt::format("The correction happened because {}", cause.meaning), cause.advice});
  });
}

Json list_findings() {
  return table_of("name description advice fails", kFindings, [](const FindingInfo& row) {
    return Json::list({row.name, fmt::format(fmt::runtime(row.meaning), row.thresholds.of_all, row.thresholds.of_one),
                       row.advice, row.severity == Severity::kFails});
  });
}

Json list_message_figures() {
  return table_of("name description", kMessageFigureTerms,
                  [](const auto& row) { return Json::list({row[0], row[1]}); });
}

}  // namespace

const std::vector<Listing>& listings() {
  static const std::vector<Listing> all{
      {"settings",
       "Put a setting in a scenario file, or give it as `--set NAME=VALUE`. N stands for an index in a list, from 0.",
       list_settings, settings_of_game},
      {"metrics",
       "A rule names a single figure alone, as in `inputs_lost < 1%`, and a distribution with a statistic, as in "
       "`view_lag.p99 < 200ms`. A comparison judges the statistics under `compared`, and ignores any change up to "
       "`floor`.",
       list_metrics, metrics_of_game},
      {"message-figures", "Each message has these figures. A rule names one as `messages.MESSAGE.NAME`.",
       list_message_figures},
      {"causes", "Each correction has one cause. A rule counts them as `correction_causes.NAME`.", list_causes},
      {"findings",
       "If `fails` is true, the finding is always reported, and it fails a run that has rules or a baseline unless "
       "`accept` names it. A simulated run reports only the three most severe findings about tuning. Notes on a real "
       "game's run are always reported. The numbers in a description are thresholds.",
       list_findings},
      {"bad-figures",
       "A real game, or a simulated run with a host, reports a figure as clearly bad if it is over these limits, in "
       "the metric's unit. "
       "A limit of 100 means no limit. The limits of `player` apply to every kind of entity. For `hits_confirmed`, the "
       "limit is on the shots that miss. A silence may last 1 s plus two packet intervals, shown here at 20 Hz.",
       list_bad_figures},
      {"felt-figures",
       "netplay advises no setting that adds more harm than it removes, summed over these figures of all players. Each "
       "of these changes counts as one unit of harm.",
       list_felt_figures},
      {"profiles", "Use a link profile as `--link NAME`. Its values are for each direction.", list_profiles},
      {"presets", "Start from a preset with `--preset NAME`.", [] { return list_builtins(Builtin::kPreset); }},
      {"transports", "Choose one with `--transport NAME`. `header_bytes` is for a 12 B payload on IPv4.",
       list_transports},
      {"resend-rules",
       "A transport's retransmission timeout is the smoothed round trip plus a margin, and is multiplied by `backoff` "
       "each time it expires. `window` is how many segments may be in flight.",
       list_resend_rules},
      {"constants", "These numbers are fixed in netplay, and no setting changes them.", list_constants},
      {"behaviors", "Give a group of bots one of these as its `behavior`.", list_behaviors, behaviors_of_game},
      {"inputs", "These are the inputs of the game `arena`. A script or a recording sets them by name.",
       [] { return inputs_of_game(load_scenario({})); }, inputs_of_game},
      {"scenarios", "Play a built-in scenario with `netplay NAME`.", [] { return list_builtins(Builtin::kScenario); }}};
  return all;
}

}  // namespace netplay
