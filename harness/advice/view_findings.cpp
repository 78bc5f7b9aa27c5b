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

/// Frames that go unbuffered while a lost packet is sent again, and that the buffer would feed if it were not.
std::optional<Fault> held_up_frames(Adviser& run) {
  int buffered = 0;
  while (buffered < 64 && run.netcode->span_ms(buffered + 1) <= to_millis(run.scenario.interpolation.delay_ns) + 1e-3)
    ++buffered;
  if (buffered == 0 || !run.resends_snapshots()) return std::nullopt;
  return run.fault_in("frames_unbuffered", [&](std::uint32_t client, double unbuffered) {
    const double by_chance = unbuffered - run.netcode->frames_cut_off(client);
    const LinkQuality path = run.netcode->path_to(client);
    return path.loss == 0 || 100 * path.all_lost(buffered) > by_chance / 2 ? 0 : by_chance;
  });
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
  run.add(
      {most_ms / 10, fmt::format("The moment drawn drifted by {:.0f} ms, as the clock offset is taken once", most_ms),
       falls_behind ? "view_lag.max" : "frames_unbuffered", Advice(run.scenario).set("interpolation.clock_gain", 0.1)});
}

void find_thin_buffer(Adviser& run) {
  // No buffer outlasts a clock that drifts.
  if (run.has_found("clock_drift")) return;
  // Nobody would play with more, and a link that needs it has outages in all but name.
  const double longest_sensible_ms = 1000 + run.netcode->span_ms(1);
  const InterpolationSettings& interpolation = run.scenario.interpolation;
  const double delay_ms = to_millis(interpolation.delay_ns);
  const auto delay_for = [&](std::uint32_t client) {
    const LinkQuality path = run.netcode->path_to(client);
    return run.netcode->span_ms(path.tries_to_outlast(0.005)) + path.spread_ms + run.netcode->wait_on_host_ms();
  };
  const auto fault = run.fault_in("frames_unbuffered", [&](std::uint32_t client, double unbuffered) {
    const bool stream_is_to_blame =
        run.resends_snapshots() && run.netcode->path_to(client).loss > 0 && delay_ms + 1e-3 >= run.netcode->span_ms(1);
    const double enough_ms = delay_for(client);
    // A clock that races draws ahead of any buffer, and a client with nothing in sight needs none.
    if (run.scenario.group_of(client).clock_skew > 0.08 || run.metric(client, "view_lag", Statistic::kCount) == 0)
      return 0.0;
    if (stream_is_to_blame || enough_ms <= delay_ms || enough_ms > longest_sensible_ms) return 0.0;
    if (run.metric(client, "snapshots_lost") - run.connectivity.packets_cut_off(client, Direction::kDown) > 90)
      return 0.0;
    return unbuffered - run.netcode->frames_cut_off(client);
  });
  if (!fault) return;
  const double enough_ms = most_needed(*fault, delay_for);
  Advice longer = Advice(run.scenario).raise_time("interpolation.delay", interpolation.delay_ns, enough_ms);
  double longest_ms = advised_millis(enough_ms);
  if (interpolation.adaptive) {
    const double most_ms = to_millis(interpolation.max_delay_ns);
    longest_ms = longest_ms > most_ms ? longest_ms + 100 : most_ms;
    longer.raise_time("interpolation.max_delay", interpolation.max_delay_ns, longest_ms);
  }
  // A ring that the scenario leaves to netplay grows by itself.
  const Json& ring = run.result.scenario["interpolation.buffer_snapshots"];
  const double fastest_hz = std::max(run.scenario.rates.send_hz, run.scenario.rates.relay_hz);
  if (ring.is_number())
    longer.raise("interpolation.buffer_snapshots", ring.number(), std::ceil(longest_ms / 1000 * fastest_hz) + 2);
  keep_shots_honest(run, longer, advised_millis(enough_ms) - delay_ms);
  run.add({fault->weight, share_of(*fault, "frames") + " had no later snapshot to blend toward", "frames_unbuffered",
           longer, fault->client});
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
             fmt::format("Updates of {} are further apart than the buffer, so it is drawn {} m off at p95", kind.name,
                         significant(error_m, 2)),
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
  // What the link loses or cuts off, no budget brings.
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
            ? fmt::format("The budget keeps {} off the screen {} of the time", kind.name, rough_percent(missing))
            : fmt::format("The budget leaves what a client knows of {} {:.0f} ms old at the median", kind.name, age_ms);
  }
  if (!worst.metric.empty()) run.add(worst);
}

void find_fragment_loss(Adviser& run) {
  if (run.resends_snapshots() || run.metric("snapshots_fragmented") < 10) return;
  const auto packet_loss = [&](std::uint32_t client) { return 100 * run.links.of(client, Direction::kDown).loss; };
  const auto fault = run.fault_in("snapshots_lost", [&](std::uint32_t client, double lost) {
    const double by_chance = lost - run.connectivity.packets_cut_off(client, Direction::kDown);
    const bool shows = run.metric(client, "frames_unbuffered") > run.netcode->frames_cut_off(client);
    return !shows || packet_loss(client) == 0 || by_chance < 1.4 * packet_loss(client) ? 0 : by_chance;
  });
  if (!fault) return;
  run.add({fault->weight, share_of(*fault, "snapshots") + " were lost whole, as they go in fragments",
           "frames_unbuffered", advice_to_split(run), fault->client});
}

void find_resent_fragments(Adviser& run) {
  const auto fault = run.scenario.transport.is_stream() ? std::nullopt : held_up_frames(run);
  if (!fault) return;
  run.add({fault->weight,
           "A lost fragment is sent again and holds up all that follows, leaving " + share_of(*fault, "frames") +
               " unbuffered",
           "frames_unbuffered", advice_to_split(run), fault->client});
}

void find_held_up_stream(Adviser& run) {
  const auto fault = run.scenario.transport.is_stream() ? held_up_frames(run) : std::nullopt;
  if (!fault) return;
  run.add({fault->weight,
           "Each lost segment holds up all that follows, leaving " + share_of(*fault, "frames") + " unbuffered",
           "frames_unbuffered", advice_to_use_datagrams(run), fault->client});
}

void find_full_window(Adviser& run) {
  if (!run.scenario.transport.is_stream()) return;
  for (const Direction direction : kDirections) {
    const bool down = direction == Direction::kDown;
    // As a share of the traffic, what still waits at the end on a link that was never cut.
    const auto waiting_percent = [&](std::uint32_t client) {
      const ClientMeasurements& measured = run.measurements.clients[client];
      const double sent_bytes =
          measured.metrics.histogram(down ? Metric("down_packet_size") : Metric("up_packet_size")).sum();
      const double waiting_bytes = measured.waiting_bytes[direction];
      const bool was_cut = run.connectivity.time_cut_off(client, direction) > 25;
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
  if (run.scenario.prediction.others != Guess::kOff || error_m < run.threshold()) return;
  run.add({error_m / run.threshold(),
           fmt::format("The game predicts the other players, but they get no commands, and are {} m off on average",
                       significant(error_m, 2)),
           measure.name(), Advice(run.scenario).set("prediction.others", "repeat")});
}

}  // namespace netplay
