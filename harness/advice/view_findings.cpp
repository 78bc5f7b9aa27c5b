// Findings on what clients draw of other entities.

#include "harness/advice/adviser.h"

namespace netplay {
namespace {

Advice advice_to_split(const Adviser& run) {
  return Advice(run.scenario).set("snapshots.oversize", "split").set("snapshots.budget", Json());
}

Advice advice_to_use_datagrams(const Adviser& run) {
  return Advice(run.scenario).set("transport.name", run.scenario.transport.kind->websocket ? "webtransport" : "udp");
}

/// Finds frames that are unbuffered only because of head-of-line blocking. The buffer would have hidden the loss.
void diagnose_blocking(Adviser& run, std::string_view lost_unit, const Advice& advice) {
  int buffered = 0;
  while (buffered < 64 && run.netcode->span_ms(buffered + 1) <= to_millis(run.scenario.interpolation.delay_ns) + 1e-3)
    ++buffered;
  if (buffered == 0 || !run.resends_snapshots()) return;
  const auto breach = run.find_breach("frames_unbuffered", [&](std::uint32_t client, double unbuffered) {
    const double by_chance = unbuffered - run.netcode->percent_frames_cut(client);
    const LinkQuality path = run.netcode->path_to(client);
    return path.loss == 0 || 100 * path.chance_all_lost(buffered) > by_chance / 2 ? 0 : by_chance;
  });
  if (!breach) return;
  const std::string symptom = fmt::format("Later snapshots wait while a lost {} is resent, which leaves {} unbuffered",
                                          lost_unit, breach->percent_of("frames"));
  run.add({breach->weight, symptom, "frames_unbuffered", advice, breach->client});
}

}  // namespace

void find_clock_drift(Adviser& run) {
  if (run.scenario.interpolation.clock_gain > 0) return;
  const auto drift_ms = [&](std::uint32_t client) {
    return run.netcode->view_can_drift(client)
               ? run.metric(client, "view_lag", Statistic::kMax) - run.metric(client, "view_lag", Statistic::kMin)
               : 0;
  };
  const double most_ms = drift_ms(run.client_with_most(drift_ms));
  if (most_ms < run.threshold()) return;
  const bool falls_behind =
      std::ranges::any_of(run.scenario.groups, [](const BotGroup& group) { return group.clock_skew < 0; });
  run.add({most_ms / 10,
           fmt::format("view_lag drifted by {:.0f} ms, because a client measures its clock offset only once", most_ms),
           falls_behind ? "view_lag.max" : "frames_unbuffered",
           Advice(run.scenario).set("interpolation.clock_gain", 0.1)});
}

void find_thin_buffer(Adviser& run) {
  // No interpolation delay is long enough for a clock that keeps drifting.
  if (run.has_found("clock_drift")) return;
  // Nobody would play with a longer delay. A link that needs one has, in effect, outages.
  const double longest_sensible_ms = 1000 + run.netcode->span_ms(1);
  const InterpolationSettings& interpolation = run.scenario.interpolation;
  const double delay_ms = to_millis(interpolation.delay_ns);
  const auto delay_for = [&](std::uint32_t client) {
    const LinkQuality path = run.netcode->path_to(client);
    return run.netcode->span_ms(path.tries_needed(0.005)) + path.delay_tail_ms + run.netcode->wait_on_host_ms();
  };
  const auto breach = run.find_breach("frames_unbuffered", [&](std::uint32_t client, double unbuffered) {
    const bool stream_is_to_blame =
        run.resends_snapshots() && run.netcode->path_to(client).loss > 0 && delay_ms + 1e-3 >= run.netcode->span_ms(1);
    const double enough_ms = delay_for(client);
    // A very fast clock overtakes any buffer, and a client that sees no other entity needs no buffer.
    if (run.scenario.group_of(client).clock_skew > 0.08 || run.metric(client, "view_lag", Statistic::kCount) == 0)
      return 0.0;
    if (stream_is_to_blame || enough_ms <= delay_ms || enough_ms > longest_sensible_ms) return 0.0;
    if (run.metric(client, "snapshots_lost") - run.connectivity.percent_packets_cut(client, Direction::kDown) > 90)
      return 0.0;
    return unbuffered - run.netcode->percent_frames_cut(client);
  });
  if (!breach) return;
  const double enough_ms = max_over_clients(breach->affected_clients, delay_for);
  Advice longer = Advice(run.scenario).raise_time("interpolation.delay", interpolation.delay_ns, enough_ms);
  double longest_ms = advised_millis(enough_ms);
  if (interpolation.adaptive) {
    const double most_ms = to_millis(interpolation.max_delay_ns);
    longest_ms = longest_ms > most_ms ? longest_ms + 100 : most_ms;
    longer.raise_time("interpolation.max_delay", interpolation.max_delay_ns, longest_ms);
  }
  // If the scenario does not set buffer_snapshots, it grows with the delay by itself.
  const Json& buffer_size = run.result.scenario["interpolation.buffer_snapshots"];
  const double fastest_hz = std::max(run.scenario.rates.send_hz, run.scenario.rates.relay_hz);
  if (buffer_size.is_number())
    longer.raise("interpolation.buffer_snapshots", buffer_size.number(), std::ceil(longest_ms / 1000 * fastest_hz) + 2);
  allow_longer_rewinds(run, longer, advised_millis(enough_ms) - delay_ms);
  run.add({breach->weight, breach->percent_of("frames") + " had no later snapshot to blend toward", "frames_unbuffered",
           longer, breach->client});
}

void find_slow_kind(Adviser& run) {
  const double send_hz = run.scenario.rates.send_hz;
  const double delay_ms = to_millis(run.scenario.interpolation.delay_ns);
  int snapshots_spanned = 1;
  while (run.span_ms(snapshots_spanned + 1, send_hz) <= delay_ms + 1e-3) ++snapshots_spanned;
  for (const Kind& kind : run.scenario.schema.kinds) {
    if (kind.is_drawn_ahead) continue;
    const Figure& error = run.result.entities.at(kind.name).at("remote_error");
    const double error_m = error.p95.value_or(0);
    if (error_m < run.threshold() || error.count < 100 || !kind.position.exists()) continue;
    FieldMask position = kind.position.fields();
    const FieldSpec& field = kind.layout.fields[pop_field(position)].spec;
    const bool has_own_rate = field.send_rate_hz > 0;
    const double rate_hz = has_own_rate ? field.send_rate_hz : kind.send_rate_hz;
    if (rate_hz <= 0 || rate_hz * snapshots_spanned >= send_hz) continue;
    const std::string path = (kind.first_slot == 0 ? "player" : "entities." + kind.name) +
                             (has_own_rate ? ".fields." + field.name : "") + ".send_rate";
    run.add({error_m / run.threshold(),
             fmt::format("Updates of {} are further apart than the interpolation delay, so it is drawn {} m off at p95",
                         kind.name, significant(error_m, 2)),
             "remote_error.mean",
             Advice(run.scenario).raise(path, rate_hz, std::min(send_hz, std::ceil(send_hz / snapshots_spanned)))});
  }
}

void find_tight_budget(Adviser& run) {
  if (run.scenario.snapshots.oversize != Oversize::kPrioritize) return;
  Histogram wanted_bytes;
  for (const ClientMeasurements& client : run.measurements.clients) wanted_bytes.merge(client.wanted_snapshot_bytes);
  const double cut_percent =
      100 * as_number(wanted_bytes.count()) / std::max(1.0, run.metric("snapshot_size", Statistic::kCount));
  // A larger budget cannot bring back what the link lost.
  const double excused_percent = run.metric("frames_unbuffered");
  if (cut_percent <= excused_percent) return;
  const std::int64_t packet_bytes = run.scenario.transport.largest_whole_message_bytes(Direction::kDown);
  const double enough_bytes = std::ceil(wanted_bytes.percentile(0.95) / 10) * 10;
  const Advice more =
      enough_bytes > as_number(packet_bytes)
          ? advice_to_split(run)
          : Advice(run.scenario)
                .raise("snapshots.budget", as_number(run.scenario.snapshots.budget_bytes), enough_bytes);
  Diagnosis worst{.weight = 1, .symptom = "", .metric = "", .advice = more};
  for (const Kind& kind : run.scenario.schema.kinds) {
    const Named<Figure>& figures = run.result.entities.at(kind.name);
    const double missing = figures.at("missing").value.value_or(0);
    const double age_ms = kind.is_drawn_ahead ? 0 : figures.at("update_age").p50.value_or(0);
    const double fair_age_ms =
        run.metric("view_lag", Statistic::kP50) + 250 + (kind.send_rate_hz > 0 ? 1000 / kind.send_rate_hz : 0);
    const double missing_weight = (missing - excused_percent) / run.threshold();
    const double stale_weight = excused_percent < 25 ? age_ms / fair_age_ms : 0;
    if (std::max(missing_weight, stale_weight) < worst.weight) continue;
    worst.weight = std::max(missing_weight, stale_weight);
    worst.metric = missing_weight >= 1 ? "entities_missing" : "update_age.mean";
    worst.symptom =
        missing_weight >= 1
            ? fmt::format("Because of snapshots.budget, {} is missing from the screen {} of the time", kind.name,
                          rough_percent(missing))
            : fmt::format("Because of snapshots.budget, the median update_age of {} is {:.0f} ms", kind.name, age_ms);
  }
  if (!worst.metric.empty()) run.add(worst);
}

void find_fragment_loss(Adviser& run) {
  if (run.resends_snapshots() || run.metric("snapshots_fragmented") < 10) return;
  const auto packet_loss = [&](std::uint32_t client) { return 100 * run.links.of(client, Direction::kDown).loss; };
  const auto breach = run.find_breach("snapshots_lost", [&](std::uint32_t client, double lost) {
    const double by_chance = lost - run.connectivity.percent_packets_cut(client, Direction::kDown);
    const bool shows = run.metric(client, "frames_unbuffered") > run.netcode->percent_frames_cut(client);
    return !shows || packet_loss(client) == 0 || by_chance < 1.4 * packet_loss(client) ? 0 : by_chance;
  });
  if (!breach) return;
  run.add({breach->weight,
           breach->percent_of("snapshots") + " were lost, because one lost fragment loses the whole snapshot",
           "frames_unbuffered", advice_to_split(run), breach->client});
}

void find_resent_fragments(Adviser& run) {
  if (!run.scenario.transport.is_stream()) diagnose_blocking(run, "fragment", advice_to_split(run));
}

void find_held_up_stream(Adviser& run) {
  if (run.scenario.transport.is_stream()) diagnose_blocking(run, "segment of the stream", advice_to_use_datagrams(run));
}

void find_full_window(Adviser& run) {
  if (!run.scenario.transport.is_stream()) return;
  for (const Direction direction : kDirections) {
    const bool down = direction == Direction::kDown;
    // The percentage of the bytes that still wait at the end of the run, or 0 if the link was cut off for long.
    const auto waiting_percent = [&](std::uint32_t client) {
      const ClientMeasurements& measured = run.measurements.clients[client];
      const double sent_bytes =
          measured.metrics.histogram(down ? Metric("down_packet_size") : Metric("up_packet_size")).sum();
      const double waiting_bytes = measured.waiting_bytes[direction];
      const bool was_cut = run.connectivity.percent_time_cut(client, direction) > 25;
      return was_cut || waiting_bytes <= 0 ? 0 : 100 * waiting_bytes / (waiting_bytes + sent_bytes);
    };
    const std::uint32_t worst = run.client_with_most(waiting_percent);
    const Metric delay = down ? Metric("view_lag") : Metric("input_delay");
    if (run.has_found("held_up_stream") || waiting_percent(worst) < run.threshold() ||
        run.metric(worst, delay, Statistic::kCount) == 0)
      continue;
    run.add({waiting_percent(worst),
             fmt::format("The stream's window holds back {} of what client {} {}",
                         rough_percent(waiting_percent(worst)), worst, down ? "is sent" : "sends"),
             fmt::format("{}.mean", delay.info().name), advice_to_use_datagrams(run), worst});
    return;
  }
}

void find_idle_players(Adviser& run) {
  const Measure measure{"entities." + run.scenario.schema.player().name + ".prediction_error", Statistic::kMean};
  const double error_m = run.result.value_of(measure).value_or(0);
  if (run.scenario.prediction.others != CommandGuess::kOff || error_m < run.threshold()) return;
  run.add({error_m / run.threshold(),
           fmt::format("The game predicts the other players without their commands, so they are {} m off on average",
                       significant(error_m, 2)),
           measure.name(), Advice(run.scenario).set("prediction.others", "repeat")});
}

}  // namespace netplay
