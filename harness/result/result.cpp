#include "harness/result/result.h"

#include "harness/scenario/settings.h"
#include "harness/wire/protocol.h"

namespace netplay {
namespace {

Json ratio_json(const Ratio& ratio, double scale = 1) {
  return ratio.base > 0 ? figure_json(scale * ratio.amount / ratio.base) : Json();
}

Json metrics_json(const ClientMeasurements& client, bool of_one_client) {
  Json metrics = Json::object();
  for (const MetricInfo& info : kMetrics) {
    const Metric metric(info);
    if (of_one_client && !info.per_client) continue;
    Json& entry = metrics.append(
        std::string(info.name),
        info.shape == Shape::kSingle
            ? Json::object({{"unit", info.unit},
                            {"value", ratio_json(client.metrics.ratio(metric), info.unit == "%" ? 100 : 1)}})
            : distribution_json(client.metrics.spread(metric), info.unit, info.shape == Shape::kWholeDistribution));
    if (info.name == "correction_size" && client.reconciliations > 0 && client.metrics.spread(metric).count() == 0) {
      for (const std::string_view statistic : kStatistics) entry.set(statistic, 0);
    }
  }
  return metrics;
}

Json entities_json(const Schema& schema, const ClientMeasurements& client) {
  Json entities = Json::object();
  for (std::size_t kind = 0; kind < schema.kinds.size(); ++kind) {
    entities.append(schema.kinds[kind].name,
                    Json::object({{"remote_error", distribution_json(client.kinds[kind].remote_error_m, "m")},
                                  {"update_age", distribution_json(client.kinds[kind].update_age_ms, "ms")}}));
  }
  return entities;
}

template <typename Value>
Json by_cause(const Value& value_of) {
  Json causes = Json::object();
  for (std::size_t cause = 0; cause < kCauseNames.size(); ++cause)
    causes.append(std::string(kCauseNames[cause]), value_of(cause));
  return causes;
}

Json clients_json(const Scenario& scenario, const Measurements& measurements) {
  Json clients = Json::list();
  for (std::uint32_t player = 0; player < scenario.player_count(); ++player) {
    const ClientMeasurements& client = measurements.clients[player];
    Json& entry = clients.push(Json::object({{"id", player}, {"group", scenario.players[player].group}}));
    entry.append("metrics", metrics_json(client, true));
    entry.append("entities", entities_json(scenario.schema, client));
    entry.append("correction_causes", by_cause([&](std::size_t cause) { return client.causes[cause]; }));
    Json& messages = entry.append("messages", Json::object());
    for (std::size_t type = 0; type < scenario.messages.size(); ++type) {
      messages.slot(scenario.messages[type].name)
          .set("latency", distribution_json(client.message_latency_ms[type], "ms"));
    }
  }
  return clients;
}

Json traffic_json(const Protocol& protocol, const TrafficCounts& traffic, const Ledger& ledger) {
  const Transport& transport = protocol.scenario.transport;
  const std::uint64_t header_bytes = traffic.wire_bytes - traffic.payload_bytes;
  const std::uint64_t ip_bytes = traffic.packets * static_cast<std::uint64_t>(transport.ip_header_bytes);
  const std::uint64_t udp_or_tcp_bytes = traffic.packets * static_cast<std::uint64_t>(transport.udp_or_tcp_bytes());
  Json bits = Json::object();
  for (std::size_t label = 0; label < ledger.bits().size(); ++label) {
    if (ledger.bits()[label] > 0) bits.append(protocol.labels()[label], ledger.bits()[label]);
  }
  return Json::object({{"packets", traffic.packets},
                       {"wire_bytes", traffic.wire_bytes},
                       {"header_bytes", header_bytes},
                       {"payload_bytes", traffic.payload_bytes},
                       {"headers", Json::object({{"ip", ip_bytes},
                                                 {transport.kind->websocket ? "tcp" : "udp", udp_or_tcp_bytes},
                                                 {"framing", header_bytes - ip_bytes - udp_or_tcp_bytes}})},
                       {"payload_bits", bits}});
}

Json messages_json(const Protocol& protocol, const Measurements& measurements, const ClientMeasurements& all) {
  Json messages = Json::object();
  for (std::size_t type = 0; type < measurements.messages.size(); ++type) {
    const MessageCounts& counts = measurements.messages[type];
    const std::size_t label = protocol.message_label() + type;
    messages.append(
        protocol.scenario.messages[type].name,
        Json::object(
            {{"created", counts.created},
             {"sent", counts.sent},
             {"delivered", counts.delivered},
             {"lost", counts.lost},
             {"lost_percent", ratio_json({static_cast<double>(counts.lost), static_cast<double>(counts.sent)}, 100)},
             {"gave_up", counts.gave_up},
             {"resends", counts.resends},
             {"bytes", (measurements.ledgers.down.bits()[label] + measurements.ledgers.up.bits()[label]) / 8},
             {"latency", distribution_json(all.message_latency_ms[type], "ms")}}));
  }
  return messages;
}

Json counts_json(const Measurements& measurements, const ClientMeasurements& all) {
  const RewindCounts& rewinds = measurements.rewinds;
  return Json::object({
      {"reconciliations", all.reconciliations},
      {"effects", Json::object({{"played", measurements.count(Count::kEffectsPlayed)},
                                {"muted_in_replay", measurements.count(Count::kEffectsMuted)},
                                {"never_happened", measurements.count(Count::kEffectsNeverHappened)},
                                {"not_predicted", measurements.count(Count::kEffectsMissed)}})},
      {"snapshots_refused", Json::object({{"late_or_duplicate", measurements.count(Count::kSnapshotsLate)},
                                          {"missing_baseline", measurements.count(Count::kMissingBaselines)},
                                          {"malformed", measurements.count(Count::kMalformedSnapshots)}})},
      {"lag_compensation", Json::object({{"ticks_captured", rewinds.captured_ticks},
                                         {"bodies_adopted", rewinds.adopted_bodies},
                                         {"bodies_released", rewinds.released_bodies},
                                         {"claims_clamped", rewinds.clamped_claims}})},
      {"samples_unmeasured", measurements.count(Count::kUnmeasured)},
      {"values_clamped",
       Json::object({{"count", measurements.count(Count::kValuesClamped)}, {"first", measurements.first_clamped}})},
      {"movement_rounded_away_percent", ratio_json(measurements.movement_rounded_away_m, 100)},
  });
}

Json timeline_json(const Scenario& scenario, const Measurements& measurements) {
  Json series = Json::object();
  const auto add = [&](std::string_view name, std::string_view unit, const Json& value) {
    series.slot(name).set("unit", unit);
    series.slot(name).slot("values").push(value.is_null() ? value : Json(significant(value.number(), 4)));
  };
  for (const TimelineStep& step : measurements.timeline) {
    const auto if_predicted = [&](double value) { return scenario.prediction.enabled ? Json(value) : Json(); };
    add("down_dropped", "packets", step.dropped.down);
    add("up_dropped", "packets", step.dropped.up);
    add("rtt", "ms", ratio_json(step.round_trip_ms));
    add("queue_depth", "commands", ratio_json(step.queue_depth));
    add("frames_unbuffered", "%", ratio_json(step.unbuffered, 100));
    add("prediction_error_max", "m", if_predicted(step.worst_prediction_error_m));
    add("corrections", "corrections", if_predicted(step.corrections));
    add("correction_distance", "m/min",
        scenario.prediction.enabled ? ratio_json({step.correction_distance_m, step.client_seconds}, 60) : Json());
    add("down_bandwidth", "kbit/s", ratio_json({step.wire_bytes.down, step.client_seconds}, 0.008));
    add("up_bandwidth", "kbit/s", ratio_json({step.wire_bytes.up, step.client_seconds}, 0.008));
  }
  return Json::object({{"step_seconds", measurements.timeline_step_seconds}, {"series", series}});
}

Json worst_moments_json(const Scenario& scenario, const Measurements& measurements) {
  const auto to_millimetre = [](double value) { return std::round(value * 1000) / 1000; };
  const auto seconds_of = [&](Nanos time_ns) { return to_millimetre(to_seconds(time_ns - scenario.measured.from_ns)); };
  Json moments = Json::list();
  for (const WorstMoment& moment : measurements.worst_moments) {
    Json path = Json::object();
    for (const PathPoint& point : moment.path) {
      path.slot("seconds").push(seconds_of(point.time_ns));
      for (const auto& [name, at] :
           {std::pair{"host", point.on_host}, {"predicted", point.predicted}, {"drawn", point.drawn}}) {
        path.slot(name).slot("x").push(to_millimetre(at.x));
        path.slot(name).slot("y").push(to_millimetre(at.y));
        path.slot(name).slot("z").push(to_millimetre(at.z));
      }
    }
    moments.push(Json::object({{"client", moment.client},
                               {"seed", moment.seed},
                               {"seconds", seconds_of(moment.time_ns)},
                               {"size", figure_json(moment.size_m)},
                               {"cause", kCauseNames[static_cast<std::size_t>(moment.cause)]},
                               {"field", moment.field},
                               {"path", path}}));
  }
  return moments;
}

void add_corrections(Json& result, const Scenario& scenario, const Measurements& measurements,
                     const ClientMeasurements& all) {
  result.append("correction_causes", by_cause([&](std::size_t cause) { return all.causes[cause]; }));
  const double minutes = all.metrics.ratio("correction_distance").base;
  result.append("correction_distance_by_cause",
                by_cause([&](std::size_t cause) { return ratio_json({measurements.corrected_m[cause], minutes}); }));
  result.append("correction_fields", by_cause([&](std::size_t cause) {
                  Json fields = Json::object();
                  for (std::size_t field = 0; field < measurements.first_fields[cause].size(); ++field) {
                    const std::uint64_t count = measurements.first_fields[cause][field];
                    if (count > 0) fields.append(scenario.schema.player().layout.fields[field].spec.name, count);
                  }
                  return fields;
                }));
}

}  // namespace

std::string_view netplay_version() { return NETPLAY_VERSION; }

Json new_result(std::string_view kind) {
  return Json::object({{"format_version", kFormatVersion}, {"kind", kind}, {"netplay", netplay_version()}});
}

Json figure_json(double value) { return significant(value, 9); }

Json distribution_json(const Histogram& samples, std::string_view unit, bool whole) {
  const bool any = samples.count() > 0;
  const auto percentile = [&](double share) {
    return any ? figure_json(whole ? std::floor(samples.percentile(share)) : samples.percentile(share)) : Json();
  };
  return Json::object({{"unit", unit},
                       {"count", samples.count()},
                       {"min", any ? figure_json(samples.min()) : Json()},
                       {"mean", any ? figure_json(samples.mean()) : Json()},
                       {"p50", percentile(0.5)},
                       {"p95", percentile(0.95)},
                       {"p99", percentile(0.99)},
                       {"max", any ? figure_json(samples.max()) : Json()}});
}

Json link_json(const LinkCounts& counts) {
  Json dropped = Json::object();
  for (std::size_t cause = 0; cause < kDropCauseNames.size(); ++cause) {
    dropped.append(std::string(kDropCauseNames[cause]), counts.dropped[cause]);
  }
  const double mean_burst =
      counts.bursts == 0 ? 0 : static_cast<double>(counts.lost) / static_cast<double>(counts.bursts);
  return Json::object({{"sent", counts.sent},
                       {"duplicated", counts.duplicated},
                       {"delivered", counts.delivered},
                       {"in_flight", counts.in_flight},
                       {"dropped", dropped},
                       {"reordered", counts.reordered},
                       {"mean_burst", figure_json(mean_burst)},
                       {"delay", distribution_json(counts.delay_ms, "ms")}});
}

Json run_result(const Scenario& scenario, const Measurements& measurements) {
  const Protocol protocol(scenario);
  const ClientMeasurements all = measurements.pooled();
  Json result = new_result("run");
  result.append("scenario", scenario.resolved);
  result.append("passed", true);
  result.append("expectations", Json::list());
  result.append("findings", Json::list());
  result.append("metrics", metrics_json(all, false));
  Json& game = result.append("game", Json::object());
  for (std::size_t metric = 0; metric < measurements.game_metrics.size(); ++metric) {
    const GameMetric& declared = scenario.schema.metrics[metric];
    game.set(declared.name, distribution_json(measurements.game_metrics[metric], declared.unit));
  }
  result.append("entities", entities_json(scenario.schema, all));
  add_corrections(result, scenario, measurements, all);
  result.append("traffic",
                Json::object({{"down", traffic_json(protocol, measurements.traffic.down, measurements.ledgers.down)},
                              {"up", traffic_json(protocol, measurements.traffic.up, measurements.ledgers.up)}}));
  result.append("link",
                Json::object({{"down", link_json(measurements.links.down)}, {"up", link_json(measurements.links.up)}}));
  result.append("messages", messages_json(protocol, measurements, all));
  result.append("counts", counts_json(measurements, all));
  result.append("clients", clients_json(scenario, measurements));
  result.append("worst_moments", worst_moments_json(scenario, measurements));
  result.append("timeline", timeline_json(scenario, measurements));
  for (const Rule& rule : scenario.rules) {
    const Json verdict = judge(rule, result);
    if (!verdict["passed"].flag()) result.set("passed", false);
    result.slot("expectations").push(verdict);
  }
  return result;
}

}  // namespace netplay
