#include "harness/result/run_result.h"

#include <map>

#include "harness/wire/protocol.h"

namespace netplay {
namespace {

void add_kind_figures(Named<Figure>& figures, const Scenario& scenario, const ClientMeasurements& client,
                      const KindSamples& kind) {
  if (!kind.is_drawn_ahead) {
    figures.add("remote_error", Figure::of(kind.remote_error_m, "m"));
    figures.add("update_age", Figure::of(kind.update_age_ms, "ms"));
  }
  if (scenario.has(kHasHost)) figures.add("missing", {Figure::Form::kSingle, "%", kind.missing.value(100)});
  if (kind.is_predicted) figures.add("prediction_error", Figure::of(kind.prediction_error_m, "m"));
  if (!kind.is_drawn_ahead) return;
  Figure& corrections = figures.add("correction_size", Figure::of(kind.correction_size_m, "m"));
  if (client.could_be_corrected()) corrections.zero_if_empty();
}

/// A real game's causes need its `predict`, `apply` and `correct` probes.
bool knows_causes(const Scenario& scenario, const ClientMeasurements& client) {
  if (scenario.has(kSimulated)) return client.were_causes_sought;
  return client.reconciliations > 0 && !client.prediction_clues.fields.empty();
}

/// Adds the figures of one client, or of several clients whose measurements have been merged.
void add_figures(Figures& figures, const Scenario& scenario, const ClientMeasurements& client, bool of_one_client) {
  figures.metrics = metric_figures(scenario.traits(), client, of_one_client);
  for (const KindSamples& kind : client.kinds)
    add_kind_figures(figures.entities.add(kind.name), scenario, client, kind);
  for (std::size_t field = 0; field < client.mispredicted_fields.size(); ++field) {
    const Ratio mispredicted{as_number(client.mispredicted_fields[field]), as_number(client.reconciliations)};
    const Number percent = client.could_be_corrected() ? Number(mispredicted.value(100).value_or(0)) : std::nullopt;
    figures.fields.add(scenario.schema.player().layout.fields[field].spec.name)
        .add("mispredicted", {Figure::Form::kSingle, "%", percent});
  }
  for (const auto& [name, field] : client.prediction_clues.fields)
    figures.fields.add(name).add("mispredicted", {Figure::Form::kSingle, "%", field.mispredicted.value(100)});
  for (const Cause cause : kCauses) {
    const Number count = as_number(client.causes[static_cast<std::size_t>(cause)]);
    figures.correction_causes.add(name_of(cause), Figure::bare(knows_causes(scenario, client) ? count : std::nullopt));
  }
  for (std::size_t type = 0; type < scenario.messages.size(); ++type)
    figures.messages.slot(scenario.messages[type].name)
        .add("latency", Figure::of(client.message_latency_ms[type], "ms"));
}

TrafficTotals itemized_traffic(const Protocol& protocol, const TrafficCounts& sent, const Ledger& ledger) {
  const Transport& transport = protocol.scenario.transport;
  TrafficTotals traffic = TrafficTotals::of(sent);
  const double ip_bytes = traffic.packets * as_number(transport.ip_header_bytes);
  // A real game's TCP has larger headers in its handshake, and may share the link with UDP.
  const bool has_connections = protocol.scenario.has(kHasConnections);
  const double udp_or_tcp_bytes =
      has_connections ? traffic.header_bytes - ip_bytes - traffic.packets * as_number(transport.overhead_bytes)
                      : traffic.packets * as_number(transport.udp_or_tcp_bytes());
  const char* over_udp = has_connections ? "udp and tcp" : "udp";
  traffic.is_itemized = true;
  traffic.headers = {{"ip", ip_bytes},
                     {transport.kind->is_tcp() ? "tcp" : over_udp, udp_or_tcp_bytes},
                     {"framing", traffic.header_bytes - ip_bytes - udp_or_tcp_bytes}};
  for (std::size_t label = 0; label < ledger.bits().size(); ++label)
    if (ledger.bits()[label] > 0) traffic.payload_bits.add(protocol.labels[label], as_number(ledger.bits()[label]));
  return traffic;
}

/// Divides a real game's payload among its messages, unless it compresses them, so that they add up to more.
void itemize_messages(TrafficTotals& traffic, const Named<ProbedMessage>& messages, Direction direction) {
  double rest_bytes = traffic.payload_bytes;
  for (const auto& [name, message] : messages) {
    if (message.bytes[direction] > 0) traffic.payload_bits.add("messages." + name, 8 * message.bytes[direction]);
    rest_bytes -= message.bytes[direction];
  }
  if (rest_bytes < -0.02 * traffic.payload_bytes) traffic.payload_bits.clear();
  if (traffic.payload_bits.empty())
    traffic.payload_bits.add("payload", 8 * traffic.payload_bytes);
  else if (rest_bytes > 0)
    traffic.payload_bits.add("other payload", 8 * rest_bytes);
}

void add_probed_counts(RunResult& result, const Scenario& scenario, const Measurements& measurements) {
  const double client_seconds = to_seconds(length_of(scenario.measured)) * scenario.repeat * scenario.player_count();
  for (const auto& [name, message] : measurements.probed_messages) {
    const double bytes = message.bytes.down + message.bytes.up;
    result.messages.add(name, {{"sent", Figure::bare(message.sent)},
                               {"bytes", Figure::bare(bytes)},
                               {"bandwidth", Figure::bare(Ratio{bytes, client_seconds}.value(0.008))}});
  }
  for (const auto& [name, metric] : measurements.probed_metrics)
    result.game.add(name, Figure::of(metric.samples, metric.unit));
  // Programs start in any order, and so do their first probes.
  std::ranges::sort(result.messages, {}, [](const auto& named) { return named.first; });
  std::ranges::sort(result.game, {}, [](const auto& named) { return named.first; });
  for (const Direction direction : kDirections)
    itemize_messages(result.traffic[direction], measurements.probed_messages, direction);
  Named<std::uint64_t>& probes = result.probes.emplace();
  for (std::size_t type = 0; type < measurements.probes.size(); ++type)
    probes.add(names_of(ProbeType())[type], measurements.probes[type]);
}

Named<Figure> message_totals(const MessageCounts& counts, std::uint64_t bits) {
  return {{"created", Figure::bare(counts.created)},
          {"sent", Figure::bare(counts.sent)},
          {"delivered", Figure::bare(counts.delivered)},
          {"lost", Figure::bare(counts.lost)},
          {"lost_percent", Figure::bare(Ratio{as_number(counts.lost), as_number(counts.sent)}.value(100))},
          {"gave_up", Figure::bare(counts.gave_up)},
          {"resends", Figure::bare(counts.resends)},
          {"bytes", Figure::bare(bits / 8)}};
}

RunCounts counts_of(const Measurements& measured, const ClientMeasurements& all) {
  return {all.reconciliations,
          {{"played", measured.count(Count::kEffectsPlayed)},
           {"muted_in_replay", measured.count(Count::kEffectsMuted)},
           {"never_happened", measured.count(Count::kEffectsNeverHappened)},
           {"not_predicted", measured.count(Count::kEffectsMissed)}},
          {{"ticks_captured", measured.rewinds.captured_ticks},
           {"bodies_adopted", measured.rewinds.adopted_bodies},
           {"bodies_released", measured.rewinds.released_bodies},
           {"claims_clamped", measured.rewinds.clamped_claims}},
          {measured.count(Count::kSnapshotsLate), measured.count(Count::kMissingBaselines),
           measured.count(Count::kMalformedSnapshots)},
          measured.count(Count::kUnmeasured),
          RunCounts::Clamped{measured.count(Count::kValuesClamped), measured.first_clamped},
          measured.movement_rounded_away_m.value(100),
          measured.entities_in_view.value()};
}

void add_corrections(RunResult& result, const Scenario& scenario, const Measurements& measurements,
                     const ClientMeasurements& all) {
  const double minutes = all.metrics.ratio("correction_distance").base;
  for (const Cause cause : kCauses) {
    const auto index = static_cast<std::size_t>(cause);
    result.correction_distance_by_cause.add(
        name_of(cause), Ratio{measurements.corrected_m[index], knows_causes(scenario, all) ? minutes : 0}.value());
    Named<double>& fields = result.correction_fields.add(name_of(cause));
    for (const auto& [field, count] : measurements.first_fields[index])
      if (count > 0) fields.add(field, count);
  }
}

std::optional<std::vector<ClientSubsetResult>> groups_of(const Scenario& scenario, const Measurements& measurements) {
  if (std::ranges::count(scenario.players, scenario.players[0].group, &PlayerPlan::group) == scenario.player_count())
    return std::nullopt;
  std::map<std::size_t, ClientMeasurements> pools;
  for (std::uint32_t player = 0; player < scenario.player_count(); ++player) {
    if (scenario.is_on_host(player)) continue;
    const auto [pool, is_new] = pools.try_emplace(scenario.players[player].group, measurements.clients[player]);
    if (!is_new) pool->second.merge(measurements.clients[player]);
  }
  std::vector<ClientSubsetResult> groups(scenario.groups.size());
  for (const auto& [group, pool] : pools) add_figures(groups[group], scenario, pool, true);
  return groups;
}

void keep_worse(Named<Figure>& worst, const Named<Figure>& other) {
  for (const auto& [name, figure] : other) {
    const bool higher_is_better = Measure{name}.is_better_when_higher();
    Figure& kept = worst.slot(name);
    kept.warmup = std::max(kept.warmup, figure.warmup);
    kept.unfinished = std::max(kept.unfinished, figure.unfinished);
    for (std::size_t index = 0; index < names_of(Statistic()).size(); ++index) {
      const auto statistic = static_cast<Statistic>(index);
      const Number value = figure[statistic];
      if (value && (!kept[statistic] || (value < kept[statistic]) == higher_is_better)) kept[statistic] = value;
    }
  }
}

}  // namespace

Named<Figure> metric_figures(Traits traits, const ClientMeasurements& client, bool of_one_client) {
  Named<Figure> figures;
  for (const MetricInfo& info : kMetrics) {
    if ((of_one_client && !info.per_client) || (info.needs & traits) == 0) continue;
    static const MetricSet no_samples;
    const MetricSet& samples = can_measure(traits, info.source) ? client.metrics : no_samples;
    Figure& figure = figures.add(info.name, samples.figure(Metric(info)));
    if (&samples == &no_samples) continue;
    if (info.name.ends_with("correction_size") && client.could_be_corrected()) figure.zero_if_empty();
    if (info.name == "rollback_depth" && client.metrics.ratio("rollback_rate").base > 0) figure.zero_if_empty();
    // Likewise, a client that played with no entity in view has missed 0% of them.
    if (info.name == "entities_missing" && !figure.value && client.metrics.histogram("down_silence").count() > 0)
      figure.value = 0;
  }
  return figures;
}

ClientSubsetResult worst_client_of(std::span<const ClientResult> clients) {
  ClientSubsetResult worst{clients.empty() ? Figures() : static_cast<const Figures&>(clients[0])};
  for (const ClientResult& client : clients) {
    keep_worse(worst.metrics, client.metrics);
    for (const auto& [kind, figures] : client.entities) keep_worse(worst.entities.slot(kind), figures);
    for (const auto& [field, figures] : client.fields) keep_worse(worst.fields.slot(field), figures);
    for (const auto& [message, figures] : client.messages) keep_worse(worst.messages.slot(message), figures);
  }
  return worst;
}

RunResult summarize(const Scenario& scenario, const Measurements& measurements, Detail detail) {
  const Protocol protocol(scenario);
  const ClientMeasurements all = measurements.pooled();
  RunResult result;
  result.scenario = {scenario.shareable};
  for (std::size_t type = 0; type < scenario.messages.size(); ++type) {
    const std::size_t label = protocol.message_label + type;
    const std::uint64_t bits = measurements.ledgers.down.bits()[label] + measurements.ledgers.up.bits()[label];
    result.messages.add(scenario.messages[type].name, message_totals(measurements.messages[type], bits));
  }
  add_figures(result, scenario, all, false);
  for (std::size_t metric = 0; metric < measurements.game_metrics.size(); ++metric) {
    const GameMetric& declared = scenario.schema.metrics[metric];
    result.game.slot(declared.name) = Figure::of(measurements.game_metrics[metric], declared.unit);
  }
  add_corrections(result, scenario, measurements, all);
  for (const Direction direction : kDirections) {
    result.traffic[direction] =
        itemized_traffic(protocol, measurements.traffic[direction], measurements.ledgers[direction]);
    result.link[direction] = LinkFigures::of(measurements.links[direction]);
  }
  result.counts = counts_of(measurements, all);
  for (std::size_t player = 0; player < measurements.clients.size(); ++player) {
    const ClientMeasurements& client = measurements.clients[player];
    const std::size_t group = scenario.players[client.is_host ? 0 : player].group;
    result.clients.push_back({{}, client.id, group, client.player, client.is_host});
    add_figures(result.clients.back(), scenario, client, true);
  }
  result.groups = groups_of(scenario, measurements);
  if (detail >= Detail::kSummary) add_worst_moments(result, scenario, measurements);
  if (detail == Detail::kAll) add_timelines(result, scenario, measurements, all);
  if (scenario.has(kHasProbes)) add_probed_counts(result, scenario, measurements);
  for (const Rule& rule : scenario.rules) result.add_outcome(result.outcome_of(rule));
  return result;
}

}  // namespace netplay
