// Reads which netcode is played, and then the settings that apply to it.

#include "harness/load/read_parts.h"

namespace netplay {
namespace {

void refuse_what_needs_host_authority(const Layered& layered, const Scenario& scenario) {
  const std::string_view needs_host = "needs the host to decide, and so contradicts";
  layered.refuse_if(scenario.prediction.enabled, "prediction.enabled", needs_host, "authority");
  layered.refuse_if(scenario.lag_compensation.enabled, "lag_compensation.enabled", needs_host, "authority");
  layered.refuse_if(!layered["prediction.omit"].items().empty(), "prediction.omit",
                    "has no reconciliation to act on under", "authority");
  layered.refuse_if(!layered["player.send_rate"].is_null(), "player.send_rate",
                    "does nothing, as input_rate sets it, under", "authority");
  for (std::size_t index = 0; index < layered["events"].items().size(); ++index) {
    if (layered["events"].items()[index]["type"].text() != "displace") continue;
    throw Contradiction(layered.place("events").at(index).say(
        "displace moves a player on the host, which contradicts " + layered.cite("authority")));
  }
}

/// Refuses a setting that a flag gives, or that is not at its default. A file may spell out a default, as a saved
/// result does.
void refuse_if_set(const Layered& layered, const std::string& path, const Json& fallback, std::string_view under) {
  const Json& given = value_at(layered.settings, path);
  const Origin origin = layered.origin(path);
  const bool is_from_flag = layered.origins.contains(path) && origin.kind == Origin::Kind::kFlag;
  if (given.is_null() || (given.is_list() ? given.items().empty() : given == fallback && !is_from_flag)) return;
  throw Contradiction("{} means nothing under {}; {}",
                      given.is_list() ? fmt::format("{} (from {})", path, printable(origin.name)) : layered.cite(path),
                      layered.cite(under),
                      origin.kind == Origin::Kind::kPreset ? "choose another preset" : "remove it");
}

std::int64_t whole_ticks_of(const Layered& layered, const std::string& path, double exact_ticks, Scenario& scenario) {
  constexpr std::int64_t kMaxTicks = 1000;
  const std::int64_t ticks = round_to_whole(exact_ticks);
  if (ticks > kMaxTicks) throw Contradiction("{} is over the limit of {} ticks", layered.cite(path), kMaxTicks);
  if (std::abs(exact_ticks - as_number(ticks)) <= 0.1 && (ticks > 0 || exact_ticks == 0)) return ticks;
  const std::string hint = "a bare number means milliseconds, and a count is written as '2 ticks'";
  if (ticks == 0) throw Contradiction("{} is under half a tick; {}", layered.cite(path), hint);
  scenario.warnings.push_back(fmt::format("{} is {} ticks, and is played as {}; {}", layered.cite(path),
                                          significant(exact_ticks, 3), ticks, hint));
  return ticks;
}

/// Turns a time such as "100ms", "3 ticks" or "2 snapshots" into nanoseconds, or into ticks if the row holds ticks.
std::int64_t netcode_time_of(const Layered& layered, const Setting& row, const std::string& path,
                             const std::string& text, Scenario& scenario) {
  constexpr double kMaxSeconds = 60;
  const Rates& rates = scenario.rates;
  const bool in_ticks = text.ends_with(" ticks");
  const bool in_snapshots = text.ends_with(" snapshots");
  const double count = split_quantity(text).value_or(NumberAndUnit{}).number;
  if (in_snapshots && scenario.has(kPeerToPeer))
    throw Contradiction("{}: peers send no snapshots; count ticks", layered.cite(path));
  if (row.is_stored_in_ticks)
    return whole_ticks_of(layered, path, in_ticks ? count : to_seconds(parse_time(text)) * rates.tick_hz, scenario);
  if (!in_ticks && !in_snapshots) return parse_time(text);
  const double seconds = count / (in_ticks ? rates.tick_hz : rates.send_hz);
  layered.refuse_if(seconds > kMaxSeconds, path, "comes to over a minute at", in_ticks ? "tick_rate" : "send_rate");
  return from_seconds(seconds);
}

}  // namespace

void read_authority(Layered& layered, Scenario& scenario) {
  const Setting& table = scenario_settings();
  layered.refuse_if(scenario.rates.send_hz > scenario.rates.tick_hz, "send_rate", "is above", "tick_rate",
                    "the host sends at most once a tick, so lower one or raise the other");
  if (!scenario.has(kSimulated) && scenario.has(kPeerToPeer))
    throw Contradiction("{} is only simulated; a real game needs a server", layered.cite("authority"));
  Json defaults = with_defaults(
      Json::object({{"tick_rate", layered["tick_rate"]}, {"authority", layered["authority"]}}), table, true);
  derive_defaults(table, defaults, defaults);
  const Traits netcode = scenario.traits();
  for_each_setting(table, layered.settings, [&](const Setting& row, const std::string& path, const Json& given) {
    const bool applies = (row.needs & netcode) != 0;
    const Json& fallback = applies || row.derived_fallback == nullptr ? row.fallback : defaults.at_path(path);
    // Between the two netcodes with a host, a setting of the other one only gets a warning.
    if (!applies && (scenario.has(kPeerToPeer) || row.needs == kPeerToPeer))
      refuse_if_set(layered, path, fallback, "authority");
    const Json& value = applies ? given : fallback;
    store_value(
        row,
        row.kind == SettingKind::kNetcodeTime ? netcode_time_of(layered, row, path, value.text(), scenario) : value,
        {&scenario.inputs, &scenario.prediction, &scenario.rollback, &scenario.interpolation, &scenario.snapshots,
         &scenario.lag_compensation});
    return applies;
  });
  const bool clients_decide = scenario.authority == Authority::kClient;
  if (layered["prediction.others"] == "off") {
    refuse_if_set(layered, "prediction.decay", defaults.at_path("prediction.decay"),
                  clients_decide ? "authority" : "prediction.others");
  } else if (clients_decide) {
    refuse_if_set(layered, "prediction.others", {}, "authority");
  }
  if (!clients_decide) return;
  scenario.rates.relay_hz = scenario.rates.input_hz;
  refuse_what_needs_host_authority(layered, scenario);
}

void read_peers(const Layered& layered, Scenario& scenario) {
  constexpr std::uint32_t kMaxPeers = 16;
  layered.refuse_if(scenario.player_count() < 2 || scenario.player_count() > kMaxPeers, "players",
                    fmt::format("must be 2 to {} under", kMaxPeers), "authority");
  layered.refuse_if(scenario.rates.input_hz > scenario.rates.tick_hz, "input_rate",
                    "is more than peers send, once a tick at", "tick_rate");
  for (std::size_t index = 0; index < layered["events"].items().size(); ++index) {
    const std::string& type = layered["events"].items()[index]["type"].text();
    if (type != "join" && type != "leave" && type != "displace") continue;
    throw Contradiction(layered.place("events").at(index).say(
        fmt::format("{} means nothing under {}; remove it", type, layered.cite("authority"))));
  }
  scenario.rollback.sync_average_ticks = std::max<std::int64_t>(1, scenario.rollback.sync_average_ticks);
  for (Kind& kind : scenario.schema.kinds) kind.predicted = kind.is_drawn_ahead = true;
}

}  // namespace netplay
