// Findings on what clients draw of other entities.

#include "harness/advice/adviser.h"

namespace netplay {
namespace {

Cure splitting(const Adviser& run) {
  if (run.scenario.snapshots.oversize == Oversize::kSplit) return {};
  Json settings = setting("snapshots.oversize", "split");
  if (!run.result.scenario["snapshots.budget"].is_null()) settings.set("snapshots.budget", {});
  return {{settings}};
}

Cure using_datagrams(const Adviser& run) {
  return one_step("transport.name", run.scenario.transport.kind->websocket ? "webtransport" : "udp");
}

/// The time between the states that a client draws.
double interval_ms(const Rates& rates) {
  return 1000 / (rates.relay_hz > 0 ? std::min(rates.relay_hz, rates.send_hz) : rates.send_hz);
}

/// The frames that are unbuffered outside of outages and joins, for the clients that `applies` accepts.
std::optional<Symptom> find_stutter(const Adviser& run, const std::function<bool(std::uint32_t)>& applies) {
  return run.find_breach("frames_unbuffered", "frames", [&](std::uint32_t client, double unbuffered) {
    if (!applies(client) || run.metric(client, "view_lag", Statistic::kCount) == 0) return 0.0;
    return unbuffered - run.connectivity.percent_frames_cut(client) - run.percent_joining(client);
  });
}

// Head-of-line blocking is to blame only if the buffer is long enough to hide a lost snapshot.
void find_blocking(Adviser& run, std::string_view lost_unit, const Cure& cure) {
  const LinkFigures& link = run.result.link.down;
  if (!run.resends_snapshots() || link.dropped_by(DropCause::kLoss) + link.dropped_by(DropCause::kCorrupt) == 0 ||
      to_millis(run.scenario.interpolation.delay_ns) + 1e-3 < interval_ms(run.scenario.rates))
    return;
  auto symptom = find_stutter(run, [](std::uint32_t /*client*/) { return true; });
  if (!symptom) return;
  symptom->text =
      fmt::format("Later snapshots wait while a lost {} is resent, and {} are unbuffered", lost_unit, symptom->text);
  run.add(*symptom, {cure});
}

std::string player_figure(const Adviser& run, std::string_view name) {
  return fmt::format("entities.{}.{}", run.scenario.schema.player().name, name);
}

}  // namespace

void find_slow_join(Adviser& run) {
  const std::uint32_t last = run.last_to_join();
  const double seconds = run.seconds_joining(last);
  const PlayerPlan& plan = run.scenario.players[last];
  // The scenario asks for a later join, or for a cut in the first one, so a longer warm-up is not wanted.
  const bool is_as_asked =
      plan.stays.size() != 1 || !plan.is_present_at_start || run.connectivity.percent_packets_cut(last) > 0;
  if (seconds < run.threshold() || is_as_asked || std::ranges::any_of(run.findings, &Finding::distorts)) return;
  run.report(
      "entities_missing",
      fmt::format("Client {} was still receiving the world {:.1f} s after the warm-up. The metrics include that, and "
                  "the other findings leave it out. To measure only the steady state, set warmup to {:.0f}s",
                  last, seconds, std::ceil(to_seconds(run.scenario.measured.from_ns) + 1.25 * seconds + 1)),
      last);
}

void find_clock_drift(Adviser& run) {
  if (run.scenario.interpolation.clock_gain > 0) return;
  const auto has_skew = [&](auto is_skewed) {
    return std::ranges::any_of(run.scenario.groups, is_skewed, &BotGroup::clock_skew);
  };
  // Relayed states carry their owner's timestamps, so any player's clock matters.
  const bool affects_all = run.scenario.rates.relay_hz > 0 && has_skew([](double skew) { return skew != 0; });
  const auto drift_ms = [&](std::uint32_t client) {
    if (!affects_all && run.scenario.group_of(client).clock_skew == 0) return 0.0;
    return run.metric(client, "view_lag", Statistic::kMax) - run.metric(client, "view_lag", Statistic::kMin);
  };
  const double most_ms = drift_ms(run.client_with_most(drift_ms));
  if (most_ms < run.threshold()) return;
  const bool falls_behind = has_skew([](double skew) { return skew < 0; });
  run.add({most_ms / 10,
           fmt::format("view_lag drifted by {:.0f} ms, because a client measures its clock offset only once", most_ms),
           falls_behind ? "view_lag.max" : "frames_unbuffered", run.outlier(drift_ms),
           falls_behind ? run.metric("view_lag", Statistic::kMax) - most_ms : 0},
          {one_step("interpolation.clock_gain", 0.1)});
}

void find_thin_buffer(Adviser& run) {
  auto symptom = find_stutter(run, [](std::uint32_t /*client*/) { return true; });
  if (!symptom) return;
  symptom->text += " had no later snapshot to blend toward";
  const Figures& whose =
      symptom->client ? static_cast<const Figures&>(run.result.clients[*symptom->client]) : run.result;
  const double shortest_ms = interval_ms(run.scenario.rates);
  const Figure& gaps = whose["down_silence"];
  const double gap_ms = std::max(shortest_ms, (gaps.p95.value_or(0) + gaps.p99.value_or(0)) / 2);
  const auto with_delay = [&](double delay_ms) {
    return delay_ms + 1e-3 < shortest_ms || std::fmod(delay_ms, 10) != 0 ? Json()
                                                                         : longer_delay(run.scenario, delay_ms);
  };
  const InterpolationSettings& view = run.scenario.interpolation;
  Cure adapting;
  if (!view.adaptive) adapting = one_step("interpolation.mode", "adaptive");
  std::vector<Cure> cures{raising(to_millis(view.delay_ns), gap_ms, with_delay), adapting,
                          raising_send_rate(run.scenario)};
  // An adaptive delay grows only for the client that needs it.
  if (symptom->client) std::swap(cures[0], cures[1]);
  if (const double input_hz = run.scenario.rates.relay_hz; input_hz > 0) {
    // The host relays a state as it comes, so its sender's rate and link decide how often the others get one.
    const auto lost = [&](std::uint32_t client) { return run.metric(client, "states_lost"); };
    const std::optional<std::uint32_t> sender = run.outlier(lost);
    const bool has_bad_sender = sender && lost(*sender) >= 10;
    if (has_bad_sender) {
      symptom->text += fmt::format(", because client {} loses {} of the states that it sends", *sender,
                                   rough_percent(lost(*sender)));
      if (!symptom->client) std::swap(cures[0], cures[1]);
    }
    if (input_hz != run.scenario.rates.send_hz)
      cures.push_back(raising(input_hz, 2 * input_hz, [](double rate_hz) { return setting("input_rate", rate_hz); }));
  }
  run.add(*symptom, cures);
}

void find_slow_kind(Adviser& run) {
  const double send_hz = run.scenario.rates.send_hz;
  const double enough_hz = std::min(send_hz, 1 / to_seconds(run.scenario.interpolation.delay_ns + 1));
  for (const Kind& kind : run.scenario.schema.kinds) {
    if (kind.is_drawn_ahead || !kind.position.exists()) continue;
    const Figure& error = run.result.entities.at(kind.name).at("remote_error");
    FieldMask position = kind.position.fields();
    const FieldSpec& field = kind.layout.fields[pop_field(position)].spec;
    const double rate_hz = field.send_rate_hz > 0 ? field.send_rate_hz : kind.send_rate_hz;
    if (error.p95 < run.threshold() || error.count < 100 || rate_hz <= 0 || rate_hz >= enough_hz) continue;
    const std::string path = (kind.first_slot == 0 ? "player" : "entities." + kind.name) +
                             (field.send_rate_hz > 0 ? ".fields." + field.name : "") + ".send_rate";
    run.add({*error.p95 / run.threshold(),
             fmt::format("Updates of {} are further apart than the interpolation delay, so it is drawn {} off at p95",
                         kind.name, human(error.p95, "m")),
             "entities." + kind.name + ".remote_error.p95", std::nullopt, 0, run.threshold()},
            {raising(rate_hz, enough_hz, [&](double hz) { return hz <= send_hz ? setting(path, hz) : Json(); })});
  }
}

void find_slow_far_entities(Adviser& run) {
  const double error_m = run.metric("remote_error", Statistic::kP95);
  if (run.scenario.snapshots.distance_rates.empty() || error_m < run.threshold() || run.metric("frames_frozen") >= 5)
    return;
  run.add({error_m / run.threshold(),
           fmt::format("Far entities are sent so rarely that 5% of what moves is drawn {} or more off",
                       human(error_m, "m")),
           "remote_error.p95", std::nullopt, 0, run.threshold()},
          {raising_distance_rates(run.scenario)});
}

void find_tight_budget(Adviser& run) {
  if (run.scenario.snapshots.oversize != Oversize::kPrioritize) return;
  // A larger budget cannot bring back what the link lost, and is not needed only to join.
  const double joining_percent = run.percent_joining(run.last_to_join());
  const double excused_percent = run.metric("frames_unbuffered") + joining_percent;
  if (run.pooled().snapshots_cut_short.value(100) <= excused_percent) return;
  Symptom worst{.weight = 1, .text = "", .metric = ""};
  for (const Kind& kind : run.scenario.schema.kinds) {
    const Named<Figure>& figures = run.result.entities.at(kind.name);
    const double missing = figures.at("missing").value.value_or(0);
    const double age_ms = kind.is_drawn_ahead || excused_percent >= 25 ? 0 : figures.at("update_age").p50.value_or(0);
    const double usual_ms =
        run.metric("view_lag", Statistic::kP50) + (kind.send_rate_hz > 0 ? 1000 / kind.send_rate_hz : 0);
    const std::string prefix = "entities." + kind.name;
    // For an entity that never moves, every sample of the age is of a wait for it to appear.
    if (const double weight = age_ms / (usual_ms + 250); !kind.is_static() && weight >= worst.weight) {
      worst = {weight,
               fmt::format("Because of snapshots.budget, the median update_age of {} is {:.0f} ms", kind.name, age_ms),
               prefix + ".update_age.p50",
               std::nullopt,
               usual_ms,
               usual_ms + 250};
    }
    if (const double weight = (missing - excused_percent) / run.threshold(); weight >= worst.weight) {
      worst = {weight,
               fmt::format("Because of snapshots.budget, {} is missing from the screen {} of the time", kind.name,
                           rough_percent(missing)),
               prefix + ".missing",
               std::nullopt,
               excused_percent,
               excused_percent + run.threshold()};
    }
  }
  if (worst.metric.empty()) return;
  const double budget_bytes = as_number(run.scenario.snapshots.budget_bytes);
  const double packet_bytes = as_number(run.scenario.transport.largest_whole_message_bytes(Direction::kDown));
  run.add(worst,
          {raising(budget_bytes, 2 * budget_bytes,
                   [&](double bytes) { return bytes <= packet_bytes ? setting("snapshots.budget", bytes) : Json(); }),
           splitting(run)});
}

void find_fragment_loss(Adviser& run) {
  if (run.resends_snapshots() || run.metric("snapshots_fragmented") < 10) return;
  const auto symptom = find_stutter(run, [&](std::uint32_t client) {
    return run.metric(client, "snapshots_lost") > run.connectivity.percent_packets_cut(client, Direction::kDown);
  });
  if (!symptom || run.scenario.snapshots.oversize == Oversize::kSplit) return;
  run.add(*symptom, {splitting(run)});
  run.findings.back().text =
      fmt::format("One lost fragment loses a whole snapshot, so {} of snapshots were lost, and {} are unbuffered",
                  rough_percent(run.metric("snapshots_lost")), symptom->text);
}

void find_resent_fragments(Adviser& run) {
  if (!run.scenario.transport.is_stream() && run.scenario.snapshots.oversize != Oversize::kSplit)
    find_blocking(run, "fragment", splitting(run));
}

void find_held_up_stream(Adviser& run) {
  if (run.scenario.transport.is_stream()) find_blocking(run, "segment of the stream", using_datagrams(run));
}

void find_full_window(Adviser& run) {
  if (!run.scenario.transport.is_stream()) return;
  for (const Direction direction : kDirections) {
    const bool down = direction == Direction::kDown;
    // The percentage of the bytes that still wait at the end of the run, or 0 if the link was cut off for long.
    const auto waiting_percent = [&](std::uint32_t client) {
      const ClientMeasurements& measured = run.measurements.clients[client];
      const double sent_bytes = measured.metrics.histogram(traffic_metrics(direction).packet_size).sum();
      const double waiting_bytes = measured.waiting_bytes[direction];
      const bool was_cut = run.connectivity.percent_time_cut(client, direction) > 25;
      return was_cut || waiting_bytes <= 0 ? 0 : 100 * waiting_bytes / (waiting_bytes + sent_bytes);
    };
    const std::uint32_t worst = run.client_with_most(waiting_percent);
    const Metric delay = down ? Metric("view_lag") : Metric("input_delay");
    if (waiting_percent(worst) < run.threshold() || run.metric(worst, delay, Statistic::kCount) == 0) continue;
    run.add({waiting_percent(worst),
             fmt::format("The stream's window holds back {} of what client {} {}",
                         rough_percent(waiting_percent(worst)), worst, down ? "is sent" : "sends"),
             delay.name() + ".mean", worst, run.metric(worst, delay, Statistic::kMin)},
            {using_datagrams(run)});
    return;
  }
}

void find_idle_players(Adviser& run) {
  const Measure measure{player_figure(run, "prediction_error"), Statistic::kMean};
  const double error_m = run.result.value_of(measure).value_or(0);
  if (run.scenario.prediction.others != CommandGuess::kOff || error_m < run.threshold()) return;
  run.add({error_m / run.threshold(),
           fmt::format("The game predicts the other players without their commands, so they are {} off on average",
                       human(error_m, "m")),
           measure.name()},
          {one_step("prediction.others", "repeat")});
}

void find_overshoot(Adviser& run) {
  const Measure measure{player_figure(run, "correction_size"), Statistic::kP99};
  const double jump_m = run.result.value_of(measure).value_or(0);
  const PredictionSettings& prediction = run.scenario.prediction;
  if (prediction.others == CommandGuess::kOff || prediction.others == CommandGuess::kNeutral ||
      jump_m < run.threshold())
    return;
  Cure fading = one_step("prediction.others", "decay");
  if (prediction.others == CommandGuess::kDecay)
    fading = one_step("prediction.decay", fmt::format("{}ms", prediction.decay_ns / 2 / kMillisecond));
  // Even a guess of no input is corrected, by the distance that a player covers between two snapshots.
  run.add(
      {jump_m / run.threshold(),
       fmt::format("Other players run on when they turn, and then jump back by {} or more in 1% of their corrections",
                   human(jump_m, "m")),
       measure.name(), std::nullopt, jump_m / 5},
      {fading, one_step("prediction.others", "neutral")});
}

}  // namespace netplay
